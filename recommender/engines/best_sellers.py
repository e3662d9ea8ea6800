"""Best sellers (chapter §1): the one list that uses nothing personal."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, floats, ints, top
from recommender.data.dataset import Dataset
from recommender.data.totals import Totals
from recommender.engines.base import Config, Engine
from recommender.engines.baseline import Baseline
from recommender.query import Query
from recommender.scores import ReasonType, Scores

SHORTLIST = 1_000
HALF_LIVES_PER_HISTORY = 40


class BestSellersConfig(Config):
    half_life: float = Field(
        default=0,
        ge=0,
        description="Trading days after which a sale counts half. "
        "0 takes a fortieth of the store's history, and at least a week.",
    )


@dataclass(frozen=True)
class BestSellers(Engine):
    """popularity(product) = Σ over shoppers of their strongest interest × 2^(-age / half-life)."""

    name = "best-sellers"
    summary = "What most shoppers chose lately, in the whole store or in a category."
    limit = "None: time and memory grow with the number of events."

    config: BestSellersConfig
    popularity: Floats  # as a share of the best seller's
    ranking: Ints  # every product that anyone chose, best first
    depth: int  # how far down the ranking the first thousand on offer reach
    baseline: Baseline
    totals: Totals

    @classmethod
    def fit(cls, data: Dataset, config: BestSellersConfig, seed: int) -> Self:
        half_life = config.half_life or max(7, data.span / HALF_LIVES_PER_HISTORY)
        chosen = data.shopper_products(half_life)
        popularity = np.bincount(chosen.indices, chosen.data, data.n_products)
        ranking = ints(top(popularity, int(np.count_nonzero(popularity))))
        share = floats(popularity / (popularity.max(initial=0) or 1))
        depth = int(data.catalogue.offered[ranking].cumsum().searchsorted(SHORTLIST))
        return cls(
            data, config, share, ranking, max(depth, SHORTLIST), Baseline.fit(data), Totals.of(data)
        )

    def score(self, query: Query) -> Scores:
        if query.candidates is None:
            products = self.ranking[: self.depth + len(query.excluded)]
        else:
            products = query.candidates[self.popularity[query.candidates] > 0]
        return Scores.of(products, self.popularity[products], ReasonType.POPULAR)

    def predict(self, query: Query, products: Ints) -> Floats:
        return np.clip(self.baseline.predict(query.history, products), *self.data.scale)
