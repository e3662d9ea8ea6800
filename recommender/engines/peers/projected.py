"""Projected clustering, after PROCLUS (report §5, its reference 1).

Each cluster has its own few dimensions, and a customer's closeness to it is measured in those
alone. PROCLUS takes the dimensions in which a cluster varies least, and on purchases those are
the products that none of its customers bought. We take the products over-represented in it.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from recommender.arrays import (
    Floats,
    Ints,
    Sparse,
    compact,
    ints,
    row_numbers,
    sparse,
    top,
    unit_rows,
)
from recommender.engines.peers.vectors import membership

SAMPLE = 10_000
CANDIDATES_PER_CLUSTER = 5
MIN_DIMENSIONS = 2
POOR_SHARE = 0.1  # of an even cluster's size
PATIENCE = 4
MAX_ROUNDS = 12
OUTLIER_SHARE = 0.1  # of the median member's closeness


@dataclass(frozen=True)
class Clustering:
    labels: Ints  # -1 for an outlier
    centres: Sparse  # clusters × products, of length 1 within each cluster's dimensions
    closeness: Floats  # of each row to its nearest centre

    @classmethod
    def around(cls, rows: Sparse, centres: Sparse) -> Self:
        to_each = (rows @ centres.T).toarray()
        closeness = to_each.max(axis=1)
        return cls(ints(np.where(closeness > 0, to_each.argmax(axis=1), -1)), centres, closeness)

    @property
    def members(self) -> Sparse:
        return membership(self.labels, self.centres.shape[0])

    @property
    def sizes(self) -> Ints:
        return ints(np.diff(self.members.indptr))


def projected_clusters(
    rows: Sparse, count: int, dimensions: int, rng: np.random.Generator
) -> Clustering:
    """Clusters rows of length 1 or 0. A cluster has at most `dimensions` on average."""
    active = np.flatnonzero(np.diff(rows.indptr))
    sample = compact(rows[rng.permutation(active)[:SAMPLE]])
    count = min(count, sample.shape[0])
    best = _climb(sample, count, dimensions, rng)
    found = Clustering.around(rows, choose_dimensions(sample, best.members, dimensions))
    found.labels[found.closeness < OUTLIER_SHARE * np.median(found.closeness[active])] = -1
    return found


def far_apart(rows: Sparse, count: int) -> Ints:
    """Picks far-apart seeds among the fuller half of the rows, each least like those before.

    Someone who bought one odd product is far from everybody, and the seed of nothing.
    """
    sizes = np.diff(rows.indptr)
    eligible = np.sort(top(sizes, max(count, len(sizes) // 2))[: 10 * count])
    rows, chosen = rows[eligible], [0]
    likeness = np.zeros(len(eligible))
    while len(chosen) < min(count, len(eligible)):
        likeness = np.maximum(likeness, rows @ rows[chosen[-1]].toarray())
        likeness[chosen[-1]] = np.inf
        chosen.append(int(likeness.argmin()))
    return ints(eligible[chosen])


def choose_dimensions(rows: Sparse, groups: Sparse, dimensions: int) -> Sparse:
    """Each group's centre within the products that stand out most in it, by z-score.

    The groups share one budget of dimensions, and each gets at least two.
    """
    n_rows, n_products = rows.shape
    sums = compact(groups @ rows)
    group, product, sizes = row_numbers(sums), sums.indices, np.diff(groups.indptr)
    mean = np.bincount(rows.indices, rows.data, n_products) / n_rows
    square = np.bincount(rows.indices, rows.data**2, n_products) / n_rows
    # The added variance stops one customer's rare purchase from standing out.
    variance = square - mean**2 + square.mean()
    z = (sums.data - sizes[group] * mean[product]) / np.sqrt(sizes[group] * variance[product])
    chosen = np.zeros(len(z), bool)
    chosen[top(z, groups.shape[0] * dimensions)] = True
    chosen &= z > 1
    for start, stop in pairwise(sums.indptr):
        chosen[start + top(z[start:stop], MIN_DIMENSIONS)] = True
    return unit_rows(sparse(sums.data[chosen], group[chosen], product[chosen], sums.shape))


def _climb(rows: Sparse, count: int, dimensions: int, rng: np.random.Generator) -> Clustering:
    """Replaces the seeds of the smallest clusters for as long as that brings customers closer."""
    candidates = far_apart(rows, CANDIDATES_PER_CLUSTER * count)
    seeds = candidates[:count]
    best, failures = _from_seeds(rows, seeds, dimensions), 0
    for _ in range(MAX_ROUNDS):
        sizes, spare = best.sizes, rng.permutation(np.setdiff1d(candidates, seeds))
        poor = np.flatnonzero(sizes <= max(sizes.min(), POOR_SHARE * sizes.mean()))[: len(spare)]
        if failures == PATIENCE or not len(poor):
            break
        others = seeds.copy()
        others[poor] = spare[: len(poor)]
        tried, failures = _from_seeds(rows, others, dimensions), failures + 1
        if tried.closeness.sum() > best.closeness.sum():
            best, seeds, failures = tried, others, 0
    return best


def _from_seeds(rows: Sparse, seeds: Ints, dimensions: int) -> Clustering:
    """A seed's dimensions come first from its locality, the rows most like it."""
    likeness = (rows[seeds] @ rows.T).toarray()
    near = np.array([top(each, max(1, len(each) // len(seeds))) for each in likeness])
    owners = np.arange(len(seeds)).repeat(near.shape[1])
    localities = sparse(1, owners, near.ravel(), likeness.shape)
    found = Clustering.around(rows, choose_dimensions(rows, localities, dimensions))
    return Clustering.around(rows, choose_dimensions(rows, found.members, dimensions))
