"""Each product's all-time totals, counted at a rebuild so that no request has to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, floats
from recommender.data.dataset import Dataset
from recommender.data.kinds import PURCHASE


@dataclass(frozen=True)
class Totals:
    purchases: Ints
    known_purchases: Ints  # by customers, not guests
    buyers: Ints
    raters: Ints
    rating_sum: Floats

    @classmethod
    def of(cls, data: Dataset) -> Self:
        events, ratings, size = data.events, data.ratings, data.n_products
        bought = events.kind == PURCHASE
        return cls(
            np.bincount(events.product[bought], minlength=size),
            np.bincount(events.product[bought & (events.customer >= 0)], minlength=size),
            np.bincount(data.strongest(events.customer, floats(bought)).indices, minlength=size),
            np.bincount(ratings.indices, minlength=size),
            np.bincount(ratings.indices, ratings.data, size),
        )
