"""Scores a shortlist, and says how much each source of evidence added."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.analyzer.features import N_SOURCES, NAMES, SOURCES
from recommender.analyzer.launches import promote
from recommender.analyzer.prior import INTERCEPTS, prior_weights
from recommender.analyzer.ranker import Network, Scaling
from recommender.analyzer.signals import Signal
from recommender.arrays import Floats, Mask, floats
from recommender.evaluation.cases import Situation
from recommender.optimiser import sigmoid

KEYWORD_LOG_ODDS = 3
KEYWORD_MATCH = NAMES.index("relative KEYWORDS")
UNSOLD = NAMES.index("unsold")
MEMBERSHIP = floats(SOURCES[:, None] == range(N_SOURCES))  # features × sources


def pooled(change: Floats, unsold: Mask) -> Floats:
    """Gives each list's unsold products their mean change, so that the weights alone order them.

    A store has launched so few products that a network learns them by heart.
    """
    if not unsold.any():
        return change
    count = unsold.sum(axis=-1, keepdims=True, dtype=np.float32).clip(1)
    return np.where(unsold, (change * unsold).sum(axis=-1, keepdims=True) / count, change)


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

    def apply(self, features: Floats, log_odds: Floats, parts: Floats, explained: int) -> None:
        """Adds to all the log-odds, and to the parts of the `explained` best products."""
        inputs = self.scaling(features)
        first, second, change = self.network.forward(inputs)
        unsold = features[:, UNSOLD] > 0
        log_odds += pooled(change, unsold)
        rows = log_odds.argsort()[-explained:]
        rows = rows[~unsold[rows]]
        effects = self.network.input_gradients(first.take(rows, 0), second.take(rows, 0))
        effects *= inputs.take(rows, 0) - self.origin
        parts[rows] += effects @ self.membership


@dataclass(frozen=True)
class Blend:
    """log-odds = intercept + features · weights + the correction."""

    weights: Floats
    intercept: float
    correction: Correction | None = None

    @cached_property
    def _by_source(self) -> Floats:
        return floats(self.weights[:, None] * MEMBERSHIP)

    def weigh(self, features: Floats, searching: bool, explained: int) -> tuple[Floats, Floats]:
        """The probabilities, and products × sources: each one's part in the log-odds.

        Below the `explained` best products, the parts are those of the linear blend alone.
        """
        log_odds = features @ self.weights + np.float32(self.intercept)
        parts = features @ self._by_source
        if self.correction:
            self.correction.apply(features, log_odds, parts, explained)
        if searching:  # the past holds no searches to learn from
            parts[:, Signal.KEYWORDS] = KEYWORD_LOG_ODDS * features[:, KEYWORD_MATCH]
            log_odds += parts[:, Signal.KEYWORDS] - KEYWORD_LOG_ODDS
        promote(features[:, Signal.LAUNCH], log_odds, parts[:, Signal.LAUNCH])
        return sigmoid(log_odds), parts


PRIORS = {each: Blend(prior_weights(each), INTERCEPTS[each]) for each in Situation}
