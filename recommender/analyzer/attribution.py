"""Which evidence really ranked each product."""

import numpy as np

from recommender.analyzer.features import BY_CATEGORY, CATEGORY, N_SIGNALS, N_SOURCES, Shortlist
from recommender.analyzer.signals import MEANINGS, Signal
from recommender.analyzer.tally import Tally
from recommender.arrays import Floats, Ints, floats
from recommender.scores import Basis

# By source. The last entry is for a product that no source knows.
BASES = np.array([*(MEANINGS[each].basis for each in Signal), Basis.CATEGORY, Basis.NEW], np.int8)
NAMES_PRODUCT = np.array([*(MEANINGS[each].names_product for each in Signal), False, False])
# Popularity lifts every list, so it is the reason only where it far outweighs what is personal.
EMPHASIS = np.where(np.arange(N_SOURCES) == Signal.POPULAR, 0.25, 1)[:, None]
# A source stands for the sum of its kind, and its own part breaks the tie.
STANDING = floats(EMPHASIS * ((BASES[:-1, None] == BASES[:-1]) + np.eye(N_SOURCES) / 100))


def grounds(found: Shortlist, parts: Floats, tally: Tally, session_basis: int) -> tuple[Ints, Ints]:
    """Each product's basis and cause. A source that knows nothing of it is never its reason."""
    knows = np.empty(parts.shape, np.float32)
    knows[:, :N_SIGNALS] = found.features[:, :N_SIGNALS] > 0
    knows[:, CATEGORY] = found.features[:, BY_CATEGORY] @ _CHOSEN_FROM > 0
    standing = (np.maximum(parts, 1e-9) * knows) @ STANDING * knows
    sources = standing.argmax(axis=1)
    givers = tally.givers(found.rows, np.minimum(sources, N_SIGNALS - 1))
    sources[standing[np.arange(len(sources)), sources] == 0] = -1
    basis = BASES[sources]
    basis[basis == int(Basis.NEXT)] = session_basis
    return basis, np.where(NAMES_PRODUCT[sources], givers, -1)


_CHOSEN_FROM = floats([0, 0, 1, 0, 1])  # the category features that count liked or viewed products
