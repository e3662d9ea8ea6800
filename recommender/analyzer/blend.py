"""Scores a shortlist, and says how much each source of evidence added."""

from dataclasses import dataclass

import numpy as np

from recommender.analyzer.features import N_SOURCES, NAMES, SOURCES
from recommender.analyzer.launches import promote
from recommender.analyzer.prior import INTERCEPTS, prior_weights
from recommender.analyzer.ranker import Network, Scaling
from recommender.analyzer.signals import Signal
from recommender.arrays import Floats, floats
from recommender.evaluation.cases import Situation
from recommender.optimiser import sigmoid

KEYWORD_LOG_ODDS = 3
KEYWORD_MATCH = NAMES.index("relative KEYWORDS")
MEMBERSHIP = floats(SOURCES[:, None] == range(N_SOURCES))  # features × sources


@dataclass(frozen=True)
class Correction:
    """What a network adds to the linear blend, in a store with enough cases to train one."""

    scaling: Scaling
    network: Network
    membership: Floats  # inputs × sources
    origin: Floats  # the inputs from which a part is measured

    @classmethod
    def of(cls, scaling: Scaling, network: Network) -> "Correction":
        """Personal evidence is measured from having none, popularity from the average product."""
        popular = SOURCES[scaling.columns] == Signal.POPULAR
        origin = floats(np.where(popular, 0, -scaling.centre / scaling.spread))
        return cls(scaling, network, MEMBERSHIP[scaling.columns], origin)

    def weigh(self, features: Floats) -> tuple[Floats, Floats]:
        inputs = self.scaling(features)
        first, second, log_odds = self.network.forward(inputs)
        inputs -= self.origin
        inputs *= self.network.input_gradients(first, second)
        return log_odds, inputs @ self.membership


@dataclass(frozen=True)
class Blend:
    """log-odds = intercept + features · weights + the correction."""

    weights: Floats
    intercept: float
    correction: Correction | None = None

    def weigh(self, features: Floats, searching: bool) -> tuple[Floats, Floats]:
        """The probabilities, and products × sources: each one's part in the log-odds."""
        log_odds = features @ self.weights + np.float32(self.intercept)
        parts = features @ (self.weights[:, None] * MEMBERSHIP)
        if self.correction:
            change, its_parts = self.correction.weigh(features)
            log_odds += change
            parts += its_parts
        if searching:  # the past holds no searches to learn from
            parts[:, Signal.KEYWORDS] = KEYWORD_LOG_ODDS * features[:, KEYWORD_MATCH]
            log_odds += parts[:, Signal.KEYWORDS] - KEYWORD_LOG_ODDS
        promote(features[:, Signal.LAUNCH], log_odds, parts[:, Signal.LAUNCH])
        return sigmoid(log_odds), parts


PRIORS = {each: Blend(prior_weights(each), INTERCEPTS[each]) for each in Situation}
