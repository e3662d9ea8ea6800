"""Collaborative filtering (chapter §4): what like-minded customers think of a product."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, floats, ints, positions, row, top
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine
from recommender.engines.similarity import Neighbour, Neighbourhood
from recommender.engines.user_knn.config import UserKnnConfig
from recommender.engines.user_knn.pool import NeighbourPool
from recommender.engines.user_knn.space import Axes
from recommender.query import Query
from recommender.scores import ReasonType, Scores

MAX_MEMBERS = 30_000


class ActiveNeighbours(NamedTuple):
    """The active customer and their neighbours."""

    pool: NeighbourPool
    active: Sparse
    members: Ints
    alike: Floats

    def project(self, everyone: bool = False) -> Floats:
        return self.pool.project(self.active, self.members, self.alike, everyone)


@dataclass(frozen=True)
class UserKnn(Engine):
    """Neighbours are found at each request, so no customers × customers matrix exists."""

    name = "user-knn"
    summary = "What the customers with the most similar ratings or purchases liked."
    limit = (
        f"Neighbours come from the {MAX_MEMBERS:,} most recently active shoppers. "
        "An aggregate neighbourhood costs one search for each neighbour."
    )

    config: UserKnnConfig
    raters: NeighbourPool | None
    choosers: NeighbourPool

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        chosen = data.ratings if data.rated else data.shopper_products()
        if np.bincount(chosen.indices).max(initial=0) < 2:
            return "No two shoppers have a product in common yet, so none can be compared."
        return None

    @classmethod
    def fit(cls, data: Dataset, config: UserKnnConfig, seed: int) -> Self:
        events = data.events
        chosen = data.shopper_products(config.days(data))
        customers, idle = np.empty(chosen.shape[0], np.int32), np.full(chosen.shape[0], np.inf)
        customers[events.shopper] = events.customer
        np.minimum.at(idle, events.shopper, events.age.astype(np.float64))

        def latest(eligible: Ints) -> Ints:
            return np.sort(eligible[top(-idle[eligible], MAX_MEMBERS)])

        # One who chose a single product has nothing to add to it.
        rows = latest(np.flatnonzero(np.diff(chosen.indptr) > 1))
        choosers = NeighbourPool.of(Axes(config, False, 0.5), customers[rows], chosen[rows], seed)
        if not data.rated:
            return cls(data, config, None, choosers)
        rating = np.flatnonzero(np.diff(data.ratings.indptr))
        known = customers[latest(np.flatnonzero(np.isin(customers, rating)))]
        axes = Axes(config, True, sum(data.scale) / 2)
        return cls(data, config, NeighbourPool.of(axes, known, data.ratings[known], seed), choosers)

    def score(self, query: Query) -> Scores:
        near = self._neighbours(query)
        projected = near.project()
        found = np.flatnonzero(np.isfinite(projected))
        if not near.pool.rated:
            return Scores.of(found, projected[found].clip(0, 1), ReasonType.PEERS)
        ranked = near.project(everyone=True) if self.config.ranking == "evidence" else projected
        scores = Scores.of_ratings(found, ranked[found], self.data.scale, ReasonType.TASTE)
        return replace(scores, ratings=projected[found].clip(*self.data.scale))

    def predict(self, query: Query, products: Ints) -> Floats:
        if near := self._by_ratings(query):
            return near.project()[products].clip(*self.data.scale)
        return super().predict(query, products)

    def related(self, query: Query) -> tuple[Ints, Floats]:
        near = self._neighbours(query)
        customers = near.pool.customers[near.members]
        alike = (customers >= 0) & (near.alike > 0)
        return ints(customers[alike]), floats(near.alike[alike])

    def explain(self, query: Query, product: int) -> Neighbourhood | None:
        near = self._neighbours(query)
        pool, neighbours = near.pool, []
        for member, alike in zip(near.members.tolist(), near.alike.tolist(), strict=True):
            products, values = row(pool.preferences, member)
            if (at := positions(products, [product])[0]) >= 0:
                neighbours.append(Neighbour(int(pool.customers[member]), alike, float(values[at])))
        if not neighbours:
            return None
        rating = float(self.predict(query, ints([product]))[0]) if pool.rated else None
        return Neighbourhood(True, self.config.similarity, rating, len(near.members), neighbours)

    def _neighbours(self, query: Query) -> ActiveNeighbours:
        """By ratings where they find neighbours, otherwise by what the shopper chose."""
        return self._by_ratings(query) or _around(
            self.choosers, query, *query.liked(self.data.scale, self.config.days(self.data))
        )

    def _by_ratings(self, query: Query) -> ActiveNeighbours | None:
        near = self.raters and _around(self.raters, query, *query.history.ratings)
        return near if near and len(near.members) else None


def _around(
    pool: NeighbourPool, query: Query, products: Ints, preferences: Floats
) -> ActiveNeighbours:
    active = pool.one_row(products, preferences)
    return ActiveNeighbours(pool, active, *pool.neighbours(active, query.customer))
