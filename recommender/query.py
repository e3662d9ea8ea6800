"""The question that every engine answers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from recommender.arrays import NO_INTS, Floats, Ints, floats, last_of_each, row
from recommender.data.dataset import Dataset
from recommender.data.events import DISLIKE, NO_HISTORY, PURCHASE, History, Scale


@dataclass(frozen=True)
class Query:
    """Any part may be missing. Numbers are those of the data set that the engine was fitted on."""

    history: History = NO_HISTORY
    customer: int = -1  # their row in the data set; -1 for a guest or a newcomer
    changed: bool = False  # the history is newer than the data set's
    viewed: Ints = field(default_factory=NO_INTS.view)  # in this visit, oldest first
    basket: Ints = field(default_factory=NO_INTS.view)
    traits: Ints = field(default_factory=NO_INTS.view)  # columns of `Demographics`
    keywords: Ints = field(default_factory=NO_INTS.view)  # columns of `Words`
    candidates: Ints | None = None  # sorted; from a context, keywords or a promotion list
    repeats: bool = False  # whether products already bought, rated or viewed may be offered

    @classmethod
    def of_customer(cls, data: Dataset, customer: int, **parts: Any) -> Self:
        traits = row(data.demographics.customer_traits, customer)[0]
        return cls(data.history(customer), customer, traits=traits, **parts)

    @property
    def in_visit(self) -> bool:
        return bool(len(self.viewed) or len(self.basket))

    @cached_property
    def excluded(self) -> Ints:
        """What must not be offered. A product may be listed more than once."""
        history = self.history
        if self.repeats:
            return np.concatenate([self.basket, history.product[history.kind == DISLIKE]])
        return np.concatenate([self.basket, self.viewed, history.product[history.kind >= PURCHASE]])

    @cached_property
    def notes(self) -> dict[str, Any]:
        """What engines have worked out about it, by their names, for a page's other lists."""
        return {}

    def liked(self, scale: Scale, half_life: float = np.inf) -> tuple[Ints, Floats]:
        """The products that they showed interest in, in order, each with a weight up to 1.

        The basket and this visit's views count in full, and the past fades with the half-life.
        """
        past = self.history.interest(scale) * np.exp2(-self.history.age / np.float32(half_life))
        present = np.concatenate([self.viewed, self.basket])
        products = np.concatenate([self.history.product, present])
        weights = np.concatenate([past, np.ones(len(present), np.float32)])
        weakest_first = weights.argsort()[len(weights) - np.count_nonzero(weights) :]
        strongest = weakest_first.take(last_of_each(products.take(weakest_first)))
        return products.take(strongest), floats(weights.take(strongest))
