"""Where customers are compared: on products (chapter §4.2), or on meta-products (§4.1)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.arrays import (
    Floats,
    Ints,
    Sparse,
    compact,
    row_numbers,
    sparse,
    with_values,
)
from recommender.decomposition import leading_axes
from recommender.engines.similarity import Sums, row_means, row_ranks, row_sums
from recommender.engines.user_knn.config import UserKnnConfig


@dataclass(frozen=True)
class Axes:
    """Turns preferences into the coordinates that the similarity measure compares."""

    config: UserKnnConfig
    rated: bool  # a gap is unknown; otherwise it is a preference of 0
    midpoint: float
    meta_products: Floats | None = None  # products × dimensions

    def reduced(self, preferences: Sparse, seed: int) -> Self:
        """Latent semantic indexing: a truncated singular value decomposition."""
        axes = leading_axes(self._centred(preferences), self.config.dimensions, seed)
        return replace(self, meta_products=axes)

    @property
    def gaps_count(self) -> bool:
        return not self.rated and self.meta_products is None

    def place(self, preferences: Sparse) -> Sparse:
        placed = preferences
        if self.meta_products is not None:
            cells = self._centred(preferences) @ self.meta_products
            rows, columns = np.indices(cells.shape).reshape(2, -1)
            placed = sparse(cells.ravel(), rows, columns, cells.shape)
        if self.config.similarity != "spearman":
            return placed
        # Gaps tie for the lowest rank. Counting from there keeps them 0, and no correlation moves.
        gaps = placed.shape[1] - np.diff(placed.indptr)[row_numbers(placed)]
        return with_values(placed, row_ranks(placed) + self.gaps_count * (gaps - 1) / 2)

    def means(self, placed: Sparse) -> Floats:
        return row_sums(placed) / placed.shape[1] if self.gaps_count else row_means(placed)

    def _centred(self, preferences: Sparse) -> Sparse:
        """Centres ratings on 0, since the decomposition reads a gap as 0."""
        if not self.rated:
            return preferences
        if self.config.similarity == "constrained-pearson":
            return with_values(preferences, preferences.data - self.midpoint)
        means = row_means(preferences)[row_numbers(preferences)]
        return with_values(preferences, preferences.data - means)


@dataclass(frozen=True)
class Space:
    axes: Axes
    index: Sparse  # coordinates × members
    means: Floats
    squares: Floats

    @classmethod
    def of(cls, axes: Axes, preferences: Sparse) -> Self:
        placed = axes.place(preferences)
        return cls(axes, compact(placed.T), axes.means(placed), row_sums(placed, 2))

    def similarities(self, preferences: Sparse) -> tuple[Ints, Floats]:
        """The members who can be compared with one row of preferences, and how alike they are."""
        axes, config = self.axes, self.axes.config
        placed = axes.place(preferences)
        co_rated = axes.rated and axes.meta_products is None
        overlap = config.overlap if co_rated else 1
        sums = Sums.shared(placed.indices, placed.data, self.index, overlap)
        if axes.gaps_count:
            sums = self._over_all_products(sums, placed)
        alike = self._measure(sums, float(axes.means(placed)[0]))
        return sums.others, alike * sums.trust(config.shrinkage * co_rated)

    def _measure(self, sums: Sums, mean: float) -> Floats:
        match self.axes.config.similarity:
            case "pearson" | "spearman":
                return sums.cosine(mean, self.means[sums.others])
            case "constrained-pearson" if self.axes.meta_products is None:
                return sums.cosine(self.axes.midpoint, self.axes.midpoint)
            case "mean-squared-difference":
                return np.asarray(1 / (1 + sums.mean_squared_difference()))
            case _:
                return sums.cosine()

    def _over_all_products(self, sums: Sums, placed: Sparse) -> Sums:
        size, others = np.float64(placed.shape[1]), sums.others
        x, xx = row_sums(placed), row_sums(placed, 2)
        y, yy = self.means[others] * size, self.squares[others]
        return Sums(others, np.full(1, size), x, y, xx, yy, sums.xy)
