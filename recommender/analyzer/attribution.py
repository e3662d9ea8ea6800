"""Finds the reason for each recommendation: the evidence that added most to its score."""

import numpy as np

from recommender.analyzer.features import BY_CATEGORY, CATEGORY, N_SOURCES, Shortlist
from recommender.analyzer.signals import NAMES_PRODUCT, SPECS, Retrieval, Signal, Signals
from recommender.arrays import Floats, Ints, Mask, floats, ints
from recommender.kernels import kernel
from recommender.scores import ReasonType

# By source. The last entry is for a product that no source knows.
REASON_TYPES = np.array(
    [*(SPECS[each].reason_type for each in Signal), ReasonType.CATEGORY, ReasonType.NEW], np.int8
)
NAMING = np.array([*NAMES_PRODUCT, False, False])
NAMING_SIGNAL = ints(np.where(NAMING, np.arange(N_SOURCES + 1), -1))
# Popularity lifts every list, so it is the reason only where it far outweighs what is personal.
EMPHASIS = np.where(np.arange(N_SOURCES) == Signal.POPULAR, 0.25, 1)[:, None]
# A source stands for the sum of its kind. Within a kind, one that names a product goes first.
SAME_KIND = REASON_TYPES[:-1, None] == REASON_TYPES[:-1]
# Where a pair has passed the test of chance, that is the best name for all shared behaviour.
SAME_KIND[
    np.isin(REASON_TYPES[:-1], [ReasonType.ALSO_CHOSEN, ReasonType.NEXT]), Signal.TOGETHER
] = True
STANDING = floats(EMPHASIS * (SAME_KIND * (1 + NAMING[:-1] / 50) + np.eye(N_SOURCES) / 100))
_CHOSEN_FROM = floats([0, 0, 1, 0, 1])  # the category features that count liked or viewed products


def reasons(
    signals: Signals, retrieval: Retrieval, found: Shortlist, parts: Floats
) -> tuple[Ints, Ints]:
    """Each product's reason type and source item, from a signal that knows the product."""
    category = signals.resemblance.traits.category
    listed = category.take(found.products) < len(signals.data.catalogue.lattice.paths)
    chosen_from = (found.features[:, BY_CATEGORY] @ _CHOSEN_FROM > 0) & listed
    sources = _leading_sources(found.features, chosen_from, parts, STANDING)
    reason_type = REASON_TYPES.take(sources)
    if signals.sequence.reason_type != ReasonType.NEXT:  # the store's sessions are mostly orders
        reason_type[reason_type == int(ReasonType.NEXT)] = ReasonType.ALSO_CHOSEN
    source_item = retrieval.pool.contributors(found.rows, NAMING_SIGNAL.take(sources))
    if (by_category := sources == CATEGORY).any():
        chosen = np.concatenate([retrieval.liked[np.argsort(retrieval.liking)], retrieval.trail])
        strongest = np.full(len(signals.stats.category_share), -1, np.int32)
        strongest[category[chosen]] = chosen
        source_item[by_category] = strongest[category[found.products[by_category]]]
    return reason_type, source_item


@kernel
def _leading_sources(features: Floats, chosen_from: Mask, parts: Floats, standing: Floats) -> Ints:
    """For each product, the source that stands highest among those that know it, or -1."""
    leading = np.full(len(parts), -1, np.int32)
    knowing, heights = np.empty(N_SOURCES, np.uint32), np.empty(N_SOURCES, np.float32)
    for row in range(len(parts)):
        count, highest = 0, 0.0
        for source in range(N_SOURCES):
            knowing[count] = source
            count += chosen_from[row] if source == CATEGORY else features[row, source] > 0
        heights[:] = 0
        for at in range(count):
            part, gains = max(parts[row, knowing[at]], np.float32(1e-9)), standing[knowing[at]]
            for source in range(N_SOURCES):
                heights[source] += part * gains[source]
        for at in range(count):
            if heights[knowing[at]] > highest:
                leading[row], highest = knowing[at], heights[knowing[at]]
    return leading
