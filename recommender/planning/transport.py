"""The transportation problem behind the revenue plan and the advert schedule.

    maximise    Σ value[i, j] × supply[i] × share[i, j]
    subject to  0 ≤ share[i, j] ≤ 1,   Σ_j share[i, j] ≤ places,
                minimum[j] ≤ Σ_i supply[i] × share[i, j] ≤ maximum[j]

Row i is a customer or a cell, with `supply[i]` showings to come; column j is a product or advert.
Shortfalls are priced, so an oversold problem still solves, and falls short by as little as it can.

A large problem is too big for one linear programme. Given a price for each column, though, every
row just takes its best columns. So a sample of rows suggests prices, HiGHS settles the close calls,
and its dual prices either prove the whole solution optimal or show which cells to reopen.

Rows that are alike would all answer a price alike, and no price could share them among columns.
So a large problem's values are first lowered at random, by less than `TIE_BREAK`.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from recommender.arrays import Floats, Mask

DIRECT_CELLS = 20_000
SAMPLE_STEP = 4
CLOSE_CALLS_A_COLUMN = 40
RANDOM_CELLS = 3
MAX_ROUNDS = 30
TIE_BREAK = 1e-4  # like the tolerance, as a share of the average row's largest value
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Problem:
    values: Floats  # rows × columns; -inf where the column may not be shown
    supply: Floats
    minimum: Floats
    maximum: Floats  # inf for none
    places: int = 1
    headroom: Floats | float = 0  # wanted on top of each minimum, once all minimums are met

    def paced(self) -> Self:
        """Aims above each minimum, by a fifth for a wrong forecast and 3σ for chance.

        Solved again and again on what is left, this meets a minimum early, and not just on average.
        It may aim past a maximum that is as close as that: serving stops at the maximum itself.
        """
        headroom = self.minimum / 5 + 3 * np.sqrt(self.minimum)
        maximum = np.maximum(self.maximum, self.minimum + headroom)
        return replace(self, headroom=headroom, maximum=maximum)


@dataclass(frozen=True)
class Solution:
    shares: Floats  # rows × columns
    delivered: Floats
    shortfall: Floats
    proven: bool  # False if the rounds ran out, and this is only the best found


def solve(problem: Problem) -> Solution:
    values = problem.values.astype(np.float64)
    values[problem.supply <= 0] = -np.inf
    largest = _largest(values)
    values /= largest[largest > 0].mean() if largest.any() else 1
    if not _is_small(values):
        values -= TIE_BREAK * np.random.default_rng(0).random(values.shape, np.float32)
    shares, _, proven = _optimise(replace(problem, values=values))
    delivered = problem.supply @ shares
    shortfall = problem.minimum - delivered
    return Solution(shares, delivered, np.where(shortfall > 1e-4, shortfall, 0), proven)


def best_cells(values: Floats, places: int) -> Mask:
    """Each row's `places` largest values, as far as they are positive."""
    best = np.zeros(values.shape, bool)
    places = min(places, values.shape[1])
    np.put_along_axis(best, np.argpartition(values, -places)[:, -places:], True, axis=1)
    return np.asarray(best & (values > 0))


def _largest(values: Floats) -> Floats:
    return np.asarray(np.abs(values).max(axis=1, where=np.isfinite(values), initial=0))


def _is_small(values: Floats) -> bool:
    return bool(np.isfinite(values).sum() <= DIRECT_CELLS or len(values) < 25 * SAMPLE_STEP)


