"""An engine's answer: products, how good each is, and for what reason."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from recommender.arrays import NO_FLOATS, NO_INTS, Floats, Ints, Mask, floats, ints
from recommender.data.events import Scale


class ReasonType(IntEnum):
    """The kind of evidence behind a score. Some name a product: `Scores.source_item`."""

    POPULAR = 0
    NEW = 1
    TASTE = 2  # customers whose ratings predict this one's rated it well
    PEERS = 3  # customers who shop like this one chose it
    ALSO_CHOSEN = 4  # by people who chose `source_item`
    TOGETHER = 5  # in the same orders as `source_item`
    NEXT = 6  # in the same visits as `source_item`
    ALIKE = 7  # described like `source_item`, or like what they chose before
    AGAIN = 8  # they bought it before
    DEMOGRAPHIC = 9
    SEEN = 10  # they looked at it before
    WELL_RATED = 11
    CATEGORY = 12  # from a category that they choose from
    FEATURED = 13  # pinned by the store
    KEYWORDS = 14


@dataclass(frozen=True)
class Scores:
    """Columns of one length, in no particular order. The engine abstains on other products."""

    products: Ints
    values: Floats  # from 0 to 1; higher is better
    reason_type: Ints  # int8
    source_item: Ints  # a product of the query, or -1
    ratings: Floats  # the projected rating, or NaN

    @classmethod
    def of(
        cls,
        products: ArrayLike,
        values: ArrayLike,
        reason_type: ArrayLike,
        source_item: ArrayLike = -1,
        ratings: ArrayLike = np.nan,
    ) -> Self:
        """A single reason type, source item or rating stands for all the products."""
        products = ints(products)
        size = len(products)
        return cls(
            products,
            floats(values),
            np.full(size, reason_type, np.int8),
            np.full(size, source_item, np.int32),
            np.full(size, ratings, np.float32),
        )

    @classmethod
    def of_ratings(
        cls,
        products: Ints,
        ratings: Floats,
        scale: Scale,
        reason_type: ReasonType,
        source_item: ArrayLike = -1,
    ) -> Self:
        """Ranks by projected rating, and abstains where that is NaN."""
        low, high = scale
        ratings = np.clip(ratings, low, high)
        scores = cls.of(products, (ratings - low) / (high - low), reason_type, source_item, ratings)
        return scores[np.isfinite(ratings)]

    def __len__(self) -> int:
        return len(self.products)

    def __getitem__(self, rows: Mask | Ints | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def followed_by(self, more: Self) -> Self:
        pairs = zip(vars(self).values(), vars(more).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))


NO_SCORES = Scores.of(NO_INTS, NO_FLOATS, ReasonType.POPULAR)
