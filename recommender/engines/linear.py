"""EASE (Steck, 2019): each product is predicted from the others by one ridge regression."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field
from scipy.linalg import lapack

from recommender.arrays import (
    Floats,
    Ints,
    Sparse,
    compact,
    floats,
    row_numbers,
    sparse,
    top,
    with_values,
)
from recommender.data.dataset import Dataset
from recommender.data.events import PURCHASE
from recommender.engines.base import Config, Engine
from recommender.engines.evidence import Contributions, by_product
from recommender.engines.neighbours import best_cells, best_products, spread
from recommender.kernels import in_blocks, kernel
from recommender.query import Query
from recommender.scores import ReasonType, Scores

LONG, RECENT = 12, 1.5  # half-lives, in the store's periods
USUAL_ROW = 40
LONGEST_ROW = 600
TAIL_NEIGHBOURS = 20
HEAD_SHARE, MIN_HEAD = 0.985, 2_000  # the solve stops at this share of all activity


class EaseConfig(Config):
    ridge: float = Field(
        default=150, ge=1, description="Higher values trust rare coincidences less."
    )
    products: int = Field(
        default=3_500,
        ge=2,
        le=10_000,
        description="How many of the most active products are solved jointly.",
    )
    neighbours: int = Field(
        default=200, ge=1, le=2_000, description="Weights kept for each product."
    )


@dataclass(frozen=True)
class Ease(Engine):
    """With G = XᵀX and P = (G + ridge·I)⁻¹, the weight of i for j is -P[i, j] / P[j, j].

    All four matrices are products × products, and differ in what a row of X is.
    """

    name = "linear"
    summary = "Learns how much each product speaks for each other one, from histories and orders."
    limit = (
        "The solve is cubic, so it covers the 3,500 most active products. "
        "The others get plain co-occurrence weights."
    )

    config: EaseConfig
    period: float
    lasting: Sparse  # shoppers' histories, fading slowly
    recent: Sparse  # shoppers' last few periods
    by_session: Sparse  # visits and orders
    by_order: Sparse

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        return None if data.interest.any() else "Nobody has shown interest in a product yet."

    @classmethod
    def fit(cls, data: Dataset, config: EaseConfig, seed: int, period: float = 0) -> Self:
        period = period or data.period
        by_session = ease(data.session_products(LONG * period), config)
        anonymous = (data.events.customer < 0).all()
        lasting = by_session if anonymous else ease(data.shopper_products(LONG * period), config)
        recent = ease(data.shopper_products(RECENT * period), config)
        only_orders = (data.events.kind == PURCHASE).all()
        by_order = (
            by_session
            if only_orders
            else ease(data.strongest(data.order_numbers, floats(data.counted)), config)
        )
        return cls(data, config, period, lasting, recent, by_session, by_order)

    def score(self, query: Query) -> Scores:
        matrix, products, weights, reason_type = self._reading(query)
        total, source_item = spread(matrix, products, weights)
        found = np.flatnonzero(total > 0)
        return Scores.of(found, total[found] / (1 + total[found]), reason_type, source_item[found])

    def explain(self, query: Query, product: int) -> Contributions | None:
        return by_product("Learned weights", "from", *self._reading(query)[:3], product)

    def _reading(self, query: Query) -> tuple[Sparse, Ints, Floats, ReasonType]:
        if len(query.basket):
            return self.by_order, query.basket, np.ones(len(query.basket)), ReasonType.TOGETHER
        if len(query.viewed):
            return self.by_session, query.viewed, np.ones(len(query.viewed)), ReasonType.ALSO_CHOSEN
        return (
            self.recent,
            *query.liked(self.data.scale, LONG * self.period),
            ReasonType.ALSO_CHOSEN,
        )


def ease(rows: Sparse, config: EaseConfig) -> Sparse:
    """Fits EASE. Keeps the strongest weights, between products that some row holds together."""
    rows = _damped(best_cells(rows, LONGEST_ROW))
    size = rows.shape[1]
    activity = np.bincount(rows.indices, rows.data**2, size)
    head = top(activity, min(config.products, int(np.count_nonzero(activity))))
    enough = activity[head].cumsum().searchsorted(HEAD_SHARE * activity.sum())
    head = np.sort(head[: max(enough, MIN_HEAD)])
    if not len(head):
        return sparse(0, [], [], (size, size))
    keep = min(config.neighbours, len(head))
    cols, weights = _solve(compact(rows[:, head]), config.ridge, keep)
    solved = sparse(weights.ravel(), head.repeat(keep), head[cols].ravel(), (size, size))
    # Outside the head, the same regression with one product at a time.
    alone = 1 / (activity + config.ridge)
    alone[head] = 0
    holders = compact(rows.T.multiply(alone[:, None]))
    holders.eliminate_zeros()
    return compact(solved + best_products(holders, rows, TAIL_NEIGHBOURS))


def _damped(rows: Sparse) -> Sparse:
    """Scales long rows down, since they say less of each pair. A cell's square is its interest."""
    damping = np.sqrt(USUAL_ROW / (USUAL_ROW + rows.sum(axis=1)))
    return with_values(rows, np.sqrt(rows.data * damping[row_numbers(rows)]))


def _solve(rows: Sparse, ridge: float, keep: int) -> tuple[Ints, Floats]:
    size = rows.shape[1]
    gram = np.zeros((size, size), np.float32)
    _add_pairs(rows.indptr, rows.indices, rows.data, gram)
    met = gram > 0
    met |= met.T
    gram[np.diag_indices(size)] += ridge
    # LAPACK sees the transpose, so its upper triangle is this lower one.
    inverse = lapack.spotri(lapack.spotrf(gram.T, overwrite_a=True)[0], overwrite_c=True)[0].T
    scale = -1 / inverse.diagonal()

    def strongest(start: int, stop: int) -> tuple[Ints, Floats]:
        weights = (inverse[start:stop] + inverse[:, start:stop].T) * scale * met[start:stop]
        weights[np.arange(stop - start), np.arange(start, stop)] = 0
        cols = np.argpartition(-weights, keep - 1, axis=1)[:, :keep]
        return cols, np.take_along_axis(weights, cols, axis=1).clip(0)

    cols, weights = zip(*in_blocks(strongest, size, 32), strict=True)
    return np.vstack(cols), np.vstack(weights)


@kernel
def _add_pairs(starts: Ints, cols: Ints, values: Floats, gram: Floats) -> None:
    """Fills the lower triangle of XᵀX."""
    for row in range(len(starts) - 1):
        first = np.uint32(starts[row])
        for cell in range(first, np.uint32(starts[row + 1])):
            line, value = gram[cols[cell]], values[cell]
            for other in range(first, np.uint32(cell + 1)):
                line[np.uint32(cols[other])] += value * values[other]
