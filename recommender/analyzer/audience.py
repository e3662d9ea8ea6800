"""Who is likely to take a product soon."""

import numpy as np

from recommender.analyzer.signals import Signals
from recommender.arrays import Floats, Ints, floats

ACTIVITY_WEIGHT = 0.5


def likely_buyers(signals: Signals, products: Ints) -> Floats:
    """The linear engine read backward, plus a customer's pace × the products' share of sales."""
    wanted = np.zeros(signals.data.n_products, np.float32)
    wanted[products] = 1
    linear, popularity = signals.linear, signals.stats.popularity
    pointing = (linear.lasting @ wanted + linear.recent @ wanted) / 2
    share = popularity[products].sum() / (popularity.sum() or 1)
    rate = signals.ever @ (pointing + np.float32(ACTIVITY_WEIGHT * share))
    return floats(1 - np.exp(-rate))
