"""The paths behind a projected rating. For staff only: they name other customers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import positions
from recommender.data.events import History


@dataclass(frozen=True)
class Step:
    """One arc: the previous customer's rating ≈ sign × this customer's + offset."""

    customer: int
    sign: int
    offset: float
    distance: float  # what is left after the map, as a mean absolute difference
    shared: list[tuple[float, float]]  # (this one's, the previous one's) on each common product

    @classmethod
    def of(cls, customer: int, sign: int, offset: float, previous: History, own: History) -> Self:
        (products, predicted), (own_products, values) = previous.ratings, own.ratings
        at = positions(own_products, products)
        pairs = np.column_stack([values[at], predicted])[at >= 0]
        distance = float(np.abs(sign * pairs[:, 0] + offset - pairs[:, 1]).mean())
        return cls(customer, sign, offset, distance, list(map(tuple, pairs.tolist())))

    @property
    def formula(self) -> str:
        size = f"{abs(self.offset):.2f}"
        if self.sign < 0:
            return f"{'−' * (self.offset < 0)}{size} − r"
        return "r" if size == "0.00" else f"r {'−' if self.offset < 0 else '+'} {size}"


@dataclass(frozen=True)
class Path:
    steps: list[Step]  # from the asking customer's predictor to the rater
    rating: float  # the rater's
    mapped: float  # the same through every map, the rater's first


@dataclass(frozen=True)
class HortingPaths:
    rating: float  # projected: `mean`, pulled toward `baseline`
    mean: float  # over all the shortest paths
    baseline: float
    count: int  # of shortest paths
    paths: list[Path]  # a few through close predictors, the nearest to `mean` first
