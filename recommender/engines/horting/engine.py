"""The rating based engine (report §4)."""

from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Self

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, floats, ints, positions, row, top
from recommender.data.dataset import Dataset
from recommender.data.events import PURCHASE
from recommender.engines.base import Config, Engine
from recommender.engines.baseline import Baseline
from recommender.engines.horting import paths
from recommender.engines.horting.evidence import HortingPaths, Path, Step
from recommender.engines.horting.graph import ROUNDING, Arc, Arcs, Raters, Thresholds
from recommender.query import Query
from recommender.scores import NO_SCORES, ReasonType, Scores

MAX_ARCS = 20_000_000
MAX_AUDIENCE_PRODUCTS = 20
PATHS_TRIED, PATHS_SHOWN = 10, 3


class HortingConfig(Config):
    least_common: int = Field(
        5, ge=2, le=1000, description="Products that two customers must both have rated."
    )
    enough_share: float = Field(
        0.2, ge=0, le=1, description="A customer horts one who rated this share of their products…"
    )
    enough_common: int = Field(8, ge=2, le=10_000, description="…or this many of them.")
    tolerance: float = Field(
        0.9,
        gt=0,
        le=10,
        description="The mean distance that a predictor's mapped ratings may be off by, "
        "in standard deviations of all ratings.",
    )
    reversed_tolerance: float = Field(
        0.5, ge=0, le=1, description="The share of that which a reversed map is allowed."
    )
    arcs: int = Field(150, ge=1, le=2000, description="Predictors kept for each customer.")
    depth: int = Field(2, ge=1, le=4, description="The most steps in a path to a rater.")
    baseline_paths: float = Field(
        6,
        ge=0,
        le=1000,
        description="The rating expected from the product's and the customer's averages counts "
        "as this many paths. 0 gives the report's plain mean.",
    )
    enough_paths: int = Field(
        10,
        ge=1,
        le=1000,
        description="A high projection on fewer paths ranks lower, so that a product with one "
        "delighted rater does not top the list.",
    )
    predictors: int = Field(
        10_000,
        ge=1,
        le=1_000_000,
        description="Only this many customers, those who rated most, may predict others.",
    )


