"""The shoppers who can be neighbours: choosing among them (§4.2), and their prediction (§4.3)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from recommender.arrays import (
    NO_FLOATS,
    NO_INTS,
    Floats,
    Ints,
    Sparse,
    compact,
    floats,
    ints,
    row_numbers,
    top,
)
from recommender.engines.similarity import row_sums
from recommender.engines.user_knn.config import MAX_NEIGHBOURS, UserKnnConfig
from recommender.engines.user_knn.space import Axes, Space


@dataclass(frozen=True)
class NeighbourPool:
    config: UserKnnConfig
    rated: bool  # a gap is unknown; otherwise it is a preference of 0
    customers: Ints  # each member's customer number, or -1 for a guest
    preferences: Sparse  # members × products
    space: Space

    @classmethod
    def of(cls, axes: Axes, customers: Ints, preferences: Sparse, seed: int) -> Self:
        preferences = compact(preferences)
        if axes.config.dimensions and preferences.nnz:
            axes = axes.reduced(preferences, seed)
        return cls(axes.config, axes.rated, customers, preferences, Space.of(axes, preferences))

    def one_row(self, products: Ints, values: Floats) -> Sparse:
        parts = floats(values), ints(products), ints([0, len(products)])
        return sp.csr_array(parts, shape=(1, self.preferences.shape[1]))

    def neighbours(self, active: Sparse, customer: int) -> tuple[Ints, Floats]:
        """The members in the active customer's neighbourhood, and their similarities."""
        members, alike = self._others(active, customer)
        if not active.nnz:
            return NO_INTS, NO_FLOATS
        config = self.config
        if config.neighbourhood == "threshold":
            passing = int(np.count_nonzero(abs(alike) > config.threshold))
            best = top(abs(alike), min(passing, MAX_NEIGHBOURS))
        else:
            best = top(alike, min(int(np.count_nonzero(alike > 0)), config.neighbours))
        if config.neighbourhood == "aggregate" and len(best):
            return self._aggregate(members[best[0]], alike[best[0]], customer)
        return members[best], alike[best]

    def project(self, active: Sparse, members: Ints, alike: Floats, everyone: bool) -> Floats:
        """Every product's projected preference, or NaN where no neighbour has one.

        p̄ₐ + Σ sim × scale × (p − centre) / Σ |sim|. The centre is the active customer's mean
        in the weighted average, otherwise the neighbour's. The z-score's scale is σₐ / σ.
        With `everyone`, a neighbour who has not rated the product counts as indifferent.
        """
        theirs = self.preferences[members]
        (mean,), (deviation,) = self._spread(active)
        centres, deviations = self._spread(theirs)
        votes = alike
        if self.config.prediction == "weighted-average":
            centres = np.full(len(members), mean)
        elif self.config.prediction == "z-score":
            votes = alike * deviation / np.where(deviations > 1e-6, deviations, np.inf)
        voter, products, size = row_numbers(theirs), theirs.indices, theirs.shape[1]
        if self.rated:
            total = np.bincount(products, votes[voter] * (theirs.data - centres[voter]), size)
            weight = np.bincount(products, abs(alike)[voter], size)
            divisor = abs(alike).sum() if everyone else weight + self.config.damping
            return floats(mean + total / np.where(weight > 0, divisor, np.nan))
        total = np.bincount(products, votes[voter] * theirs.data, size)
        projected = mean + (total - votes @ centres) / (abs(alike).sum() or 1)
        return floats(np.where(total > 0, projected, np.nan))

    def _others(self, preferences: Sparse, customer: int) -> tuple[Ints, Floats]:
        members, alike = self.space.similarities(preferences)
        return members, alike if customer < 0 else alike * (self.customers[members] != customer)

    def _aggregate(self, first: int, likeness: float, customer: int) -> tuple[Ints, Floats]:
        """A later neighbour may share nothing with the active customer, so its weight is its
        similarity to the centroid times the first neighbour's to the customer."""
        chosen, weights = [first], [likeness]
        while len(chosen) < self.config.neighbours:
            members, alike = self._others(self._centroid(chosen), customer)
            alike[np.isin(members, chosen)] = 0
            if alike.max(initial=0) <= 0:
                break
            chosen.append(members[alike.argmax()])
            weights.append(likeness * alike.max())
        return ints(chosen), np.array(weights)

    def _centroid(self, members: list[int]) -> Sparse:
        theirs = self.preferences[members]
        products, cell, raters = np.unique(theirs.indices, return_inverse=True, return_counts=True)
        totals = np.bincount(cell, theirs.data)
        return self.one_row(products, totals / (raters if self.rated else len(members)))

    def _spread(self, preferences: Sparse) -> tuple[Floats, Floats]:
        """Each row's mean and standard deviation."""
        count = np.diff(preferences.indptr).clip(1) if self.rated else preferences.shape[1]
        means = row_sums(preferences) / count
        return means, np.sqrt((row_sums(preferences, 2) / count - means**2).clip(0))
