"""Ranking quality."""

import numpy as np

from recommender.arrays import Floats

TOP = 10
DISCOUNT = 1 / np.log2(np.arange(TOP) + 2)


def ideal_gain(gains: Floats) -> float:
    best = np.sort(gains)[::-1][:TOP]
    return float(best @ DISCOUNT[: len(best)])


def ndcg(found: Floats, ideal: float) -> float:
    """`found` holds the gain at each rank. A short list earns nothing for its empty places."""
    return float(found[:TOP] @ DISCOUNT[: len(found[:TOP])] / ideal)
