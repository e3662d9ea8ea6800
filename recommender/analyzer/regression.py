"""Fits the linear blend: a softmax regression within each request, with a Gaussian prior."""

from dataclasses import replace

import numpy as np

from recommender.analyzer.features import NAMES
from recommender.analyzer.training_set import TrainingSet
from recommender.arrays import Floats, floats

NAMED = np.flatnonzero([bool(name) for name in NAMES])
PRIOR_PRECISION = 30.0
MAX_REQUESTS = 1_500
MAX_STEPS = 8
CONVERGED = 0.5  # in log likelihood


def fit_weights(parts: list[TrainingSet], prior: Floats, precision: float = 0) -> Floats:
    """The most probable weights, by Newton's method. The fewer the cases, the nearer the prior.

    The prior is equally sure of each feature's effect over its usual range in a shortlist.
    """
    step = 1 + sum(map(len, parts)) // MAX_REQUESTS
    cases = TrainingSet.joined(
        [replace(part[::step], features=part.features[::step][:, :, NAMED]) for part in parts]
    )
    ranges = np.ptp(np.where(cases.listed[:, :, None], cases.features, cases.features[:, :1]), 1)
    varying = np.flatnonzero(ranges.any(axis=0))
    usual = ranges.sum(axis=0)[varying] / np.count_nonzero(ranges, axis=0)[varying]
    start, inputs = cases.features @ prior[NAMED], cases.features[:, :, varying] / floats(usual)
    weights = prior.copy()
    weights[NAMED[varying]] += _newton(cases, inputs, start, precision or PRIOR_PRECISION) / usual
    return weights


def _newton(cases: TrainingSet, inputs: Floats, start: Floats, precision: float) -> Floats:
    """The change of weights that minimises the loss + precision × |change|² / 2."""
    rows = inputs.reshape(start.size, -1)

    def scores(change: Floats) -> Floats:
        return floats(start + (rows @ floats(change)).reshape(start.shape))

    def objective(change: Floats) -> float:
        return cases.loss(scores(change)) + precision * float(change @ change) / 2

    change, mass = np.zeros(rows.shape[1]), (cases.weights * cases.gains.sum(axis=1))[:, None]
    best = objective(change)
    for _ in range(MAX_STEPS):
        shares = cases.softmax(scores(change))
        errors = shares * mass - cases.gains * cases.weights[:, None]
        centred = inputs - shares[:, None, :] @ inputs
        centred *= np.sqrt(shares * mass)[:, :, None]
        centred = centred.reshape(rows.shape)
        hessian = centred.T @ centred + precision * np.eye(len(change))
        step = np.linalg.solve(hessian, errors.ravel() @ rows + precision * change)
        while (reached := objective(change - step)) > best + CONVERGED:
            step /= 2
        change, gain, best = change - step, best - reached, reached
        if gain < CONVERGED:
            break
    return change
