"""Which evidence really ranked each product."""

import numpy as np

from recommender.analyzer.features import BY_CATEGORY, CATEGORY, N_SIGNALS, N_SOURCES, Shortlist
from recommender.analyzer.signals import MEANINGS, Heard, Signal, Signals
from recommender.arrays import Floats, Ints, floats
from recommender.scores import Basis

# By source. The last entry is for a product that no source knows.
BASES = np.array([*(MEANINGS[each].basis for each in Signal), Basis.CATEGORY, Basis.NEW], np.int8)
NAMES_PRODUCT = np.array([*(MEANINGS[each].names_product for each in Signal), False, False])
# Popularity lifts every list, so it is the reason only where it far outweighs what is personal.
EMPHASIS = np.where(np.arange(N_SOURCES) == Signal.POPULAR, 0.25, 1)[:, None]
# A source stands for the sum of its kind. Within a kind, one that names a product goes first.
SAME_KIND = BASES[:-1, None] == BASES[:-1]
STANDING = floats(EMPHASIS * (SAME_KIND * (1 + NAMES_PRODUCT[:-1] / 50) + np.eye(N_SOURCES) / 100))


def grounds(signals: Signals, heard: Heard, found: Shortlist, parts: Floats) -> tuple[Ints, Ints]:
    """Each product's basis and cause. A source that knows nothing of it is never its reason."""
    knows = np.empty(parts.shape, np.float32)
    knows[:, :N_SIGNALS] = found.features[:, :N_SIGNALS] > 0
    knows[:, CATEGORY] = found.features[:, BY_CATEGORY] @ _CHOSEN_FROM > 0
    knows[:, CATEGORY] *= signals.facts.category[found.products] < len(
        signals.data.catalogue.lattice.paths
    )
    standing = (np.maximum(parts, 1e-9) * knows) @ STANDING * knows
    sources = standing.argmax(axis=1)
    givers = heard.tally.givers(found.rows, np.minimum(sources, N_SIGNALS - 1))
    sources[standing[np.arange(len(sources)), sources] == 0] = -1
    basis = BASES[sources]
    basis[basis == int(Basis.NEXT)] = signals.sequence.basis
    because = np.where(NAMES_PRODUCT[sources], givers, -1)
    if (by_category := sources == CATEGORY).any():
        category = signals.facts.category
        chosen = np.concatenate([heard.liked[np.argsort(heard.liking)], heard.trail])
        strongest = np.full(len(signals.facts.category_share), -1, np.int32)
        strongest[category[chosen]] = chosen
        because[by_category] = strongest[category[found.products[by_category]]]
    return basis, because


_CHOSEN_FROM = floats([0, 0, 1, 0, 1])  # the category features that count liked or viewed products
