"""Gibbs sampling for rating = mean + biases + customer factors · product factors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, floats
from recommender.kernels import kernel

IMAGINED_RATINGS = 12  # how firmly a row's steadiness is held to the usual


class Side:
    """The customers, or the products. Column 0 of `vectors` is the bias.

    Each column has a normal prior, whose mean is a regression on the side's features. Each row has
    a steadiness, since some customers and products are rated far more predictably than others.
    """

    def __init__(self, ratings: Sparse, features: Floats, width: int, rng: np.random.Generator):
        self.ratings, self.features, self.rng = ratings, features, rng
        self.rated = np.flatnonzero(np.diff(ratings.indptr))
        self.known = features[self.rated]
        strengths, self.axes = np.linalg.eigh(np.float64(self.known.T @ self.known))
        self.strengths = strengths.clip(0)[:, None]
        self.vectors = floats(rng.normal(0, 0.3, (len(features), width)))
        self.slopes = np.zeros((features.shape[1], width))
        self.precision = np.full(width, 10.0)
        self.slope_precision = np.full(width, 100.0)
        self.means = np.zeros_like(self.vectors)
        self.noise = np.zeros_like(self.vectors)
        self.steadiness = np.ones(len(features), np.float32)
        self.errors = np.zeros(len(features), np.float32)

    def draw_prior(self) -> None:
        rng, vectors = self.rng, self.vectors[self.rated]
        certainty = self.strengths * self.precision + self.slope_precision
        pull = self.axes.T @ (self.known.T @ vectors) * self.precision
        self.slopes = self.axes @ (pull / certainty + rng.normal(size=pull.shape) / certainty**0.5)
        self.means = self.features @ floats(self.slopes)
        self.precision = _precision(rng, vectors - self.means[self.rated])
        self.slope_precision = _precision(rng, self.slopes, imagined_variance=1e-3)
        rng.standard_normal(dtype=np.float32, out=self.noise)

    def draw_vectors(self, other: "Side", sharpness: float) -> float:
        """Returns the squared error that is left."""
        cells = self.ratings.indptr, self.ratings.indices, self.ratings.data
        prior = self.means, floats(self.precision), self.noise
        weights = floats(sharpness * self.steadiness), np.sqrt(other.steadiness)
        _draw_rows(*cells, self.vectors, other.vectors, *prior, *weights, self.errors)
        shape = (IMAGINED_RATINGS + np.diff(self.ratings.indptr)) / 2
        rate = (IMAGINED_RATINGS + sharpness * self.errors) / 2
        self.steadiness = floats(self.rng.standard_gamma(shape) / rate)
        return float(self.errors @ self.steadiness)


@dataclass(frozen=True)
class Draw:
    products: Floats  # products × (1 + factors)
    steadiness: Floats  # of each product
    slopes: Floats  # of the customers' prior: features × (1 + factors)
    precision: Floats  # of the customers' prior


def draws(customers: Side, products: Side) -> Iterator[Draw]:
    """An endless chain, for ratings of mean 0 and variance 1."""
    sharpness = 1.5
    while True:
        customers.draw_vectors(products, sharpness)
        customers.draw_prior()
        products.draw_prior()
        error = products.draw_vectors(customers, sharpness)
        sharpness = products.rng.gamma(1 + products.ratings.nnz / 2, 1 / (1 + error / 2))
        steadiness = sharpness * products.steadiness
        yield Draw(products.vectors, steadiness, customers.slopes, customers.precision)


def _precision(rng: np.random.Generator, values: Floats, imagined_variance: float = 0.1) -> Floats:
    squares = np.einsum("ij,ij->j", values, values)
    return np.asarray(rng.gamma(1 + len(values) / 2, 1 / (imagined_variance + squares / 2)))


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
    sharpness: Floats,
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
            certainty = precision[k] + sharpness[row] * squares
            centre = precision[k] * means[row, k] + sharpness[row] * (pull + squares * own[row, k])
            drawn = centre / certainty + (noise[row, k] / np.sqrt(certainty) if count else 0)
            step = np.float32(drawn - own[row, k])
            own[row, k] = drawn
            for at in range(count):
                residual[at] -= step * design[k, at]
        errors[row] = 0
        for at in range(count):
            errors[row] += residual[at] * residual[at]
