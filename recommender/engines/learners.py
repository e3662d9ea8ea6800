"""The learners of chapter §3.1 and §6.3, as plain arrays.

A content profile is learned during the request, where scikit-learn would cost more to import and
to call than these take to fit. Each learns several targets at once: `examples` is n × features,
and `targets` is n × targets, from 0 to 1.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, floats
from recommender.optimiser import Adam, sigmoid


@dataclass(frozen=True)
class Ridge:
    """p = Σ wⱼ fⱼ + b, by least squares with a ridge."""

    weights: Floats
    bias: Floats

    @classmethod
    def fit(cls, examples: Floats, targets: Floats, ridge: float) -> Self:
        centre = examples.mean(axis=0)
        centred = (examples - centre).astype(np.float64)
        gram = centred.T @ centred + ridge * np.eye(len(centre))
        weights = np.linalg.solve(gram, centred.T @ targets)
        return cls(floats(weights), floats(targets.mean(axis=0) - centre @ weights))

    def predict(self, examples: Floats) -> Floats:
        return floats(examples @ self.weights + self.bias)


@dataclass(frozen=True)
class NaiveBayes:
    """Multinomial, with Laplace's smoothing. A target of 0.75 is three quarters of a like."""

    odds: Ridge

    @classmethod
    def fit(cls, examples: Floats, targets: Floats) -> Self:
        liked, other = (examples.T @ share + 1 for share in (targets, 1 - targets))
        weights = np.log(liked / liked.sum(axis=0)) - np.log(other / other.sum(axis=0))
        prior = targets.mean(axis=0).clip(1e-3, 1 - 1e-3)
        return cls(Ridge(floats(weights), floats(np.log(prior / (1 - prior)))))

    def predict(self, examples: Floats) -> Floats:
        return sigmoid(self.odds.predict(examples))


@dataclass(frozen=True)
class Node:
    """One node of a tree, with what hangs below it."""

    test: str  # blank in a leaf
    value: float
    examples: int
    taken: bool  # on the path of the case being explained
    branches: list["Node"]  # no, then yes


@dataclass(frozen=True)
class Trees:
    """One CART tree a target, split on whether a feature is present.

    Arrays are targets × nodes. Node i leads to 2i + 1 for no and 2i + 2 for yes.
    """

    tests: Ints  # -1 in a leaf
    values: Floats
    sizes: Ints

    @classmethod
    def fit(
        cls, examples: Floats, targets: Floats, depth: int, leaf: int, damping: float = 0
    ) -> Self:
        """Each split lowers the squared error most, which for 0 and 1 is the Gini criterion.

        A node's step from its parent shrinks by n / (n + damping), with n its own examples.
        """
        present, shape = floats(examples > 0), (targets.shape[1], 2 ** (depth + 1) - 1)
        tests, sizes = np.full(shape, -1, np.int32), np.zeros(shape, np.int32)
        means, values = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        at = np.zeros(targets.shape, np.int8)
        for node in range(shape[1]):
            inside, parent = floats(at == node), (node - 1) // 2
            size = sizes[:, node] = inside.sum(axis=0)
            means[:, node] = (inside * targets).sum(axis=0) / size.clip(1)
            step = (means[:, node] - means[:, parent]) * size / (size + damping).clip(1)
            values[:, node] = values[:, parent] + step if node else means[:, node]
            if node < shape[1] // 2 and present.size:
                test = tests[:, node] = _best_tests(present, inside, targets - means[:, node], leaf)
                moving = (at == node) & (test >= 0)
                at[moving] = 2 * node + 1 + present[:, test][moving]
        return cls(tests, values, sizes)

    def predict(self, examples: Floats) -> Floats:
        trees, rows = np.arange(len(self.tests)), np.arange(len(examples))[:, None]
        at = np.zeros((len(examples), len(trees)), np.int32)
        while ((tests := self.tests[trees, at]) >= 0).any():
            at = np.where(tests >= 0, 2 * at + 1 + (examples[rows, tests] > 0), at)
        return floats(self.values[trees, at])

    def outline(self, tree: int, names: list[str], case: Floats) -> Node:
        def below(node: int, taken: bool) -> Node:
            test = self.tests[tree, node]
            branches = [
                below(2 * node + 1 + yes, taken and bool(case[test] > 0) == yes)
                for yes in ((False, True) if test >= 0 else ())
            ]
            value, size = float(self.values[tree, node]), int(self.sizes[tree, node])
            return Node(names[test] if branches else "", value, size, taken, branches)

        return below(0, True)


@dataclass(frozen=True)
class TreeEvidence:
    title: str
    measure: str  # what a node's value is
    unit: str  # what its examples are
    root: Node


def _best_tests(present: Floats, inside: Floats, errors: Floats, leaf: int) -> Ints:
    yes, total = present.T @ inside, present.T @ (inside * errors)
    no = inside.sum(axis=0) - yes
    gains = total**2 * (1 / yes.clip(1) + 1 / no.clip(1)) * (np.minimum(yes, no) >= leaf)
    return np.where(gains.max(axis=0) > 1e-6, gains.argmax(axis=0), -1)


@dataclass(frozen=True)
class Network:
    """One hidden layer, trained by backpropagation on the cross-entropy, with Adam's steps."""

    hidden: Ridge
    output: Ridge

    BATCH = 256
    RATE = 0.03

    @classmethod
    def fit(
        cls, examples: Floats, targets: Floats, units: int, steps: int, decay: float, seed: int
    ) -> Self:
        rng = np.random.default_rng(seed)
        prior = targets.mean(axis=0).clip(1e-3, 1 - 1e-3)
        first = floats(rng.normal(0, 0.3, (examples.shape[1], units))), floats(np.zeros(units))
        second = floats(np.zeros((units, len(prior)))), floats(np.log(prior / (1 - prior)))
        network = cls(Ridge(*first), Ridge(*second))
        adam = Adam([*first, *second])
        for step in range(1, steps + 1):
            rows = rng.permutation(len(examples))[: cls.BATCH]
            gradients = network.gradients(examples[rows], targets[rows], decay / len(examples))
            adam.step(gradients, cls.RATE * (1 - step / (steps + 1)))
        return network

    def gradients(self, examples: Floats, targets: Floats, decay: float) -> list[Floats]:
        """The gradient of the mean loss + decay × Σ weight² / 2, for each layer's two parts."""
        hidden = np.tanh(self.hidden.predict(examples))
        errors = (sigmoid(self.output.predict(hidden)) - targets) / len(examples)
        back = errors @ self.output.weights.T * (1 - hidden**2)
        return [
            examples.T @ back + decay * self.hidden.weights,
            back.sum(axis=0),
            hidden.T @ errors + decay * self.output.weights,
            errors.sum(axis=0),
        ]

    def predict(self, examples: Floats) -> Floats:
        return sigmoid(self.output.predict(np.tanh(self.hidden.predict(examples))))


Learner = Ridge | NaiveBayes | Trees | Network


def contributions(learner: Learner, case: Floats) -> tuple[Ints, Floats]:
    """The case's features, and how far each target falls without each: features × targets."""
    held = np.flatnonzero(case)
    cases = np.tile(case, (len(held) + 1, 1))
    cases[np.arange(len(held)), held] = 0
    predicted = learner.predict(cases)
    return held, predicted[-1] - predicted[:-1]
