"""What the analyzer knows of each product, whoever asks: sales, trend, age, price, ratings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, floats, ints, row_numbers, top
from recommender.data.dataset import Dataset
from recommender.engines.baseline import Baseline
from recommender.engines.buy_again import BuyAgain

HALF_LIVES = 1 / 14, 1 / 4, 1, 4, 16  # in periods
POPULAR_PRODUCTS = 300


@dataclass(frozen=True)
class ProductFacts:
    names: list[str]
    table: Floats  # products × facts
    popularity: Floats  # recent, as a share of the best seller's
    popular: Ints
    log_price: Floats
    shelf: Ints  # each product's narrowest category; the last number stands for none
    shelf_share: Floats  # of all recent interest

    @classmethod
    def of(cls, data: Dataset, period: float, buy_again: BuyAgain) -> Self:
        size, events = data.n_products, data.events
        steps = data.steps
        product, age = events.product[steps], events.age[steps] / period
        weight, shopper = data.interest[steps], events.shopper[steps]
        # Steps are in order of session, so time order is needed to find who is new to a product.
        oldest_first = np.argsort(-age, kind="stable")
        pairs = (shopper * size + product)[oldest_first]
        is_first = np.zeros(len(steps), bool)
        is_first[oldest_first[np.unique(pairs, return_index=True)[1]]] = True
        session_size = np.bincount(events.session[steps])[events.session[steps]]
        activity = np.bincount(shopper)[shopper]

        def share(half_life: float, weights: Floats) -> Floats:
            sums = np.bincount(product, weights * np.exp2(-age / half_life), size)
            return np.asarray(sums / (sums.mean() if sums.any() else 1))

        def mean(values: Floats) -> Floats:
            fading = np.exp2(-age / 8)
            overall = values.mean() if len(values) else 0
            total = np.bincount(product, fading * values, size) + overall
            return np.asarray(total / (np.bincount(product, fading, size) + 1))

        first, last = np.zeros(size), np.full(size, age.max(initial=0))
        np.maximum.at(first, product, age)
        np.minimum.at(last, product, age)
        known = events.customer[steps] >= 0
        modest = weight / np.sqrt(session_size)
        shelf = _narrowest_category(data)
        shelf_sales = np.bincount(shelf, share(4, weight))
        price = data.catalogue.price
        log_price = np.log(price.clip(0.01))
        log_price = np.nan_to_num(
            log_price - np.median(log_price[price > 0]) if (price > 0).any() else 0 * price
        )
        facts = {f"sales, half-life {life:.2g}": share(life, weight) for life in HALF_LIVES}
        facts |= {
            f"new takers, half-life {life:.2g}": share(life, weight * is_first * known)
            for life in (1 / 4, 1, 4)
        }
        facts |= {f"small orders, half-life {life:.2g}": share(life, modest) for life in (1 / 4, 2)}
        facts |= {
            "trend": (share(1 / 2, weight) + 0.3) / (share(3, weight) + 0.3),
            "age": first / (age.max(initial=0) or 1) * -1 + 1,
            "newness": np.exp2(-first),
            "time since last sale": last,
            "takers' activity": mean(np.log(activity)),
            "order size": mean(np.log(session_size)),
            "repeat rate": buy_again.repeat_rate,
            "usual gap": buy_again.usual_gap / period,
            "price": log_price,
            "rating": Baseline.fit(data).product_bias[:size],
            "share of its category": share(4, weight) / (shelf_sales[shelf] + 1e-3),
        }
        popularity = np.sqrt(share(1, weight) * share(1 / 4, weight)) + 0.1 * share(16, weight)
        popularity /= popularity.max(initial=0) or 1
        popular = ints(top(popularity, POPULAR_PRODUCTS))
        table = floats(np.column_stack(list(facts.values())))
        shelf_share = floats((shelf_sales + 1e-3) / (shelf_sales.sum() + 1))
        return cls(
            list(facts), table, floats(popularity), popular, floats(log_price), shelf, shelf_share
        )


def _narrowest_category(data: Dataset) -> Ints:
    lattice = data.catalogue.lattice
    listed, sizes = lattice.product_categories, np.diff(lattice.category_products.indptr)
    widest_first = np.argsort(-sizes[listed.indices], kind="stable")
    shelf = np.full(data.n_products, len(lattice.paths), np.int32)
    shelf[row_numbers(listed)[widest_first]] = listed.indices[widest_first]
    return shelf
