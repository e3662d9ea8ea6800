"""The predictability graph, and the first two stages of a prediction (report §4).

u horts v when they rated enough products in common. v predicts u when, besides, a map
s·r + t with s = ±1 brings v's ratings close to u's. The arc u → v stores that map.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, compact, floats, ints, top
from recommender.engines.neighbours import replace_least
from recommender.kernels import in_blocks, kernel

BLOCK = 2_000
HALF_TRUSTED_OVERLAP = 10
ROUNDING = 1e-4

Arc = tuple[int, int, float]  # head, sign, offset


@dataclass(frozen=True)
class Thresholds:
    least_common: float
    enough_share: float
    enough_common: float
    distance: float
    reversed_distance: float


@dataclass(frozen=True)
class Arcs:
    """Row u's arcs are cells `starts[u]` to `starts[u + 1]`, closest first."""

    starts: Ints
    heads: Ints
    signs: Floats
    offsets: Floats
    closeness: Floats  # from 0 to 1; it grows with the overlap and falls with the distance

    def arc(self, cell: int) -> Arc:
        return int(self.heads[cell]), int(self.signs[cell]), float(self.offsets[cell])

    def of(self, row: int) -> Self:
        cells = slice(self.starts[row], self.starts[row + 1])
        columns = self.heads, self.signs, self.offsets, self.closeness
        return type(self)(ints([0, cells.stop - cells.start]), *(each[cells] for each in columns))


@dataclass(frozen=True)
class Raters:
    """The inverted index: each product's raters, in order of customer."""

    index: Sparse  # products × customers
    pool: Ints  # the customers in it

    @classmethod
    def of(cls, ratings: Sparse, most: int) -> Self:
        """Keeps the customers who rated most, so that one customer's search has a bounded cost."""
        counts = np.diff(ratings.indptr)
        pool = ints(np.sort(top(counts, min(most, int(np.count_nonzero(counts))))))
        index = compact(ratings[pool].T)
        shape = ratings.shape[::-1]
        return cls(Sparse((index.data, pool[index.indices], index.indptr), shape=shape), pool)

    def graph(self, ratings: Sparse, thresholds: Thresholds, keep: int) -> Arcs:
        def block(start: int, stop: int) -> tuple[Ints, ...]:
            starts, own = ratings.indptr[start : stop + 1], ints(np.arange(start, stop))
            return self._search(starts, ratings.indices, ratings.data, own, thresholds, keep)

        count = ratings.shape[0]
        blocks = in_blocks(block, count, max(16, count // BLOCK))
        return _joined(*map(np.concatenate, zip(*blocks, strict=True)))

    def predictors(
        self, products: Ints, values: Floats, customer: int, thresholds: Thresholds, keep: int
    ) -> Arcs:
        """The one row of arcs for these ratings. `customer` is never their own predictor."""
        starts, own = ints([0, len(products)]), ints([customer])
        return _joined(*self._search(starts, ints(products), floats(values), own, thresholds, keep))

    def _search(
        self,
        starts: Ints,
        products: Ints,
        values: Floats,
        own: Ints,
        thresholds: Thresholds,
        keep: int,
    ) -> tuple[Ints, ...]:
        index = self.index
        heads = np.zeros((len(own), keep), np.int32)
        signs, offsets, closeness = np.zeros((3, *heads.shape), np.float32)
        sums = np.zeros((index.shape[1], 6), np.float32)
        asking = starts, products, values, own, floats([*vars(thresholds).values()])
        known = index.indptr, index.indices, index.data, self.pool
        _find_predictors(*asking, *known, sums, heads, signs, offsets, closeness)
        order = np.argsort(-closeness, axis=1, kind="stable")
        kept = np.take_along_axis(closeness, order, 1) > 0
        columns = heads, signs, offsets, closeness
        return kept.sum(axis=1), *(np.take_along_axis(each, order, 1)[kept] for each in columns)


def _joined(counts: Ints, *columns: Ints) -> Arcs:
    return Arcs(ints(np.concatenate([[0], counts.cumsum()])), *columns)


# The columns of `sums`, which has a row for each other customer.
COMMON, SAME_OFFSET, REVERSED_OFFSET, SAME_ERROR, REVERSED_ERROR, SIGN = range(6)


@kernel
def _find_predictors(
    starts: Ints,
    products: Ints,
    values: Floats,
    own: Ints,
    thresholds: Floats,
    index_starts: Ints,
    raters: Ints,
    ratings: Floats,
    pool: Ints,
    sums: Floats,
    heads: Ints,
    signs: Floats,
    offsets: Floats,
    closeness: Floats,
) -> None:
    least_common, enough_share, enough_common, distance, reversed_distance = thresholds
    for row in range(len(own)):
        rated = range(starts[row], starts[row + 1])
        if len(rated) < least_common:
            continue
        # Stage 1: merge and count. Unsigned indices spare numba's check for negative ones.
        for at in rated:
            value, first = values[at], products[at]
            for cell in range(np.uint32(index_starts[first]), np.uint32(index_starts[first + 1])):
                other, rating = np.uint32(raters[cell]), ratings[cell]
                sums[other, COMMON] += np.float32(1)
                sums[other, SAME_OFFSET] += value - rating
                sums[other, REVERSED_OFFSET] += value + rating
        for other in pool:
            if sums[other, COMMON]:
                sums[other, SAME_OFFSET] /= sums[other, COMMON]
                sums[other, REVERSED_OFFSET] /= sums[other, COMMON]
        # Stage 2: how far each map leaves their ratings from ours.
        for at in rated:
            value, first = values[at], products[at]
            for cell in range(np.uint32(index_starts[first]), np.uint32(index_starts[first + 1])):
                other, rating = np.uint32(raters[cell]), ratings[cell]
                sums[other, SAME_ERROR] += abs(value - rating - sums[other, SAME_OFFSET])
                sums[other, REVERSED_ERROR] += abs(value + rating - sums[other, REVERSED_OFFSET])
        horted = max(least_common, min(enough_share * len(rated), enough_common) - ROUNDING)
        best_heads, best = heads[row], closeness[row]
        for other in pool:
            common = sums[other, COMMON]
            if common < horted or other == own[row]:
                continue
            error, opposed = sums[other, SAME_ERROR] / common, sums[other, REVERSED_ERROR] / common
            sums[other, SIGN] = 1
            if opposed <= reversed_distance and opposed < error - ROUNDING:
                error, sums[other, SIGN] = opposed, -1
            if error <= distance:
                trust = common / (common + HALF_TRUSTED_OVERLAP)
                merit: Any = np.float32(trust * (1 - 0.9 * error / distance))
                if merit > best[0]:
                    replace_least(best_heads, best, np.uint32(other), merit)
        for at in range(len(best)):
            other = best_heads[at]
            signs[row, at] = sums[other, SIGN]
            offsets[row, at] = sums[other, SAME_OFFSET if signs[row, at] > 0 else REVERSED_OFFSET]
        for other in pool:
            for column in range(SIGN):
                sums[other, column] = 0
