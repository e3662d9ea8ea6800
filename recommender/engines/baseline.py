"""The rating to expect with no knowledge of taste: mean + product bias + customer bias."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, floats, row_numbers
from recommender.data.dataset import Dataset
from recommender.data.events import History

CUSTOMER_DAMPING = 3
PRODUCT_DAMPING = 3
SWEEPS = 10
MEAN_DAMPING, USUAL_RATING = 3, 0.7  # as a share of the scale
ONE_RATING = 0.3  # the most of the scale by which a lone rating counts as a surprise


def tempered(residuals: Floats, span: float) -> Floats:
    """Clips a customer's residuals, less as they grow in number: one low rating is not a habit."""
    limit = ONE_RATING * span * len(residuals) ** 0.5
    return floats(residuals.clip(-limit, limit))


@dataclass(frozen=True)
class Baseline:
    mean: float
    span: float  # of the rating scale
    product_bias: Floats  # ends in a 0, so that product -1 is one that nobody rated
    customer_bias: Floats

    @classmethod
    def fit(cls, data: Dataset) -> Self:
        """Alternating least squares, with each bias pulled toward 0 by a few imagined ratings."""
        ratings = data.ratings
        customers, products = row_numbers(ratings), ratings.indices
        low, high = data.scale
        usual = low + USUAL_RATING * (high - low) if ratings.nnz else (low + high) / 2
        mean = float(ratings.data.sum(dtype=float) + MEAN_DAMPING * usual) / (
            ratings.nnz + MEAN_DAMPING
        )
        residuals = ratings.data - mean
        per_product = np.bincount(products, minlength=data.n_products + 1) + PRODUCT_DAMPING
        per_customer = np.diff(ratings.indptr) + CUSTOMER_DAMPING
        by_customer = np.zeros(data.n_customers)
        for _ in range(SWEEPS):
            left = residuals - by_customer[customers]
            by_product = np.bincount(products, left, len(per_product)) / per_product
            left = residuals - by_product[products]
            by_customer = np.bincount(customers, left, len(per_customer)) / per_customer
        return cls(mean, high - low, floats(by_product), floats(by_customer))

    def predict(self, history: History, products: Ints) -> Floats:
        """Not clipped to the scale."""
        rated, values = history.ratings
        left = tempered(values - self.mean - self.product_bias[rated], self.span)
        bias = left.sum() / (len(rated) + CUSTOMER_DAMPING)
        return floats(self.mean + bias + self.product_bias[products])