def _optimise(problem: Problem) -> tuple[Floats, Floats, bool]:
    """The shares, each column's price, and whether the prices prove the shares optimal."""
    allowed = np.isfinite(problem.values)
    if _is_small(problem.values):
        return *_settle(problem, allowed, np.zeros_like(allowed)), True
    priced = problem.values + _optimise(_sample(problem))[1]
    taken = best_cells(priced, problem.places)
    undecided = _close_calls(priced, taken, problem.places)
    for _ in range(MAX_ROUNDS):
        shares, prices = _settle(problem, undecided, taken & ~undecided)
        priced = np.where(allowed, problem.values + prices, -1)
        best = best_cells(priced, problem.places)
        regret = np.einsum("ij,ij->i", best - shares, priced)
        wrong = (best != taken) & ~undecided
        rows = np.flatnonzero((regret > TOLERANCE) & wrong.any(axis=1))
        if not len(rows):
            return shares, prices, True
        rows = rows[:: 1 + len(rows) // (len(allowed) // 10)]  # early prices can be far off
        undecided[rows] |= wrong[rows] | _some_better(priced[rows], shares[rows], undecided[rows])
    return shares, prices, False


def _some_better(priced: Floats, shares: Floats, undecided: Mask) -> Mask:
    """Samples a few cells of each row that are better than one in use.

    Rows that are alike share a best cell, so best cells alone would mend one column a round.
    """
    weakest = np.where(shares > 0, priced, np.inf).min(axis=1, keepdims=True)
    better = (priced > weakest.clip(0) + TOLERANCE) & ~undecided
    lots = np.random.default_rng(int(undecided.sum())).random(priced.shape)
    return best_cells(lots * better, RANDOM_CELLS)


def _sample(problem: Problem) -> Problem:
    """Shrinks the problem to every fourth row, and any heavy one such as all guests."""
    supply = problem.supply
    heavy = supply > 10 * supply.mean()
    light = np.flatnonzero(~heavy)[::SAMPLE_STEP]
    scale = supply[~heavy].sum() / (supply[light].sum() or 1)
    return replace(
        problem,
        values=np.concatenate([problem.values[heavy], problem.values[light]]),
        supply=np.concatenate([supply[heavy], supply[light] * scale]),
    )


def _close_calls(priced: Floats, taken: Mask, places: int) -> Mask:
    """The cells that the smallest change of price would let in or put out, with their rivals."""
    weakest = np.where(taken, priced, np.inf).min(axis=1, keepdims=True)
    runner_up = np.where(taken, -np.inf, priced).max(axis=1, keepdims=True)
    to_beat = np.where(taken.sum(axis=1, keepdims=True) < places, 0, weakest)
    close = np.zeros_like(taken)
    count = min(CLOSE_CALLS_A_COLUMN, len(priced) - 1)
    for side, edge in ((taken, runner_up.clip(0)), (~taken, to_beat)):
        gaps = np.where(side, np.abs(priced - edge), np.inf)
        nearest = np.argpartition(gaps, count, axis=0)[:count]
        columns = np.arange(priced.shape[1])
        close[nearest, columns] |= np.isfinite(gaps[nearest, columns])
    rivals = (priced == weakest) | (priced == runner_up)
    close |= (
        rivals & (rivals.cumsum(axis=1, dtype=np.int16) <= 2) & close.any(axis=1, keepdims=True)
    )
    return np.asarray(close & np.isfinite(priced))


def _settle(problem: Problem, undecided: Mask, taken: Mask) -> tuple[Floats, Floats]:
    """One linear programme over the undecided cells, with the taken ones held at a full share.

    Its variables: the showings of each cell, then each column's missed headroom, shortfall, excess.
    """
    from scipy.optimize import linprog

    supply, width = problem.supply, undecided.shape[1]
    rows, columns = np.nonzero(undecided)
    open_rows, row_of = np.unique(rows, return_inverse=True)
    cells, ones = np.arange(len(rows)), np.ones(len(rows))
    by_row = sp.csr_array((ones, (row_of, cells)), shape=(len(open_rows), len(rows)))
    by_column = sp.csr_array((ones, (columns, cells)), shape=(width, len(rows)))
    each = sp.eye_array(width)
    held = supply @ taken
    headroom = np.broadcast_to(problem.headroom, width)
    # Moving one showing passes through each column at most once, and gains at most `step` in each.
    step = 2 * _largest(problem.values).max(initial=1)
    penalties = np.repeat(step * (width + 1) * np.array([1, 2, 3]), width)
    limits = [
        (problem.places - taken[open_rows].sum(axis=1)) * supply[open_rows],
        held - problem.minimum - headroom,
        np.minimum(problem.maximum, supply.sum() + 1) - held,
    ]
    most = np.concatenate([supply[rows], headroom, np.full(2 * width, np.inf)])
    result = linprog(
        np.concatenate([-problem.values[rows, columns], penalties]),
        sp.block_array(
            [
                [by_row, None, None, None],
                [-by_column, -each, -each, None],
                [by_column, None, None, -each],
            ]
        ),
        np.concatenate(limits),
        bounds=np.c_[np.zeros(len(most)), most],
    )
    if not result.success:
        raise ArithmeticError(result.message)
    shares = taken.astype(np.float64)
    shares[rows, columns] = (result.x[: len(rows)] / supply[rows]).clip(0, 1)
    floor, ceiling = result.ineqlin.marginals[len(open_rows) :].reshape(2, width)
    return shares, ceiling - floor
