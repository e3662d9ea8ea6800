"""Solves a simulated revenue plan of 50,000 customers and 200 promoted products.

Usage: python benchmarks/plan_size.py [CUSTOMERS [SHARE_OF_PLACES_PROMISED]]
"""

import resource
import sys
import time

import numpy as np

from recommender.planning.transport import Problem, solve

PRODUCTS, OWN, PLACES = 200, 20, 2


def simulated(customers: int, promised: float) -> Problem:
    """Chances follow eight tastes. Row 0 is all guests, and the last columns have no quota."""
    rng, width = np.random.default_rng(0), PRODUCTS + OWN
    logits = rng.normal(size=(customers, 8)) @ rng.normal(size=(8, width)) / 3
    logits += rng.normal(-6, 0.7, width) + (np.arange(width) >= PRODUCTS)
    values = (rng.lognormal(3, 0.7, width) / (1 + np.exp(-logits))).astype(np.float32)
    values[rng.random(values.shape) < 0.03] = -np.inf  # bought already
    supply = rng.lognormal(1, 1, customers)
    supply[0] = supply.sum() / 3
    minimum, maximum = np.zeros(width), np.full(width, np.inf)
    minimum[:PRODUCTS] = rng.dirichlet(np.full(PRODUCTS, 3)) * promised * PLACES * supply.sum()
    maximum[:PRODUCTS:3] = 1.5 * minimum[:PRODUCTS:3]
    return Problem(values, supply, minimum, maximum, PLACES)


if __name__ == "__main__":
    customers, promised = [*sys.argv[1:], None, None][:2]
    problem = simulated(int(customers or 50_000), float(promised or 0.5))
    started = time.process_time()
    solution = solve(problem)
    print(f"processor time: {time.process_time() - started:.0f} s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    print(f"shortfall: {solution.shortfall.sum():,.0f} of {problem.minimum.sum():,.0f} showings")
