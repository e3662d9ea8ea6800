"""The neighbourhoods that visitors browse within, which reach products that no visit has paired."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, compact, floats, row_numbers, with_values
from recommender.data.dataset import Dataset
from recommender.data.kinds import VIEW
from recommender.decomposition import leading_axes
from recommender.engines.neighbours import best_cells, best_products
from recommender.engines.sequence import step_counts

AXES = 96
WINDOW = 6
LINKS = 40
TWO_STEP_LINKS = 80


@dataclass(frozen=True)
class ViewGraph:
    """Products are linked by views that were close in a visit. A store without views has none."""

    two_steps: Sparse  # products × products
    rows: Ints  # each product's row in `positions`; the last is for those without a link
    positions: Floats  # a spectral embedding, in rows of length 1 or 0

    @classmethod
    def of(cls, data: Dataset, period: float, seed: int) -> Self:
        views = data.steps[data.events.kind[data.steps] == VIEW]
        counts = step_counts(data, views, WINDOW, period)
        counts = compact(counts + counts.T)
        scale = (counts.sum(axis=1) + 1) ** -0.5
        cosines = with_values(
            counts, counts.data * scale[row_numbers(counts)] * scale[counts.indices]
        )
        links, linked = best_cells(cosines, LINKS), np.flatnonzero(np.diff(counts.indptr))
        axes = leading_axes(compact(links[linked][:, linked].T), AXES, seed)
        axes /= np.linalg.norm(axes, axis=1, keepdims=True) + 1e-6
        rows = np.full(data.n_products, len(linked), np.int32)
        rows[linked] = np.arange(len(linked))
        positions = floats(np.vstack([axes, np.zeros(axes.shape[1])]))
        return cls(best_products(links, links, TWO_STEP_LINKS), rows, positions)

    def closeness(self, trail: Ints, weights: Floats, products: Ints) -> Floats:
        """Products × 2: the mean cosine with the visit's products, and that with its last one."""
        if not len(trail) or len(self.positions) == 1:
            return np.zeros((len(products), 2), np.float32)
        own = self.positions.take(self.rows.take(trail), axis=0)
        targets = np.array([weights @ own / weights.sum(), own[-1]])
        return floats(self.positions.take(self.rows.take(products), axis=0) @ targets.T)
