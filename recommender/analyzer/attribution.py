"""Which evidence really ranked each product."""

from functools import cache

import numpy as np

from recommender.analyzer.features import CATEGORY_FEATURES, SHOPPER_FEATURES, Shortlist
from recommender.analyzer.signals import FIXED_WEIGHTS, MEANINGS, Signal
from recommender.arrays import Floats, Ints, floats
from recommender.scores import Basis

N_SIGNALS = len(Signal)
CATEGORY = N_SIGNALS  # one more source of evidence, after the signals
BASES = np.array([*(MEANINGS[signal].basis for signal in Signal), Basis.CATEGORY], np.int8)
SAME_BASIS = floats(BASES[:, None] == BASES) + np.eye(len(BASES), dtype=np.float32) / 100
# Popularity lifts every list, so it is the reason only where it far outweighs what is personal.
EMPHASIS = floats([0.25 if source == Signal.POPULAR else 1 for source in range(len(BASES))])


@cache
def sources_of_columns(n_columns: int, n_facts: int) -> Floats:
    """Features × sources: 1 where the feature belongs to the source."""
    sources = [*Signal, *Signal, *[Signal.POPULAR] * n_facts, *[CATEGORY] * CATEGORY_FEATURES]
    sources += [-1] * SHOPPER_FEATURES
    sources += [Signal.AGAIN] * (n_columns - len(sources))
    return floats(np.array(sources)[:, None] == np.arange(len(BASES)))


def fixed_parts(found: Shortlist) -> Floats:
    """Products × sources: each one's term in the fixed blend."""
    parts = np.zeros((len(found.products), len(BASES)), np.float32)
    parts[:, :N_SIGNALS] = found.features[:, N_SIGNALS : 2 * N_SIGNALS] * FIXED_WEIGHTS
    return parts


def leading_sources(found: Shortlist, parts: Floats, n_facts: int) -> Ints:
    """For each product, the largest part within the kind of evidence that gave most, or -1.

    A source that knows nothing of a product is never its reason.
    """
    present = np.empty(parts.shape, bool)
    present[:, :N_SIGNALS] = found.features[:, :N_SIGNALS] > 0
    first = 2 * N_SIGNALS + n_facts
    present[:, CATEGORY] = found.features[:, first + 2] + found.features[:, first + 4] > 0
    standing = ((np.maximum(parts, 0) * present * EMPHASIS) @ SAME_BASIS + 1e-9) * present
    leading = standing.argmax(axis=1)
    return np.where(standing[np.arange(len(leading)), leading] > 0, leading, -1)
