"""The situation analyzer (report §2): it hears several engines and blends them to suit the case."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field

from recommender.analyzer.advisers import Advisers, AdviserWeights
from recommender.analyzer.attribution import grounds
from recommender.analyzer.audience import likely_takers
from recommender.analyzer.blends import weigh_fixed
from recommender.analyzer.features import Shortlist, shortlist
from recommender.analyzer.learning import Verdict, learn
from recommender.analyzer.signals import MEANINGS, Heard, Signal, Signals, text_neighbours
from recommender.arrays import Floats, Ints, is_in
from recommender.data.dataset import Dataset
from recommender.data.kinds import PURCHASE
from recommender.engines.base import Engine
from recommender.engines.evidence import Contributions, Part
from recommender.engines.factors.engine import Factors, FactorsConfig
from recommender.evaluation.cases import Situation
from recommender.query import Query
from recommender.scores import NO_SCORES, ReasonType, Scores

RELATED_CUSTOMERS = 1_000
UNLEARNED = Verdict("Learning is off.")


class AutoConfig(AdviserWeights):
    learn: bool = Field(
        default=True,
        description="Learn the blend from the store's past. Untick to keep the fixed blend.",
    )
    choose_advisers: bool = Field(
        default=True, description="Let each comparison of the engines set the weights above."
    )


@dataclass(frozen=True)
class Auto(Engine):
    """A learned blend scores the estimated chance that the shopper chooses the product next."""

    name = "auto"
    summary = "Blends several engines, in the way that worked best in this store's own past."
    limit = "It learns from a bounded sample of cases, and ranks the 200 most promising products."

    config: AutoConfig
    signals: Signals
    verdicts: dict[str, Verdict]  # by situation
    factors: Factors | None
    advisers: Advisers

    @classmethod
    def fit(cls, data: Dataset, config: AutoConfig, seed: int) -> Self:
        alike = text_neighbours(data.catalogue.words)
        unlearned = dict.fromkeys(map(str, Situation), UNLEARNED)
        verdicts = learn(data, alike, seed) if config.learn else unlearned
        factors = None if Factors.unsuited(data) else Factors.fit(data, FactorsConfig(), seed)
        signals = Signals.fit(data, data.period, alike, seed)
        return cls(data, config, signals, verdicts, factors, Advisers.fit(data, config, seed))

    def score(self, query: Query) -> Scores:
        if not (query.in_visit or len(query.history) or len(query.traits) or len(query.keywords)):
            return NO_SCORES
        heard, found, values, parts = self._weigh(query)
        reason_type, source_item = grounds(self.signals, heard, found, parts)
        scores = Scores.of(found.products, values, reason_type, source_item)
        scores = self.advisers.advise(query, scores, self.config)
        if not len(found.rest):
            return scores
        below = scores.values.min() * found.rest_fixed / (1 + found.rest_fixed)
        reason_type = np.where(
            self.signals.facts.popularity[found.rest] > 0, ReasonType.POPULAR, ReasonType.NEW
        )
        return scores.followed_by(Scores.of(found.rest, below, reason_type))

    def predict(self, query: Query, products: Ints) -> Floats:
        if self.factors is None:
            return super().predict(query, products)
        return self.factors.predict(query, products)

    def explain(self, query: Query, product: int) -> Contributions | None:
        _, found, _, parts = self._weigh(query)
        if product not in found.products:
            return None
        by_engine = defaultdict[str, float](float)
        engines = [*(MEANINGS[signal].engine for signal in Signal), "category"]
        for engine, part in zip(engines, parts[found.products == product][0].tolist(), strict=True):
            by_engine[engine] += part
        ranked = sorted(by_engine.items(), key=lambda pair: -pair[1])
        kind = "learned" if self._verdict(query).blend else "fixed"
        title = f"The {kind} blend for “{Situation.of(query)}”"
        return Contributions(title, [Part(engine, -1, part) for engine, part in ranked if part])

    def audience(self, products: Ints, keywords: Ints) -> Floats:
        return likely_takers(self.signals, products)

    def related(self, query: Query) -> tuple[Ints, Floats]:
        liked = query.liked(self.data.scale, 12 * self.signals.period)
        customers, likeness = self.signals.peers.nearest(*liked, RELATED_CUSTOMERS, query.customer)
        return customers, likeness.clip(0, 1)

    def _verdict(self, query: Query) -> Verdict:
        """A learned blend is used only for the kind of question that it was taught."""
        taught = query.in_visit or len(query.history)
        return self.verdicts[Situation.of(query)] if taught else UNLEARNED

    def _weigh(self, query: Query) -> tuple[Heard, Shortlist, Floats, Floats]:
        """The shortlist, its scores, and each source's part in them."""
        query = _apart_from_visit(query)
        heard, verdict = self.signals.hear(query), self._verdict(query)
        found = shortlist(self.signals, query, heard)
        if verdict.blend is None:
            return heard, found, *weigh_fixed(found, verdict.popularity)
        return heard, found, *verdict.blend.weigh(found, searching=len(query.keywords) > 0)


def _apart_from_visit(query: Query) -> Query:
    """A live history holds this visit's views too, which the blend must not hear twice."""
    history = query.history
    if not query.in_visit or not len(history):
        return query
    present = is_in(history.product, np.concatenate([query.viewed, query.basket]))
    return replace(query, history=history[~present | (history.kind >= PURCHASE)])
