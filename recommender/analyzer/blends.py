"""The two blends. Each scores a shortlist, and says how much each source of evidence added."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.analyzer.features import N_SIGNALS, N_SOURCES, RELATIVE, Shortlist, column_sources
from recommender.analyzer.ranker import Network, Scaling
from recommender.analyzer.signals import FIXED_WEIGHTS, Signal
from recommender.arrays import Floats, floats
from recommender.optimiser import sigmoid

KEYWORD_LOG_ODDS = 3


@dataclass(frozen=True)
class LearnedBlend:
    scaling: Scaling
    network: Network
    membership: Floats  # inputs × sources: 1 where the input belongs to the source
    origin: Floats  # the inputs from which a part is measured

    @classmethod
    def of(cls, scaling: Scaling, network: Network, n_features: int) -> Self:
        """Personal evidence is measured from having none, popularity from the average product."""
        sources = column_sources(n_features)[scaling.columns]
        origin = np.where(sources == Signal.POPULAR, 0, -scaling.centre / scaling.spread)
        return cls(scaling, network, floats(sources[:, None] == range(N_SOURCES)), floats(origin))

    def weigh(self, found: Shortlist, searching: bool) -> tuple[Floats, Floats]:
        """The chances, and products × sources: each one's part in the log-odds."""
        inputs = self.scaling(found.features)
        first, second, log_odds = self.network.forward(inputs)
        inputs -= self.origin
        inputs *= self.network.input_gradients(first, second)
        parts = inputs @ self.membership
        if searching:  # the past holds no searches to learn from
            match = found.features[:, RELATIVE][:, Signal.KEYWORDS]
            parts[:, Signal.KEYWORDS] = KEYWORD_LOG_ODDS * match
            log_odds += KEYWORD_LOG_ODDS * (match - 1)
        return sigmoid(log_odds), parts


def weigh_fixed(found: Shortlist, popularity: float) -> tuple[Floats, Floats]:
    parts = np.zeros((len(found.products), N_SOURCES), np.float32)
    parts[:, :N_SIGNALS] = found.features[:, RELATIVE] * FIXED_WEIGHTS
    parts[:, Signal.POPULAR] *= popularity
    total = parts.sum(axis=1)
    return total / (10 + total), parts
