"""What shoppers did, as columns: the store's whole log, and one shopper's part of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recommender.arrays import (
    NO_FLOATS,
    NO_INTS,
    Floats,
    Ints,
    Mask,
    last_of_each,
    places_from_end,
    positions,
)
from recommender.data.kinds import BASKET as BASKET
from recommender.data.kinds import DISLIKE as DISLIKE
from recommender.data.kinds import PURCHASE as PURCHASE
from recommender.data.kinds import RATING as RATING
from recommender.data.kinds import VIEW as VIEW

MAX_VIEWS = 300
MAX_EVENTS = 20_000

Scale = tuple[float, float]
_INTEREST_BY_KIND = np.array([0.25, 0.5, 1, 1, 0], np.float32)


def interest(kind: Ints, value: Floats, scale: Scale) -> Floats:
    """How far each event shows a wish for its product, from 0 to 1.

    A rating counts in full in the top third of the scale, and not at all in the bottom third.
    """
    low, high = scale
    liking = np.clip(3 * (value - low) / (high - low) - 1, 0, 1)
    return np.where(kind == RATING, liking, _INTEREST_BY_KIND[kind])


@dataclass(frozen=True)
class Columns:
    product: Ints
    kind: Ints  # int8
    value: Floats  # the rating, else NaN
    age: Floats  # trading days before the data set's last event

    def __len__(self) -> int:
        return len(self.product)

    def __getitem__(self, rows: Mask | Ints | slice) -> Self:
        return type(self)(*(column[rows] for column in self._columns()))

    def followed_by(self, later: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self._columns(), later._columns(), strict=True)))

    def _columns(self) -> list[Ints]:
        return [getattr(self, name) for name in self.__dataclass_fields__]


@dataclass(frozen=True)
class History(Columns):
    """One shopper's events, oldest first."""

    @cached_property
    def ratings(self) -> tuple[Ints, Floats]:
        """The rated products in order, each with its latest rating."""
        rated = (self.kind == RATING).nonzero()[0]
        latest = rated[last_of_each(self.product[rated])] if len(rated) else rated
        return self.product[latest], self.value[latest]

    def interest(self, scale: Scale) -> Floats:
        """Each event's interest. A dislike, or a later rating, overrules what came before it."""
        if not self.has_verdicts:
            return _INTEREST_BY_KIND.take(self.kind)
        weights, replaced = interest(self.kind, self.value, scale), self.kind >= RATING
        replaced[self._last_feedback] = False
        weights[replaced | self.is_rejected(self.product, scale)] = 0
        return weights

    def is_rejected(self, products: Ints, scale: Scale) -> Mask:
        """Whether the shopper's latest feedback on each product is a dislike or a low rating."""
        last = self._last_feedback
        against = last[interest(self.kind[last], self.value[last], scale) == 0]
        return positions(self.product[against], products) >= 0

    @property
    def has_verdicts(self) -> bool:
        return bool(len(self) and len(self._last_feedback))

    @cached_property
    def _last_feedback(self) -> Ints:
        """The last rating or dislike of each product, in the order of the products."""
        feedback = (self.kind >= RATING).nonzero()[0]
        return feedback[last_of_each(self.product[feedback])] if len(feedback) else feedback


NO_HISTORY = History(NO_INTS, np.empty(0, np.int8), NO_FLOATS, NO_FLOATS)


@dataclass(frozen=True)
class Events(Columns):
    """The log, by customer with guests first, and oldest first within each."""

    customer: Ints  # -1 for a guest
    order: Ints  # -1 for none
    visit: Ints  # -1 for none

    def tidy(self) -> Self:
        """Sorts a log that is in time order, and keeps each shopper's latest events only.

        A crawler with 100,000 views then weighs no more than a keen shopper.
        """
        views = self.kind == VIEW
        later = places_from_end(self.shopper * 2 + views)
        kept = self[later < np.where(views, MAX_VIEWS, MAX_EVENTS)]
        return kept[np.argsort(kept.customer, kind="stable")]

    @cached_property
    def session(self) -> Ints:
        """Numbers the occasions: a visit, else an order, else a customer's events of one day."""
        day = self.customer.astype(np.int64) << 20 | self.age.astype(np.int64)
        return _numbered(self.visit, self.order, day)

    @cached_property
    def shopper(self) -> Ints:
        """Numbers the people: a customer, else a guest's visit or order."""
        return _numbered(self.customer, self.visit, self.order)


def _numbered(*choices: Ints) -> Ints:
    """Dense numbers from the first choice that is not negative. A row with none stands alone."""
    numbers = np.full(len(choices[0]), -1, np.int64)
    used = 0
    for choice in (*choices, np.arange(len(numbers))):
        rows = (numbers < 0) & (choice >= 0)
        distinct, inverse = np.unique(choice[rows], return_inverse=True)
        numbers[rows] = used + inverse
        used += len(distinct)
    return numbers
