"""Gibbs sampling for rating = mean + biases + customer factors · product factors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, floats
from recommender.kernels import kernel

PRIOR_RATINGS = 12  # how firmly a row's reliability is held to the usual


class Side:
    """The customers, or the products. Column 0 of `vectors` is the bias.

    Each column has a normal prior, whose mean is a regression on the side's features. Each row has
    a reliability, since some customers and products are rated far more predictably than others.
    """

    def __init__(self, ratings: Sparse, features: Floats, width: int, rng: np.random.Generator):
        self.ratings, self.features, self.rng = ratings, features, rng
        self.rated = np.flatnonzero(np.diff(ratings.indptr))
        self.known = features[self.rated]
        strengths, self.axes = np.linalg.eigh(np.float64(self.known.T @ self.known))
        self.strengths = strengths.clip(0)[:, None]
        self.vectors = floats(rng.normal(0, 0.3, (len(features), width)))
        self.coefficients = np.zeros((features.shape[1], width))
        self.precision = np.full(width, 10.0)
        self.coefficient_precision = np.full(width, 100.0)
        self.means = np.zeros_like(self.vectors)
        self.noise = np.zeros_like(self.vectors)
        self.reliability = np.ones(len(features), np.float32)
        self.errors = np.zeros(len(features), np.float32)

    def draw_prior(self) -> None:
        rng, vectors = self.rng, self.vectors[self.rated]
        certainty = self.strengths * self.precision + self.coefficient_precision
        pull = self.axes.T @ (self.known.T @ vectors) * self.precision
        self.coefficients = self.axes @ (
            pull / certainty + rng.normal(size=pull.shape) / certainty**0.5
        )
        self.means = self.features @ floats(self.coefficients)
        self.precision = _precision(rng, vectors - self.means[self.rated])
        self.coefficient_precision = _precision(rng, self.coefficients, prior_variance=1e-3)
        rng.standard_normal(dtype=np.float32, out=self.noise)

    def draw_vectors(self, other: "Side", noise_precision: float) -> float:
        """Returns the squared error that is left."""
        cells = self.ratings.indptr, self.ratings.indices, self.ratings.data
        prior = self.means, floats(self.precision), self.noise
        weights = floats(noise_precision * self.reliability), np.sqrt(other.reliability)
        _draw_rows(*cells, self.vectors, other.vectors, *prior, *weights, self.errors)
        shape = (PRIOR_RATINGS + np.diff(self.ratings.indptr)) / 2
        rate = (PRIOR_RATINGS + noise_precision * self.errors) / 2
        self.reliability = floats(self.rng.standard_gamma(shape) / rate)
        return float(self.errors @ self.reliability)


@dataclass(frozen=True)
class Draw:
    products: Floats  # products × (1 + factors)
    reliability: Floats  # of each product
    coefficients: Floats  # of the customers' prior: features × (1 + factors)
    precision: Floats  # of the customers' prior


def draws(customers: Side, products: Side) -> Iterator[Draw]:
    """An endless chain, for ratings of mean 0 and variance 1."""
    noise_precision = 1.5
    while True:
        customers.draw_vectors(products, noise_precision)
        customers.draw_prior()
        products.draw_prior()
        error = products.draw_vectors(customers, noise_precision)
        noise_precision = products.rng.gamma(1 + products.ratings.nnz / 2, 1 / (1 + error / 2))
        reliability = noise_precision * products.reliability
        yield Draw(products.vectors, reliability, customers.coefficients, customers.precision)


def _precision(rng: np.random.Generator, values: Floats, prior_variance: float = 0.1) -> Floats:
    squares = np.einsum("ij,ij->j", values, values)
    return np.asarray(rng.gamma(1 + len(values) / 2, 1 / (prior_variance + squares / 2)))


@kernel
def _draw_rows(
    starts: Ints,
    cols: Ints,
    values: Floats,
    own: Floats,
    other: Floats,
    means: Floats,
    precision: Floats,
    noise: Floats,
    noise_precision: Floats,
    other_weights: Floats,
    errors: Floats,
) -> None:
    """Draws each row's coordinates one at a time, keeping its residuals up to date."""
    width, longest = own.shape[1], 1
    for row in range(len(own)):
        longest = max(longest, starts[row + 1] - starts[row])
    design, residual = np.ones((width, longest), np.float32), np.empty(longest, np.float32)
    for row in range(len(own)):
        count = starts[row + 1] - starts[row]
        for at in range(count):
            partner = other[cols[starts[row] + at]]
            weight = design[0, at] = other_weights[cols[starts[row] + at]]
            left = values[starts[row] + at] - partner[0] - own[row, 0]
            for k in range(1, width):
                design[k, at] = weight * partner[k]
                left -= partner[k] * own[row, k]
            residual[at] = weight * left
        for k in range(width):
            squares, pull = np.float32(0), np.float32(0)
            for at in range(count):
                squares += design[k, at] * design[k, at]
                pull += design[k, at] * residual[at]
            certainty = precision[k] + noise_precision[row] * squares
            centre = precision[k] * means[row, k] + noise_precision[row] * (
                pull + squares * own[row, k]
            )
            drawn = centre / certainty + (noise[row, k] / np.sqrt(certainty) if count else 0)
            step = np.float32(drawn - own[row, k])
            own[row, k] = drawn
            for at in range(count):
                residual[at] -= step * design[k, at]
        errors[row] = 0
        for at in range(count):
            errors[row] += residual[at] * residual[at]
