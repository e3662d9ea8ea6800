"""Compares an experiment's two arms, at an error rate that holds however often staff look.

The 5% is spent in two parts: 1% on a confidence sequence (a normal mixture boundary), which holds
at every moment of the run at once, and 4% on an ordinary interval at the planned end.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

ERROR_RATE = 0.05
SPENT_EARLY = 0.01
TIGHTEST_NEAR = 500  # shoppers; the mixture's weight
FEWEST_SHOPPERS = 100  # in each arm
FEWEST_RESPONSES = 20  # in both together; below these the normal approximation is poor


@dataclass(frozen=True)
class Arm:
    shoppers: int = 0
    responses: int = 0  # shoppers whose value is not 0
    total: float = 0
    squares: float = 0

    @property
    def mean(self) -> float:
        return self.total / self.shoppers if self.shoppers else 0

    @property
    def variance_of_mean(self) -> float:
        return max(0, self.squares / self.shoppers - self.mean**2) / (self.shoppers - 1)


@dataclass(frozen=True)
class Difference:
    """B's mean less A's."""

    estimate: float
    low: float
    high: float

    @property
    def winner(self) -> str:
        return "B" if self.low > 0 else "A" if self.high < 0 else ""


def compare(a: Arm, b: Arm, at_planned_end: bool) -> Difference | None:
    """Estimates the difference between the arms. Returns None while there is too little data."""
    if (
        min(a.shoppers, b.shoppers) < FEWEST_SHOPPERS
        or a.responses + b.responses < FEWEST_RESPONSES
    ):
        return None
    if at_planned_end:
        errors = NormalDist().inv_cdf(1 - (ERROR_RATE - SPENT_EARLY) / 2)
    else:
        weight = (a.shoppers + b.shoppers) / TIGHTEST_NEAR
        errors = math.sqrt((1 + 1 / weight) * math.log((1 + weight) / SPENT_EARLY**2))
    estimate, margin = b.mean - a.mean, errors * math.sqrt(a.variance_of_mean + b.variance_of_mean)
    return Difference(estimate, estimate - margin, estimate + margin)
