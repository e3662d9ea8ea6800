"""Builds training sets: the features of past requests, and what was then chosen."""

import numpy as np

from recommender.analyzer.features import SHORTLIST, shortlist
from recommender.analyzer.ranker import TrainingSet
from recommender.analyzer.signals import Signals
from recommender.arrays import Floats, floats, positions
from recommender.evaluation.cases import Case
from recommender.evaluation.metrics import DISCOUNT, TOP, ideal_gain


def replay(signals: Signals, cases: list[Case]) -> TrainingSet:
    shape = len(cases), SHORTLIST
    gains, fixed, listed = (
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
        np.zeros(shape, bool),
    )
    features = np.zeros((*shape, 0), np.float32)
    for at, case in enumerate(cases):
        found = shortlist(signals, case.query, signals.retrieve(case.query))
        if not at:
            features = np.zeros((*shape, found.features.shape[1]), np.float32)
        rows = np.argsort(-found.fixed)[:SHORTLIST]
        cells = at, slice(len(rows))
        features[cells], fixed[cells], listed[cells] = found.features[rows], found.fixed[rows], True
        gains[cells] = np.append(case.gains, 0)[positions(case.wanted, found.products[rows])]
    return TrainingSet(
        features, gains, listed, floats([ideal_gain(case.gains) for case in cases]), fixed
    )


def joined(parts: list[TrainingSet]) -> TrainingSet:
    return TrainingSet(
        *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
    )


def quality(training: TrainingSet, scores: Floats) -> Floats:
    """Each request's NDCG when its shortlist is ranked by these scores."""
    best = np.argsort(-np.where(training.listed, scores, -np.inf), axis=1)[:, :TOP]
    return floats(np.take_along_axis(training.gains, best, 1) @ DISCOUNT / training.ideal)
