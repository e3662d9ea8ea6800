"""What the analyzer knows of each product, whoever asks: sales, trend, age, price, ratings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, floats, ints, row_numbers, top
from recommender.data.dataset import Dataset
from recommender.engines.baseline import Baseline
from recommender.engines.buy_again import BuyAgain

N_STATS = 21
POPULAR_PRODUCTS = 300


@dataclass(frozen=True)
class ProductStats:
    table: Floats  # products × stats
    popularity: Floats  # recent, as a share of the best seller's
    popular: Ints
    log_price: Floats  # relative to the median; 0 where unknown
    category: Ints  # each product's narrowest; the last number stands for none
    category_share: Floats  # of all recent interest

    @classmethod
    def of(cls, data: Dataset, period: float, buy_again: BuyAgain) -> Self:
        interactions, size = _Interactions(data, period), data.n_products
        sales = {
            half_life: interactions.share(half_life) for half_life in (1 / 14, 1 / 4, 1, 4, 16)
        }
        category, log_price = _narrowest_category(data), _log_price(data.catalogue.price)
        category_sales = np.bincount(category, sales[4]) + 1e-3
        longest = interactions.age.max(initial=0)
        first, last = np.zeros(size), np.full(size, longest)
        np.maximum.at(first, interactions.product, interactions.age)
        np.minimum.at(last, interactions.product, interactions.age)
        stats = [
            *sales.values(),
            *(interactions.share(half_life, interactions.is_first) for half_life in (1 / 4, 1, 4)),
            *(
                interactions.share(half_life, interactions.session_size**-0.5)
                for half_life in (1 / 4, 2)
            ),
            (interactions.share(1 / 2) + 0.3) / (interactions.share(3) + 0.3),  # trend
            1 - first / (longest or 1),
            np.exp2(-first),
            last,
            interactions.mean(np.log(interactions.shopper_activity)),
            interactions.mean(np.log(interactions.session_size)),
            buy_again.repeat_rate,
            buy_again.usual_gap / period,
            log_price,
            Baseline.fit(data).product_bias[:size],
            sales[4] / category_sales[category],
        ]
        popularity = np.sqrt(sales[1] * sales[1 / 4]) + 0.1 * sales[16]
        popularity /= popularity.max(initial=0) or 1
        popular = top(popularity, POPULAR_PRODUCTS)
        on_offer = top(popularity * data.catalogue.offered, POPULAR_PRODUCTS)
        return cls(
            floats(np.column_stack(stats)).reshape(size, N_STATS),
            floats(popularity),
            ints(np.union1d(popular, on_offer)),
            log_price,
            category,
            floats(category_sales / (category_sales.sum() + 1)),
        )


class _Interactions:
    """Each time that a session showed interest in a product. Ages are in periods."""

    def __init__(self, data: Dataset, period: float) -> None:
        events, steps = data.events, data.steps
        self.size = data.n_products
        self.product, self.age = events.product[steps], events.age[steps] / np.float64(period)
        self.interest = data.interest[steps]
        shopper, session = events.shopper[steps], events.session[steps]
        self.shopper_activity = np.bincount(shopper)[shopper]
        self.session_size = np.bincount(session)[session]
        is_first = np.zeros(len(events), bool)
        in_time = np.sort(steps)
        pairs = events.shopper[in_time] * self.size + events.product[in_time]
        is_first[in_time[np.unique(pairs, return_index=True)[1]]] = True
        self.is_first = is_first[steps] & (events.customer[steps] >= 0)

    def share(self, half_life: float, weights: Floats | float = 1) -> Floats:
        """Decayed interest, relative to the average product's."""
        decayed = weights * self.interest * np.exp2(-self.age / half_life)
        sums = np.bincount(self.product, decayed, self.size)
        return np.asarray(sums / (sums.mean() if sums.any() else 1))

    def mean(self, values: Floats) -> Floats:
        """Over each product's recent interactions, and one imagined take of the overall mean."""
        fading = np.exp2(-self.age / 8)
        total = np.bincount(self.product, fading * values, self.size)
        total = total + (values.mean() if len(values) else 0)
        return np.asarray(total / (np.bincount(self.product, fading, self.size) + 1))


def _log_price(price: Floats) -> Floats:
    priced = price > 0
    logs = np.zeros(len(price), np.float32)
    if priced.any():
        logs[priced] = np.log(price[priced] / np.median(price[priced]))
    return logs


def _narrowest_category(data: Dataset) -> Ints:
    lattice = data.catalogue.lattice
    listed, sizes = lattice.product_categories, np.diff(lattice.category_products.indptr)
    widest_first = np.argsort(-sizes[listed.indices], kind="stable")
    category = np.full(data.n_products, len(lattice.paths), np.int32)
    category[row_numbers(listed)[widest_first]] = listed.indices[widest_first]
    return category
