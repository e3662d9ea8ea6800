"""What `auto` believes of a store before it has seen any of its past. It leans on text.

The weights are rounded from one regression over small samples of several public shops, at earlier
dates than those on which accuracy is reported. "Rival" and the traits' weight are set by hand.
"""

from recommender.analyzer.features import NAMES
from recommender.arrays import Floats, floats
from recommender.evaluation.cases import Situation

SITUATIONS = Situation.BASKET, Situation.VISIT, Situation.DISCOVER, Situation.REORDER
INTERCEPTS = dict(zip(SITUATIONS, (-6.0, -7.5, -5.5, -4.5), strict=True))
WEIGHTS = {
    # Text, and other traits of the products
    "words like visit": (1.1, 1.8, 0, 0),
    "letters like visit": (0.9, 0.6, 0, 0),
    "letters like last": (0.2, 0.9, 0, 0),
    "root TEXT_FROM_VISIT": (0.4, 0.3, 0, 0),
    "words like history": (0.5, 0.4, 1.4, 1.2),
    "letters like history": (1, 0.8, 0.4, 0.4),
    "relative TEXT": (0.2, 0.1, 1.1, 0.4),
    "near code": (2, 3, 1.4, 1.6),
    "price gap": (-0.2, -0.4, -0.2, -0.3),
    "same price": (0.7, 0.9, 0.6, 0.2),
    "same category": (0.2, 0.2, 0, 0),
    "rival": (-6, 0, 0, 0),
    # What other shoppers did
    "letters like companions": (1, 1, 0, 0),
    "root TOGETHER": (2.5, 0, 0, 0),
    "root ORDERS": (1.5, 0, 0, 0),
    "root SESSIONS": (0, 2, 0, 0),
    "root AFTER": (0, 1.5, 0, 0),
    "root AFTER_LAST": (0, 1.3, 0, 0),
    "root BEFORE": (0, 1.7, 0, 0),
    "root TWO_STEPS": (0, 1, 0, 0),
    "browsed near visit": (0, 0.7, 0, 0),
    "browsed near last": (0, 0.7, 0, 0),
    "root LASTING": (0.2, 0.1, 1.2, 0),
    "relative LASTING": (0, 0, 0, 0.5),
    "relative RECENT_FROM_LATEST": (0, 0, 0.8, 0.2),
    "relative PEERS_LATELY": (0, 0, 0.1, 0.2),
    "relative PEERS_EVER": (0, 0, 0.8, 0.1),
    "relative TRAITS": (0.2, 0.2, 1, 0.3),
    # The shopper's own products
    "root AGAIN": (1, 0.5, 0, 1.2),
    "relative AGAIN": (0.3, 0, 0, 0.5),
    "relative SEEN": (0.3, 0.3, 0.5, 0.3),
    "viewed": (0, 1.6, 0, 0),
    "viewed last": (0, 0.4, 0, 0),
    "viewed before last": (0, 0.4, 0, 0),
    "return rate": (0, 1.6, 0, 0),
    # Popularity
    "sales": (0.35, 0.25, 0, 0),
    "recent sales": (0.4, 0.4, 0.45, 0.3),
    "latest sales": (0.15, 0.05, 0.15, 0),
    "unsold": (-0.1, 0, -0.5, -1),
    "siblings' sales": (0.6, 0.6, 0.45, 0.4),  # stand in for its own, while it has none
    "neighbours' sales": (-0.2, -0.4, 0, -0.2),
}


def prior_weights(situation: Situation) -> Floats:
    """A weight for every feature."""
    weights = floats([0] * len(NAMES))
    for name, row in WEIGHTS.items():
        weights[NAMES.index(name)] = row[SITUATIONS.index(situation)]
    return weights
