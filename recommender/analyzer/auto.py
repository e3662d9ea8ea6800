"""The situation analyzer (report §2): it blends several engines to suit the request."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field

from recommender.analyzer.advisers import Advisers, AdviserWeights
from recommender.analyzer.attribution import reasons
from recommender.analyzer.audience import likely_buyers
from recommender.analyzer.blend import PRIORS, Blend
from recommender.analyzer.features import Shortlist, shortlist
from recommender.analyzer.learning import ModelSelection, learn
from recommender.analyzer.resemblance import Resemblance
from recommender.analyzer.signals import SPECS, Retrieval, Signal, Signals
from recommender.arrays import Floats, Ints, floats, ints, is_in
from recommender.data.dataset import Dataset
from recommender.data.kinds import PURCHASE
from recommender.engines.base import Engine
from recommender.engines.evidence import Contributions, Part
from recommender.engines.factors.engine import Factors, FactorsConfig
from recommender.evaluation.cases import Situation
from recommender.query import Query
from recommender.scores import NO_SCORES, ReasonType, Scores

RELATED_CUSTOMERS = 1_000
EXPLAINED = 32
LUKEWARM = 0.55  # as a share of the rating scale: 3.2 of 1 to 5 stars
DISLIKE_LOG_ODDS = 30  # lost over the whole scale: each half star below that divides by about 40


class AutoConfig(AdviserWeights):
    learn: bool = Field(
        default=True,
        description="Learn the blend from the store's past. Untick to keep the prior blend.",
    )
    choose_advisers: bool = Field(
        default=True, description="Let each comparison of the engines set the weights above."
    )


@dataclass(frozen=True)
class Auto(Engine):
    """A learned blend scores the estimated chance that the shopper chooses the product next."""

    name = "auto"
    summary = "Blends several engines, in the way that worked best in this store's own past."
    limit = "It learns from a bounded sample of cases, and ranks 200 products at most."

    config: AutoConfig
    signals: Signals
    selections: dict[str, ModelSelection]  # by situation; empty when learning is off
    factors: Factors | None
    advisers: Advisers  # `registry.fit` fills them in, since it has their options

    @classmethod
    def fit(cls, data: Dataset, config: AutoConfig, seed: int) -> Self:
        resemblance, selections = Resemblance.of(data.catalogue), {}
        if config.learn:
            selections = learn(data, resemblance, seed)
        factors = None if Factors.unsuited(data) else Factors.fit(data, FactorsConfig(), seed)
        signals = Signals.fit(data, data.period, resemblance, seed)
        return cls(data, config, signals, selections, factors, Advisers())

    def score(self, query: Query) -> Scores:
        if not (query.in_visit or len(query.history) or len(query.traits) or len(query.keywords)):
            return NO_SCORES
        retrieval, found, values, parts = self._weigh(query, EXPLAINED)
        values = values * np.exp(self._dislike(query, found.products))
        reason_type, source_item = reasons(self.signals, retrieval, found, parts)
        scores = Scores.of(found.products, values, reason_type, source_item)
        scores = self.advisers.advise(query, scores, self.config)
        if not len(found.rest):
            return scores
        below = scores.values.min() * found.rest_promise / (1 + found.rest_promise)
        reason_type = np.where(
            self.signals.stats.popularity[found.rest] > 0, ReasonType.POPULAR, ReasonType.NEW
        )
        return scores.followed_by(Scores.of(found.rest, below, reason_type))

    def predict(self, query: Query, products: Ints) -> Floats:
        if self.factors is None:
            return super().predict(query, products)
        return self.factors.predict(query, products)

    def explain(self, query: Query, product: int) -> Contributions | None:
        _, found, _, parts = self._weigh(query, self.data.n_products)
        if product not in found.products:
            return None
        by_engine = defaultdict[str, float](float)
        engines = [*(SPECS[signal].engine for signal in Signal), "category"]
        for engine, part in zip(engines, parts[found.products == product][0].tolist(), strict=True):
            by_engine[engine] += part
        by_engine["factors"] = float(self._dislike(query, ints([product]))[0])
        ranked = sorted(by_engine.items(), key=lambda pair: -pair[1])
        kind = "prior" if self._blend(query) is PRIORS[Situation.of(query)] else "learned"
        title = f"The {kind} blend for “{Situation.of(query)}”"
        return Contributions(title, [Part(engine, -1, part) for engine, part in ranked if part])

    def audience(self, products: Ints, keywords: Ints) -> Floats:
        return likely_buyers(self.signals, products)

    def related(self, query: Query) -> tuple[Ints, Floats]:
        liked = query.liked(self.data.scale, 12 * self.signals.period)
        customers, likeness = self.signals.peers.nearest(*liked, RELATED_CUSTOMERS, query.customer)
        return customers, likeness.clip(0, 1)

    def _blend(self, query: Query) -> Blend:
        """A learned blend is used only for the kind of question that it was taught."""
        situation, taught = Situation.of(query), query.in_visit or len(query.history)
        selection = self.selections.get(situation) if taught else None
        return (selection and selection.blend) or PRIORS[situation]

    def _dislike(self, query: Query, products: Ints) -> Floats:
        """The change in log-odds for a low projected rating. A search still finds what it names."""
        if self.factors is None or len(query.keywords) or not len(query.history.ratings[0]):
            return np.zeros(len(products), np.float32)
        low, high = self.data.scale
        liking = (self.factors.predict(query, products) - low) / (high - low)
        return floats(DISLIKE_LOG_ODDS * np.minimum(liking - LUKEWARM, 0))

    def _weigh(self, query: Query, explained: int) -> tuple[Retrieval, Shortlist, Floats, Floats]:
        """The shortlist, its scores, and each source's part in them."""
        query = _apart_from_visit(query)
        retrieval = self.signals.retrieve(query)
        found = shortlist(self.signals, query, retrieval)
        return (
            retrieval,
            found,
            *self._blend(query).weigh(found.features, len(query.keywords) > 0, explained),
        )


def _apart_from_visit(query: Query) -> Query:
    """A live history holds this visit's views too, which the blend must not count twice."""
    history = query.history
    if not query.in_visit or not len(history):
        return query
    present = is_in(history.product, np.concatenate([query.viewed, query.basket]))
    return replace(query, history=history[~present | (history.kind >= PURCHASE)])
