"""What the analyzer knows of each product, whoever asks: sales, trend, age, price, ratings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.analyzer.outlook import OUTLOOK, outlook
from recommender.analyzer.resemblance import Resemblance
from recommender.arrays import Floats, Ints, floats, ints, is_in, last_of_each, top
from recommender.data.dataset import Dataset
from recommender.data.demand import demand, is_guest_browsing
from recommender.data.kinds import VIEW
from recommender.engines.baseline import Baseline
from recommender.engines.buy_again import BuyAgain

# The first columns of the table, which are on one scale in every store.
COUNTS = [
    "sales",
    "recent sales",
    "latest sales",
    "recent new buyers",
    "latest new buyers",
    "unsold",
    "neighbours' sales",
    "siblings' sales",
    *OUTLOOK,
    "price",
]
N_STATS = len(COUNTS) + 21
POPULAR_PRODUCTS = 300
PRIOR_VISITS = 10
COUNT_DAYS = 365, 30, 7  # half-lives


@dataclass(frozen=True)
class ProductStats:
    table: Floats  # products × stats
    popularity: Floats  # recent, as a share of the best seller's
    popular: Ints
    return_rate: Floats  # how often a visit that viewed it viewed it again
    category_share: Floats  # of all recent interest

    @classmethod
    def of(
        cls, data: Dataset, period: float, buy_again: BuyAgain, resemblance: Resemblance
    ) -> Self:
        interactions, size = _Interactions(data, period), data.n_products
        sales = {
            half_life: interactions.share(half_life) for half_life in (1 / 14, 1 / 4, 1, 4, 16)
        }
        category, log_price = resemblance.traits.category, resemblance.traits.log_price
        category_sales = np.bincount(category, sales[4]) + 1e-3
        longest = interactions.age.max(initial=0)
        first, last = np.zeros(size), np.full(size, longest)
        np.maximum.at(first, interactions.product, interactions.age)
        np.minimum.at(last, interactions.product, interactions.age)
        counts = [interactions.count(half_life / period) for half_life in COUNT_DAYS]
        neighbours = resemblance.closest
        nearby = neighbours @ counts[1] / (neighbours.sum(axis=1) + 0.3)
        return_rate = _return_rate(data)
        stats = [
            *np.log1p(counts),
            *(
                np.log1p(interactions.count(days / period, interactions.is_first))
                for days in COUNT_DAYS[1:]
            ),
            counts[0] == 0,
            np.log1p(nearby),
            np.log1p(nearby) * (counts[0] == 0),
            *outlook(resemblance, counts[0] > 0, counts[2]),
            log_price,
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
            return_rate,
            Baseline.fit(data).product_bias[:size],
            sales[4] / category_sales[category],
        ]
        popularity = np.sqrt(sales[1] * sales[1 / 4]) + 0.1 * sales[16]
        popularity /= popularity.max(initial=0) or 1
        popular = top(popularity, min(POPULAR_PRODUCTS, int(np.count_nonzero(popularity))))
        on_offer = top(popularity * data.catalogue.offered, len(popular))
        return cls(
            floats(np.column_stack(stats)).reshape(size, N_STATS),
            floats(popularity),
            ints(np.union1d(popular, on_offer)),
            return_rate,
            floats(category_sales / (category_sales.sum() + 1)),
        )


class _Interactions:
    """Each time that a session showed interest in a product. Ages are in periods."""

    def __init__(self, data: Dataset, period: float) -> None:
        events, steps = data.events, data.steps
        self.size = data.n_products
        self.product, self.age = events.product[steps], events.age[steps] / np.float64(period)
        # A session's first event on a product may be the view that led to its purchase.
        browsing = is_guest_browsing(data)
        cells = events.session * self.size + events.product
        self.interest, self.browsing = data.interest[steps], browsing[steps]
        self.browsing[self.browsing] = ~is_in(cells[steps[self.browsing]], cells[~browsing])
        shopper, session = events.shopper[steps], events.session[steps]
        self.shopper_activity = np.bincount(shopper)[shopper]
        self.session_size = np.bincount(session)[session]
        known = np.flatnonzero((data.interest > 0) & (events.customer >= 0))[::-1]
        is_first = np.zeros(len(events), bool)
        pairs = events.shopper[known] * self.size + events.product[known]
        is_first[known[last_of_each(pairs)]] = True
        self.is_first = is_first[steps]

    def count(self, half_life: float, weights: Floats | float = 1) -> Floats:
        """Decayed interest."""
        decayed = weights * self.interest * np.exp2(-self.age / half_life)
        return demand(self.product, decayed, self.browsing, self.size)

    def share(self, half_life: float, weights: Floats | float = 1) -> Floats:
        """Decayed interest, relative to the average product's."""
        sums = self.count(half_life, weights)
        return np.asarray(sums / (sums.mean() if sums.any() else 1))

    def mean(self, values: Floats) -> Floats:
        """Over each product's recent interactions, and one imagined take of the overall mean."""
        fading = np.exp2(-self.age / 8)
        total = np.bincount(self.product, fading * values, self.size)
        total = total + (values.mean() if len(values) else 0)
        return np.asarray(total / (np.bincount(self.product, fading, self.size) + 1))


def _return_rate(data: Dataset) -> Floats:
    views, size = data.events.kind == VIEW, data.n_products
    cells = data.events.session[views] * size + data.events.product[views]
    cells, times = np.unique(cells, return_counts=True)
    usual = np.count_nonzero(times > 1) / (len(times) + 1)
    returns = np.bincount(cells % size, times > 1, size) + PRIOR_VISITS * usual
    return floats(returns / (np.bincount(cells % size, minlength=size) + PRIOR_VISITS))
