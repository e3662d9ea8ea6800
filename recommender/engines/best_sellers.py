"""Best sellers (chapter §1): the one list that uses nothing personal."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, floats, ints, last_of_each, top
from recommender.data.dataset import Dataset
from recommender.data.demand import demand, is_guest_browsing
from recommender.data.totals import Totals
from recommender.engines.base import Config, Engine
from recommender.engines.baseline import Baseline
from recommender.query import Query
from recommender.scores import ReasonType, Scores
from recommender.variety import Variety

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
    """popularity(product) = Σ over shoppers of their strongest interest × 2^(-age / half-life).

    What guests only viewed or put in a basket counts logarithmically: see `demand`.
    """

    name = "best-sellers"
    summary = "What most shoppers chose lately, in the whole store or in a category."
    limit = "None: time and memory grow with the number of events."

    config: BestSellersConfig
    popularity: Floats  # as a share of the best seller's
    ranking: Ints  # every product that anyone chose, best first
    depth: int  # how far down the ranking the first thousand on offer reach
    baseline: Baseline
    totals: Totals
    variety: Variety  # kept here, since every store has this engine

    @classmethod
    def fit(cls, data: Dataset, config: BestSellersConfig, seed: int) -> Self:
        half_life = config.half_life or max(7, data.span / HALF_LIVES_PER_HISTORY)
        popularity = _popularity(data, half_life)
        ranking = ints(top(popularity, int(np.count_nonzero(popularity))))
        share = floats(popularity / (popularity.max(initial=0) or 1))
        depth = int(data.catalogue.offered[ranking].cumsum().searchsorted(SHORTLIST))
        more = Baseline.fit(data), Totals.of(data), Variety.of(data.catalogue)
        return cls(data, config, share, ranking, max(depth, SHORTLIST), *more)

    def score(self, query: Query) -> Scores:
        if query.candidates is None:
            products = self.ranking[: self.depth + len(query.excluded)]
        else:
            products = query.candidates[self.popularity[query.candidates] > 0]
        return Scores.of(products, self.popularity[products], ReasonType.POPULAR)

    def predict(self, query: Query, products: Ints) -> Floats:
        return np.clip(self.baseline.predict(query.history, products), *self.data.scale)


def _popularity(data: Dataset, half_life: float) -> Floats:
    events, weights = data.events, data.decayed(half_life)
    rows = np.argsort(weights, kind="stable")
    rows = rows[last_of_each((events.shopper * data.n_products + events.product)[rows])]
    browsing = is_guest_browsing(data)[rows]
    return demand(events.product[rows], weights[rows], browsing, data.n_products)
