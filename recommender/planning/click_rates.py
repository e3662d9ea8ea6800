"""Learns each creative's click rate in each cell."""

import numpy as np

from recommender.arrays import Floats

USUAL_RATE = 0.02
PRIOR_CLICKS = 2


def hopeful_rates(exposures: Floats, clicks: Floats) -> Floats:
    """Cells × creatives: the estimated rate plus one standard error, so the untried get a turn.

    A pair starts from the creative's own rate, scaled by the cell's, with the weight of two clicks.
    """
    overall = _shrunk(clicks.sum(), exposures.sum(), np.array(USUAL_RATE))
    by_creative = _shrunk(clicks.sum(axis=0), exposures.sum(axis=0), overall)
    by_cell = _shrunk(clicks.sum(axis=1), exposures.sum(axis=1), overall)
    rates = _shrunk(clicks, exposures, np.outer(by_cell, by_creative) / overall)
    return np.asarray(np.minimum(rates * (1 + 1 / np.sqrt(clicks + PRIOR_CLICKS)), 1))


def _shrunk(clicks: Floats, exposures: Floats, prior: Floats) -> Floats:
    return np.asarray((clicks + PRIOR_CLICKS) / (exposures + PRIOR_CLICKS / prior))
