"""Chooses which new products get a showing, by Thompson sampling of their click rates."""

import numpy as np
from scipy.special import betaincinv

from recommender.arrays import Floats, Ints, top

USUAL_RATE = 0.03
PRIOR_CLICKS = 2
UNRELATED = 0.1  # the appeal of a product unlike anything of the shopper's, where a twin has 1.1


def explore(impressions: Floats, clicks: Floats, likeness: Floats, count: int, seed: int) -> Ints:
    """The positions of the `count` products to show, best first. `likeness` is from 0 to 1.

    Each draws a click rate from its Beta posterior, which starts at these products' common rate.
    So an untried product gets its turn, and one that is shown and ignored fades away.
    """
    misses = np.maximum(impressions - clicks, 0)
    usual = (clicks.sum() + PRIOR_CLICKS) / (
        clicks.sum() + misses.sum() + PRIOR_CLICKS / USUAL_RATE
    )
    # By quantile, so that with the same seed a few more impressions seldom change the choice.
    quantiles = np.random.default_rng(seed).random(len(clicks))
    rates = betaincinv(
        clicks + PRIOR_CLICKS, misses + PRIOR_CLICKS * (1 - usual) / usual, quantiles
    )
    return top(rates * (UNRELATED + likeness), count)
