"""The similarity measures of chapter §4.2 and §5.1, for customers and products alike.

Each is a function of six sums over the cells that two vectors x and y share.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, Sparse, floats, ints, row_numbers
from recommender.engines.fading import FadingConfig
from recommender.kernels import kernel

ROUNDING = 1e-9


class NeighboursConfig(FadingConfig):
    """What both neighbour engines do with ratings."""

    overlap: int = Field(
        3, ge=2, le=1_000, description="The fewest pairs of ratings that a similarity may rest on."
    )
    shrinkage: float = Field(
        100,
        ge=0,
        le=10_000,
        description="A similarity that rests on this many pairs counts half. 0 trusts them all.",
    )
    damping: float = Field(
        0.5,
        ge=0,
        le=100,
        description="How hard a projected rating is pulled toward the usual one, as a similarity. "
        "0 gives the chapter's formula.",
    )
    ranking: Literal["evidence", "prediction"] = Field(
        "evidence",
        description="What orders a list in a rating store: the weight of the ratings in favour, "
        "or the projected rating as in the chapter, which a single neighbour can carry.",
    )


@dataclass(frozen=True)
class Sums:
    """One vector x against several vectors y: n, Σx, Σy, Σx², Σy² and Σxy for each."""

    others: Ints
    n: Floats
    x: Floats
    y: Floats
    xx: Floats
    yy: Floats
    xy: Floats

    @classmethod
    def shared(cls, cells: Ints, values: Floats, index: Sparse, overlap: int) -> Self:
        """Against each column of `index` that holds at least `overlap` of x's cells."""
        parts = index.indptr, index.indices, index.data, index.shape[1]
        sums = _shared_sums(ints(cells), floats(values), *parts)
        others = np.flatnonzero(sums[:, 0] >= overlap)
        return cls(others, *sums[others].T)

    def cosine(self, a: Floats | float = 0, b: Floats | float = 0) -> Floats:
        """Σ(x − a)(y − b) / (√Σ(x − a)² √Σ(y − b)²), or 0 where either does not vary.

        About each customer's mean it is Pearson's correlation, and about the scale's midpoint the
        constrained one.
        """
        xx = self.xx - a * (2 * self.x - self.n * a)
        yy = self.yy - b * (2 * self.y - self.n * b)
        xy = self.xy - a * self.y - b * (self.x - self.n * a)
        varied = (xx > ROUNDING * self.xx) & (yy > ROUNDING * self.yy)
        return np.where(varied, xy / np.sqrt(np.where(varied, xx * yy, 1)), 0).clip(-1, 1)

    def pearson(self) -> Floats:
        """The correlation about the means of the shared cells."""
        return self.cosine(self.x / self.n, self.y / self.n)

    def mean_squared_difference(self) -> Floats:
        return np.asarray((self.xx - 2 * self.xy + self.yy) / self.n).clip(0)

    def trust(self, shrinkage: float) -> Floats:
        """n / (n + shrinkage): a similarity that rests on few cells is mostly chance."""
        return np.asarray(self.n / (self.n + shrinkage))


@dataclass(frozen=True)
class Neighbour:
    number: int  # a product, or a customer (-1 for a guest)
    similarity: float
    preference: float  # a rating, or interest from 0 to 1


@dataclass(frozen=True)
class Neighbourhood:
    """The evidence of both neighbour engines."""

    of_customers: bool
    measure: str
    rating: float | None  # projected; None where choices are compared
    size: int  # how many neighbours there are
    neighbours: list[Neighbour]  # those with a preference, closest first


def row_sums(matrix: Sparse, power: int = 1) -> Floats:
    cells = matrix.data.astype(np.float64) ** power
    return np.bincount(row_numbers(matrix), cells, matrix.shape[0])


def row_means(matrix: Sparse) -> Floats:
    """Each row's mean over its stored cells."""
    return np.asarray(row_sums(matrix) / np.diff(matrix.indptr).clip(1))


def row_ranks(matrix: Sparse) -> Floats:
    """Each stored cell's rank within its row, from 1. Ties share their mean rank."""
    rows = row_numbers(matrix)
    distinct, grades = np.unique(matrix.data, return_inverse=True)
    keys = rows.astype(np.int64) * len(distinct) + grades
    _, group, tied = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray((tied.cumsum() - (tied - 1) / 2)[group] - matrix.indptr[rows])


@kernel
def _shared_sums(
    cells: Ints, values: Floats, starts: Ints, others: Ints, theirs: Floats, n_others: int
) -> Floats:
    sums = np.zeros((n_others, 6))
    for at in range(len(cells)):
        x = np.float64(values[at])
        for link in range(np.uint32(starts[cells[at]]), np.uint32(starts[cells[at] + 1])):
            other, y = np.uint32(others[link]), np.float64(theirs[link])
            sums[other, 0] += 1
            sums[other, 1] += x
            sums[other, 2] += y
            sums[other, 3] += x * x
            sums[other, 4] += y * y
            sums[other, 5] += x * y
    return sums
