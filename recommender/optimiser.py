"""Adam with decoupled weight decay (Loshchilov and Hutter, 2019), and the logistic function."""

import numpy as np
from scipy.special import expit

from recommender.arrays import Floats

MEAN_MEMORY, SQUARE_MEMORY = 0.9, 0.99


class Adam:
    """Updates the arrays in place. Only matrices decay, so biases and output weights are free."""

    def __init__(self, parameters: list[Floats], weight_decay: float = 0) -> None:
        self.weight_decay, self.steps = weight_decay, 0
        self.states = [(each, np.zeros_like(each), np.zeros_like(each)) for each in parameters]

    def step(self, gradients: list[Floats], rate: float) -> None:
        self.steps += 1
        unbiased = (1 - SQUARE_MEMORY**self.steps) ** 0.5 / (1 - MEAN_MEMORY**self.steps)
        for (parameter, mean, square), gradient in zip(self.states, gradients, strict=True):
            mean += (1 - MEAN_MEMORY) * (gradient - mean)
            square += (1 - SQUARE_MEMORY) * (gradient**2 - square)
            decay = self.weight_decay * parameter if parameter.ndim > 1 else 0
            parameter -= rate * (unbiased * mean / (np.sqrt(square) + 1e-8) + decay)


def sigmoid(log_odds: Floats) -> Floats:
    """Never exactly 0, even in single precision, so that its logarithm is finite."""
    return np.asarray(expit(np.maximum(log_odds, -60)))
