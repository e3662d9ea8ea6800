"""Builds training sets: the features of past requests, and what was then chosen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.analyzer.features import COLUMNS, shortlist, shortlist_size
from recommender.analyzer.signals import Signals
from recommender.arrays import Floats, Ints, Mask, floats, positions, top
from recommender.evaluation.cases import Case
from recommender.evaluation.metrics import DISCOUNT, TOP, ideal_gain


@dataclass(frozen=True)
class TrainingSet:
    """Past requests, each with its shortlist padded to one length."""

    features: Floats  # requests × products × features
    gains: Floats  # requests × products; 0 where the product was not chosen
    listed: Mask  # false for padding
    ideal: Floats  # per request: the discounted gain of a perfect list

    @classmethod
    def replay(cls, signals: Signals, cases: list[Case], unlaunched: Mask | None = None) -> Self:
        """Leaves out the cases whose shortlist holds nothing chosen, since they teach nothing."""
        size = shortlist_size(cases[0].query)
        shape, count = (len(cases), size), 0
        features, gains = np.zeros((*shape, len(COLUMNS)), np.float32), np.zeros(shape, np.float32)
        listed, ideal = np.zeros(shape, bool), np.zeros(len(cases), np.float32)
        for case in cases:
            found = shortlist(signals, case.query, signals.retrieve(case.query))
            rows = top(found.promise, size)
            rows = rows if unlaunched is None else rows[~unlaunched[found.products[rows]]]
            chosen = np.append(case.gains, 0)[positions(case.wanted, found.products[rows])]
            if chosen.any():
                cells = count, slice(len(chosen))
                features[cells], gains[cells], listed[cells] = found.features[rows], chosen, True
                ideal[count] = ideal_gain(case.gains)
                count += 1
        return cls(features, gains, listed, ideal)[:count]

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.ideal)

    def __getitem__(self, requests: Ints | slice) -> Self:
        return type(self)(*(part[requests] for part in vars(self).values()))

    @property
    def weights(self) -> Floats:
        """A request counts about as much as it can move NDCG, however much was chosen in it."""
        return floats(1 / np.maximum(self.ideal, self.gains.sum(axis=1) / 2))

    def softmax(self, scores: Floats) -> Floats:
        scores = np.where(self.listed, scores, -np.inf)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return floats(odds / odds.sum(axis=1, keepdims=True))

    def loss(self, scores: Floats) -> float:
        """The weighted cross-entropy of what was chosen, summed over the requests."""
        surprise = -np.log(self.softmax(scores) + 1e-20)
        return float(self.weights @ (self.gains * surprise).sum(axis=1))

    def ndcg(self, scores: Floats) -> float:
        """NDCG summed over the requests, with each shortlist ranked by these scores."""
        best = np.argsort(-np.where(self.listed, scores, -np.inf), axis=1)[:, :TOP]
        return float((np.take_along_axis(self.gains, best, 1) @ DISCOUNT / self.ideal).sum())
