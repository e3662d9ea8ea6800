"""A small neural network, trained to correct the linear blend's log-odds.

It is a few products of plain arrays, so a request pays microseconds and nothing is pickled.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from recommender.analyzer.training_set import TrainingSet
from recommender.arrays import Floats, Ints, floats
from recommender.kernels import kernel
from recommender.optimiser import Adam, sigmoid

HIDDEN = 48, 24
BATCH = 24
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05
CALIBRATION = 0.2
LIMIT = 5


@dataclass(frozen=True)
class Scaling:
    """asinh makes a count and a share alike: linear near 0, and logarithmic beyond its unit."""

    columns: Ints  # those that vary
    unit: Floats
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, sample: Floats) -> Self:
        columns = np.flatnonzero(np.ptp(sample, axis=0) > 0)
        sample = sample[:, columns]
        unit = floats([np.quantile(np.abs(column[column != 0]), 0.3) for column in sample.T])
        unit = np.maximum(unit, 1e-4 * np.abs(sample).max(axis=0))
        bent = np.arcsinh(sample / unit)
        return cls(columns, unit, bent.mean(axis=0), bent.std(axis=0) + np.float32(0.05))

    def __call__(self, features: Floats) -> Floats:
        inputs = _in_units(features.reshape(-1, features.shape[-1]), self.columns, self.unit)
        _standardise(np.arcsinh(inputs, out=inputs), self.centre, self.spread)
        return inputs.reshape(*features.shape[:-1], len(self.columns))


@dataclass(frozen=True)
class Network:
    """Two hidden layers beside a direct, linear path. It gives a change in log-odds."""

    weights: list[Floats]  # first, second, output, direct
    biases: list[Floats]  # first, second, output

    @classmethod
    def untrained(cls, n_inputs: int, rng: np.random.Generator) -> Self:
        shapes = pairwise([n_inputs, *HIDDEN])
        layers = [floats(rng.normal(0, rows**-0.5, (rows, cols))) for rows, cols in shapes]
        outputs = [floats(rng.normal(0, 0.05, HIDDEN[-1])), np.zeros(n_inputs, np.float32)]
        return cls(
            layers + outputs, [*(np.zeros(size, np.float32) for size in HIDDEN), floats([0])]
        )

    @classmethod
    def averaging(cls, members: list[Self]) -> Self:
        """One wider network, whose output is the mean of theirs."""
        first, second, output, direct = zip(*(each.weights for each in members), strict=True)
        *hidden, last = zip(*(each.biases for each in members), strict=True)
        weights = np.hstack(first), block_diag(*second), np.hstack(output) / len(members)
        return cls(
            [*weights, np.mean(direct, axis=0)], [*map(np.hstack, hidden), np.mean(last, axis=0)]
        )

    def forward(self, inputs: Floats) -> tuple[Floats, Floats, Floats]:
        """Both hidden layers, and the output."""
        first = _rectified(inputs @ self.weights[0], self.biases[0])
        second = _rectified(first @ self.weights[1], self.biases[1])
        return first, second, second @ self.weights[2] + inputs @ self.weights[3] + self.biases[2]

    def input_gradients(self, first: Floats, second: Floats) -> Floats:
        """How each input moves each row's output."""
        to_first, _ = self._back(np.ones(len(first), np.float32), first, second)
        gradients: Floats = to_first @ self.weights[0].T
        gradients += self.weights[3]
        return gradients

    def gradient(self, batch: TrainingSet, offsets: Floats) -> list[Floats]:
        """The gradient of a softmax loss in each request, plus some log loss for calibration."""
        rows = batch.features.reshape(-1, batch.features.shape[-1])
        first, second, output = self.forward(rows)
        output = output.reshape(offsets.shape) + offsets
        ranking = batch.softmax(output) * batch.gains.sum(axis=1, keepdims=True) - batch.gains
        calibration = sigmoid(output) * batch.listed - batch.gains
        error = floats(batch.weights[:, None] * (ranking + CALIBRATION * calibration)).ravel()
        to_first, to_second = self._back(error, first, second)
        ones = np.ones(len(rows), np.float32)
        by_weight = [rows.T @ to_first, first.T @ to_second, error @ second, error @ rows]
        return [*by_weight, ones @ to_first, ones @ to_second, error.sum(keepdims=True)]

    def _back(self, error: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """Each row's error, as it reaches the two hidden layers."""
        to_second = _gated(error[:, None] * self.weights[2], second)
        return _gated(to_second @ self.weights[1].T, first), to_second

    def trained(self, training: TrainingSet, offsets: Floats, order: Ints) -> Self:
        """AdamW over the scaled requests in this order, with a step that falls to nothing."""
        network = type(self)(
            [part.copy() for part in self.weights], [part.copy() for part in self.biases]
        )
        adam = Adam(network.weights + network.biases, WEIGHT_DECAY)
        batches = np.array_split(order, max(1, len(order) // BATCH))
        for step, batch in enumerate(batches, 1):
            rate = LEARNING_RATE * min(step / 20, 1) * (1 - step / (len(batches) + 1))
            adam.step(network.gradient(training[batch], offsets[batch]), rate)
        return network


# NumPy would make a pass for each operation, over rows too short for it.
@kernel
def _in_units(features: Floats, columns: Ints, unit: Floats) -> Floats:
    inputs = np.empty((len(features), len(columns)), np.float32)
    for row in range(len(features)):
        for at in range(len(columns)):
            inputs[row, at] = features[row, np.uint32(columns[at])] / unit[at]
    return inputs


@kernel
def _standardise(inputs: Floats, centre: Floats, spread: Floats) -> None:
    limit = np.float32(LIMIT)
    for row in range(len(inputs)):
        for at in range(len(centre)):
            inputs[row, at] = min(max((inputs[row, at] - centre[at]) / spread[at], -limit), limit)


@kernel
def _rectified(layer: Floats, bias: Floats) -> Floats:
    for row in range(len(layer)):
        for at in range(len(bias)):
            layer[row, at] = max(layer[row, at] + bias[at], np.float32(0))
    return layer


@kernel
def _gated(errors: Floats, layer: Floats) -> Floats:
    for row in range(len(layer)):
        for at in range(layer.shape[1]):
            errors[row, at] *= layer[row, at] > 0
    return errors
