"""The situation analyzer (report §2): it hears several engines and blends them to suit the case."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from recommender.analyzer import attribution
from recommender.analyzer.advisers import Advisers, AdviserWeights
from recommender.analyzer.attribution import BASES, CATEGORY
from recommender.analyzer.audience import likely_takers
from recommender.analyzer.features import Shortlist, shortlist
from recommender.analyzer.learning import Blend, Verdict, learn
from recommender.analyzer.ranker import chance
from recommender.analyzer.signals import MEANINGS, Heard, Signal, Signals, text_neighbours
from recommender.arrays import Floats, Ints, floats
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine
from recommender.engines.evidence import Contributions, Part
from recommender.engines.factors.engine import Factors, FactorsConfig
from recommender.evaluation.cases import Situation
from recommender.query import Query
from recommender.scores import NO_SCORES, Basis, Scores

KEYWORD_LOG_ODDS = 3
RELATED_CUSTOMERS = 1_000
NAMES_PRODUCT = np.array([*(MEANINGS[signal].names_product for signal in Signal), False, False])


class AutoConfig(AdviserWeights):
    learn: bool = Field(
        True, description="Learn the blend from the store's past. Untick to keep the fixed blend."
    )
    choose_advisers: bool = Field(
        True, description="Let each comparison of the engines set the weights above."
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
        unlearned = {situation.value: Verdict("Learning is off.") for situation in Situation}
        verdicts = learn(data, alike, seed) if config.learn else unlearned
        factors = None if Factors.unsuited(data) else Factors.fit(data, FactorsConfig(), seed)
        signals = Signals.fit(data, data.period, alike, seed)
        return cls(data, config, signals, verdicts, factors, Advisers.fit(data, config, seed))

    def score(self, query: Query) -> Scores:
        if not (query.in_visit or len(query.history) or len(query.traits) or len(query.keywords)):
            return NO_SCORES
        heard, found, values, parts = self._weigh(query)
        sources = attribution.leading_sources(found, parts, len(self.signals.facts.names))
        basis = np.where(sources >= 0, BASES[sources], Basis.NEW)
        basis[basis == Basis.NEXT] = self.signals.session_basis
        givers = heard.tally.givers(found.rows, sources.clip(0, CATEGORY - 1))
        scores = Scores.of(
            found.products, values, basis, np.where(NAMES_PRODUCT[sources], givers, -1)
        )
        scores = self.advisers.advise(query, scores, self.config)
        if not len(found.rest):
            return scores
        below = scores.values.min() * found.rest_fixed / (1 + found.rest_fixed)
        sold = self.signals.facts.popularity[found.rest] > 0
        return scores.followed_by(
            Scores.of(found.rest, below, np.where(sold, Basis.POPULAR, Basis.NEW))
        )

    def predict(self, query: Query, products: Ints) -> Floats:
        return (
            self.factors.predict(query, products)
            if self.factors
            else super().predict(query, products)
        )

    def explain(self, query: Query, product: int) -> Contributions | None:
        _, found, _, parts = self._weigh(query)
        if product not in found.products:
            return None
        by_engine: dict[str, float] = {}
        engines = [*(MEANINGS[signal].engine for signal in Signal), "category"]
        for engine, part in zip(engines, parts[found.products == product][0].tolist(), strict=True):
            by_engine[engine] = by_engine.get(engine, 0) + part
        ranked = sorted(by_engine.items(), key=lambda pair: -pair[1])
        kind = "learned" if self._blend(query) else "fixed"
        title = f"The {kind} blend for “{Situation.of(query)}”"
        return Contributions(title, [Part(engine, -1, part) for engine, part in ranked if part])

    def audience(self, products: Ints, keywords: Ints) -> Floats:
        return likely_takers(self.signals, products)

    def related(self, query: Query) -> tuple[Ints, Floats]:
        liked = query.liked(self.data.scale, 12 * self.signals.period)
        customers, likeness = self.signals.peers.nearest(*liked, RELATED_CUSTOMERS, query.customer)
        return customers, likeness.clip(0, 1)

    def _blend(self, query: Query) -> Blend | None:
        """A blend is used only for the kind of question that it was taught."""
        if not query.in_visit and not len(query.history):
            return None
        return self.verdicts[Situation.of(query)].blend

    def _weigh(self, query: Query) -> tuple[Heard, Shortlist, Floats, Floats]:
        """The shortlist, its scores, and each source's part in them."""
        heard = self.signals.hear(query)
        found = shortlist(self.signals, query, heard)
        blend = self._blend(query)
        if blend is None or not len(found.products):
            parts = attribution.fixed_parts(found)
            parts[:, Signal.POPULAR] *= self.verdicts[Situation.of(query)].popularity
            total = parts.sum(axis=1)
            return heard, found, total / (10 + total), parts
        inputs = blend.scaling(found.features)
        first, second, log_odds = blend.network.forward(inputs)
        membership = attribution.sources_of_columns(
            found.features.shape[1], len(self.signals.facts.names)
        )
        membership = membership[blend.scaling.columns]
        # Personal evidence is measured from having none, popularity from the average product.
        origin = -blend.scaling.centre / blend.scaling.spread * (1 - membership[:, Signal.POPULAR])
        parts = (blend.network.slopes(first, second) * (inputs - origin)) @ membership
        if len(query.keywords):
            parts[:, Signal.KEYWORDS] = (
                KEYWORD_LOG_ODDS * found.features[:, len(Signal) + Signal.KEYWORDS]
            )
            log_odds += parts[:, Signal.KEYWORDS] - KEYWORD_LOG_ODDS
        return heard, found, chance(log_odds), floats(parts)
