"""What follows this visit's views: the next steps of past visits, and visits like this one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, Sparse, compact, floats, sparse, with_values
from recommender.data.dataset import Dataset
from recommender.data.kinds import PURCHASE, VIEW
from recommender.engines.base import Config, Engine
from recommender.engines.cosine_index import CosineIndex
from recommender.engines.evidence import Contributions, by_product
from recommender.engines.neighbours import best_cells, row_sum, spread
from recommender.query import Query
from recommender.scores import ReasonType, Scores

HALF_LIFE = 8  # periods
CLEAR_MAJORITY = 0.8
FOLLOWERS = 150
LATEST_PRODUCTS = 20
MAX_SESSIONS = 50_000
SESSION_PRODUCTS = 100


class SequenceConfig(Config):
    window: int = Field(
        default=6, ge=1, le=20, description="How many steps ahead a follower may be."
    )
    visits: int = Field(
        default=100, ge=1, le=2_000, description="How many similar visits are consulted."
    )
    fading: float = Field(
        default=0.6, gt=0, le=1, description="The weight of a view, relative to the one after it."
    )


@dataclass(frozen=True)
class Sequence(Engine):
    """Sequential rules and position- and recency-weighted session neighbours (VS-kNN, STAN)."""

    name = "sequence"
    summary = "What shoppers went on to look at, in visits that began like this one."
    limit = "It searches the latest 50,000 visits; older ones count only as steps between products."

    config: SequenceConfig
    after: Sparse  # products × products: how often the column follows the row, nearer counting more
    before: Sparse
    sessions: Sparse  # the latest sessions × products
    index: CosineIndex
    reason_type: int  # what sharing a session mostly means in this store

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        several = np.diff(data.session_products().indptr).max(initial=0) > 1
        return None if several else "No visit or order holds two products yet."

    @classmethod
    def fit(cls, data: Dataset, config: SequenceConfig, seed: int, period: float = 0) -> Self:
        period, steps = period or data.period, data.steps
        session = data.events.session[steps]
        freshness = np.exp2(-data.events.age[steps] / (HALF_LIFE * period))
        counts = step_counts(data, steps, config.window, period)
        after, before = (_shares(compact(matrix)) for matrix in (counts, counts.T))

        starts = np.flatnonzero(np.diff(session, prepend=-1))
        starts = starts[np.diff(starts, append=len(session)) > 1]
        latest = starts[np.argsort(-freshness[starts], kind="stable")[:MAX_SESSIONS]]
        sessions = compact(data.session_products()[session[latest]])
        index = CosineIndex.of(sessions, np.sqrt(freshness[latest]))
        sessions, reason_type = (
            best_cells(sessions, SESSION_PRODUCTS),
            _reason_type(data.events.kind[steps]),
        )
        return cls(data, config, after, before, sessions, index, reason_type)

    def trail(self, query: Query) -> tuple[Ints, Floats]:
        """The visit's latest products, oldest first, each weighed by its position."""
        products = np.concatenate([query.basket, query.viewed])[-LATEST_PRODUCTS:]
        return products, floats(self.config.fading ** np.arange(len(products))[::-1])

    def similar_visits(self, products: Ints, weights: Floats) -> tuple[Ints, Floats]:
        return self.index.nearest(products, np.sqrt(weights), self.config.visits)

    def score(self, query: Query) -> Scores:
        products, weights = self.trail(query)
        following, source_item = spread(self.after, products, weights / (weights.sum() or 1))
        visits, likeness = self.similar_visits(products, weights)
        shared = row_sum(self.sessions, visits, likeness / (likeness.sum() or 1))
        total = np.minimum(0.9 * following + 0.1 * shared, 1)
        found = np.flatnonzero(total > 0)
        return Scores.of(found, total[found], self.reason_type, source_item[found])

    def explain(self, query: Query, product: int) -> Contributions | None:
        return by_product("How often it follows", "after", self.after, *self.trail(query), product)


def step_counts(data: Dataset, steps: Ints, window: int, period: float) -> Sparse:
    """Products × products: how often the column followed the row, lately and closely."""
    session, product = data.events.session[steps], data.events.product[steps]
    freshness = np.exp2(-data.events.age[steps] / (HALF_LIFE * period))
    shape = data.n_products, data.n_products
    counts = sparse(0, [], [], shape)
    for gap in range(1, window + 1):
        first = np.flatnonzero(session[:-gap] == session[gap:])
        counts += sparse(freshness[first] / gap, product[first], product[first + gap], shape)
    return counts


def _reason_type(kinds: Ints) -> ReasonType:
    for kind, reason_type in ((VIEW, ReasonType.NEXT), (PURCHASE, ReasonType.TOGETHER)):
        if np.count_nonzero(kinds == kind) > CLEAR_MAJORITY * len(kinds):
            return reason_type
    return ReasonType.ALSO_CHOSEN


def _shares(counts: Sparse) -> Sparse:
    totals = np.repeat(counts.sum(axis=1) + 2, np.diff(counts.indptr))
    return best_cells(with_values(counts, counts.data / totals), FOLLOWERS)