@dataclass(frozen=True)
class Horting(Engine):
    """rating = (n × mean over shortest paths of the mapped rating + b × baseline) / (n + b).

    n is the number of paths. Longer paths mostly share their raters, so they count as one.
    """

    name = "horting"
    summary = "Projects ratings along paths of customers whose ratings predict one another's."
    limit = (
        "Everyone gets predictions, but by default only the 10,000 customers who rated most "
        "serve as predictors. Past 20 million arcs, each customer keeps fewer."
    )
    rates_audience = True

    config: HortingConfig
    thresholds: Thresholds
    keep: int
    raters: Raters
    graph: Arcs
    baseline: Baseline

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        if np.count_nonzero(np.diff(data.ratings.indptr) > 1) < 2:
            return "It needs customers who have each rated several products."
        return None

    @classmethod
    def fit(cls, data: Dataset, config: HortingConfig, seed: int) -> Self:
        ratings = data.ratings
        distance = config.tolerance * float(ratings.data.std()) + ROUNDING
        overlap = config.least_common, config.enough_share, config.enough_common
        thresholds = Thresholds(*overlap, distance, config.reversed_tolerance * distance)
        raters = Raters.of(ratings, config.predictors)
        askers = int(np.count_nonzero(np.diff(ratings.indptr) >= config.least_common))
        keep = max(1, min(config.arcs, len(raters.pool), MAX_ARCS // max(askers, 1)))
        graph = raters.graph(ratings, thresholds, keep)
        return cls(data, config, thresholds, keep, raters, graph, Baseline.fit(data))

    def score(self, query: Query) -> Scores:
        if not query.history.has_verdicts or not len((first := self._predictors(query)).heads):
            return NO_SCORES
        products = self.candidates(query)
        reach = self._reach(query, first, products)
        ratings = self._pulled(reach, self.baseline.predict(query.history, products))
        enough = min(self.config.enough_paths, len(first.heads))
        usual = self.baseline.predict(query.history, ints([-1]))
        doubt = np.maximum(ratings - usual, 0) * np.maximum(1 - _weight(reach) / enough, 0)
        low, high = self.data.scale
        # A generous rater's projections pass the top of the scale, and still have an order.
        values = (ratings - doubt - low) / (np.nanmax(ratings - doubt, initial=high) - low)
        scores = Scores.of(
            products, values.clip(0, 1), ReasonType.TASTE, -1, ratings.clip(low, high)
        )
        return scores[reach.steps > 0]

    def predict(self, query: Query, products: Ints) -> Floats:
        reach = self._reach(query, self._predictors(query), products)
        return self._projected(reach, self.baseline.predict(query.history, products))

    def explain(self, query: Query, product: int) -> HortingPaths | None:
        first, products = self._predictors(query), ints([product])
        reach = self._reach(query, first, products)
        if not reach.steps[0]:
            return None
        expected = self.baseline.predict(query.history, products)
        raters, ratings = row(self.raters.index, product)
        found = paths.examples(self.graph, first, query.customer, raters, int(reach.steps[0]))
        rated = [
            (arcs, float(ratings[raters.searchsorted(arcs[-1][0])]))
            for arcs in islice(found, PATHS_TRIED)
        ]
        mean = float(reach.total[0] / reach.paths[0])
        rated.sort(key=lambda path: abs(paths.composed(*path) - mean))
        return HortingPaths(
            float(self._projected(reach, expected)[0]),
            mean,
            float(expected[0]),
            round(float(reach.paths[0])),
            [self._path(query, *path) for path in rated[:PATHS_SHOWN]],
        )

    def audience(self, products: Ints, keywords: Ints) -> Floats:
        """The mean projection over the products that a customer has not rated or bought."""
        index, events, baseline = self.raters.index, self.data.events, self.baseline
        products = self.most_rated(products)
        reach = paths.to_products(self.graph, index, products, self.config.depth)
        expected = baseline.mean + baseline.customer_bias[:, None] + baseline.product_bias[products]
        ratings = self._projected(reach, expected)
        met = events[np.flatnonzero(np.isin(events.product, products, kind="table"))]
        met = met[(met.kind >= PURCHASE) & (met.customer >= 0)]
        ratings[met.customer, positions(products, met.product)] = np.nan
        with np.errstate(invalid="ignore"):
            return floats(np.nansum(ratings, axis=1) / np.isfinite(ratings).sum(axis=1))

    def related(self, query: Query) -> tuple[Ints, Floats]:
        """The customer's predictors, reversed ones included."""
        first = self._predictors(query)
        return first.heads, first.closeness

    def most_rated(self, products: Ints) -> Ints:
        """The few products that stand for a long list when its audience is sought."""
        products = np.unique(products)
        counts = np.diff(self.raters.index.indptr)[products]
        return np.sort(products[top(counts, MAX_AUDIENCE_PRODUCTS)])

    def arc(self, query: Query, predictor: int) -> Step:
        """The map from one of the customers that `related` gave."""
        first = self._predictors(query)
        arc = first.arc(first.heads.tolist().index(predictor))
        return Step.of(*arc, query.history, self.data.history(predictor))

    def _predictors(self, query: Query) -> Arcs:
        """The customer's arcs: from the graph, or found anew if their ratings have changed."""
        if query.customer >= 0 and not query.changed:
            return self.graph.of(query.customer)
        ratings = query.history.ratings
        return self.raters.predictors(*ratings, query.customer, self.thresholds, self.keep)

    def _reach(self, query: Query, first: Arcs, products: Ints) -> paths.Reach:
        index, depth = self.raters.index, self.config.depth
        return paths.from_customer(self.graph, index, first, query.customer, products, depth)

    def _projected(self, reach: paths.Reach, expected: Floats) -> Floats:
        return self._pulled(reach, expected).clip(*self.data.scale)

    def _pulled(self, reach: paths.Reach, expected: Floats) -> Floats:
        weight = _weight(reach)
        with np.errstate(invalid="ignore"):
            trust = weight / (weight + self.config.baseline_paths)
            return floats(expected + trust * (reach.total / reach.paths - expected))

    def _path(self, query: Query, arcs: list[Arc], rating: float) -> Path:
        histories = [query.history, *(self.data.history(arc[0]) for arc in arcs)]
        steps = [Step.of(*arc, *pair) for arc, pair in zip(arcs, pairwise(histories), strict=True)]
        return Path(steps, rating, paths.composed(arcs, rating))


def _weight(reach: paths.Reach) -> Floats:
    return np.where(reach.steps == 1, reach.paths, np.float32(1))
