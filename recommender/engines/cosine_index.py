"""Finds the rows (customers or visits) that are most like a set of products."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, compact, floats, unit_rows, with_values
from recommender.engines.neighbours import best_cells, best_sums

ROWS_PER_PRODUCT = 1_000


@dataclass(frozen=True)
class CosineIndex:
    """Cosine similarity with rare products counting more, through a bounded inverted index."""

    rarity: Floats
    holders: Sparse  # products × rows

    @classmethod
    def of(cls, rows: Sparse, freshness: Floats | float = 1) -> Self:
        """`freshness` weighs each row, so that the index keeps and prefers recent ones."""
        counts = np.bincount(rows.indices, minlength=rows.shape[1])
        rarity = floats(np.sqrt(np.log1p(rows.shape[0] / (1 + counts))))
        holders = unit_rows(with_values(rows, rows.data * rarity[rows.indices])).T
        holders = compact(holders.multiply(np.broadcast_to(freshness, rows.shape[0])[None, :]))
        return cls(rarity, best_cells(holders, ROWS_PER_PRODUCT))

    def nearest(
        self, products: Ints, weights: Floats, count: int, own: int = -1
    ) -> tuple[Ints, Floats]:
        weights = weights * self.rarity[products]
        weights /= np.sqrt(weights @ weights) or 1
        rows, likeness = best_sums(self.holders, products, weights, count + (own >= 0))
        return rows[rows != own], likeness[rows != own]
