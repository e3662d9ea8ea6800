"""The mathematics of plans, schedules and experiments."""

import networkx
import numpy as np
import pytest

from recommender.planning import transport
from recommender.planning.chances import Calibration, Trials
from recommender.planning.click_rates import hopeful_rates
from recommender.planning.experiments import Arm, compare
from recommender.planning.transport import Problem, solve

PENALTY = 10**7


def random_problem(seed, rows, columns):
    """Whole numbers, with ties, losses, closed cells and often too many promises."""
    rng = np.random.default_rng(seed)
    values = rng.integers(-20, 100, (rows, columns)).astype(float)
    values[rng.random(values.shape) < 0.2] = -np.inf
    supply, places = rng.integers(0, 20, rows).astype(float), int(rng.integers(1, 4))
    fair_share = places * supply.sum() / columns
    minimum = np.floor(rng.random(columns) * fair_share * rng.choice([0.5, 1.5, 3]))
    maximum = np.where(rng.random(columns) < 0.5, minimum + rng.integers(0, 20, columns), np.inf)
    return Problem(values, supply, minimum, maximum, places)


def network_simplex_optimum(problem):
    """The least shortfall and then the most value, by NetworkX's exact integer arithmetic."""
    graph = networkx.MultiDiGraph()
    room = (problem.places * problem.supply).astype(int).tolist()
    graph.add_node("end", demand=sum(room))
    for row, supply in enumerate(problem.supply.astype(int).tolist()):
        graph.add_node(("row", row), demand=-room[row])
        graph.add_edge(("row", row), "end")
        for column in np.flatnonzero(np.isfinite(problem.values[row])).tolist():
            cost = -int(problem.values[row, column])
            graph.add_edge(("row", row), column, capacity=supply, weight=cost)
    for column, (least, most) in enumerate(zip(problem.minimum, problem.maximum, strict=True)):
        graph.add_edge(column, "end", capacity=int(least), weight=-PENALTY)
        graph.add_edge(column, "end", capacity=int(min(most - least, sum(room))))
    gain = -networkx.network_simplex(graph)[0]
    met = round(gain / PENALTY)
    return problem.minimum.sum() - met, gain - met * PENALTY


def assert_optimal(problem):
    solution = solve(problem)
    shortfall, value = network_simplex_optimum(problem)
    allowed = np.isfinite(problem.values)
    earned = problem.supply @ (solution.shares * np.where(allowed, problem.values, 0)).sum(axis=1)
    assert solution.shortfall.sum() == pytest.approx(shortfall, abs=1e-5)
    assert earned == pytest.approx(value, abs=1e-4)
    assert not solution.shares[~allowed].any()
    assert (solution.shares.sum(axis=1) <= problem.places + 1e-9).all()
    assert (solution.delivered <= problem.maximum + 1e-6).all()


@pytest.mark.parametrize("seed", range(40))
def test_a_small_problem_reaches_an_independent_solvers_optimum(seed):
    assert_optimal(random_problem(seed, rows=1 + seed % 12, columns=1 + seed % 7))


@pytest.mark.parametrize("seed", range(8))
def test_the_method_for_large_problems_reaches_it_too(seed, monkeypatch):
    monkeypatch.setattr(transport, "DIRECT_CELLS", 0)
    monkeypatch.setattr(transport, "CLOSE_CALLS_A_COLUMN", 2)
    assert_optimal(random_problem(seed, rows=420, columns=8))


def test_headroom_never_costs_another_column_its_minimum():
    values = np.array([[9.0, 1]])
    problem = Problem(values, np.array([100.0]), np.array([50.0, 50]), np.full(2, np.inf))
    assert solve(problem.paced()).delivered == pytest.approx([50, 50])


def test_calibration_recovers_chances_from_scores_that_flatter_dear_products():
    rng = np.random.default_rng(0)
    scores, prices = rng.uniform(0.05, 0.9, 60_000), rng.lognormal(2, 0.7, 60_000)
    odds = 0.03 * scores / (1 - scores) * (prices / 7) ** -0.8
    truth, visits = odds / (1 + odds), np.full(len(odds), 3)
    fitted = Calibration.fit(Trials(scores, prices, visits, rng.binomial(visits, truth)))
    assert fitted.chances(scores, prices) == pytest.approx(truth, rel=0.2)


def test_with_no_past_the_chances_still_follow_the_scores():
    chances = Calibration.fit(Trials(*np.empty((4, 0)))).chances(
        np.array([0, 0.1, 0.9]), np.full(3, np.nan)
    )
    assert 0 < chances[0] < chances[1] < chances[2] < 1


def test_an_untried_creative_gets_a_turn_before_a_proven_equal():
    rates = hopeful_rates(np.array([[5000.0, 0, 5000]]), np.array([[250.0, 0, 50]]))[0]
    assert rates[0] == pytest.approx(0.05, rel=0.1)
    assert rates[1] > 0.03 > rates[2]


def winners_named(rng, lift, runs, looks, revenue=False):
    """The share of experiments that name a winner at any look. The last is the planned end."""
    named = 0
    for _ in range(runs):
        values = rng.random((2, 4_000)) < [[0.1], [0.1 + lift]]
        values = values * (rng.lognormal(3, 1, values.shape) if revenue else 1.0)
        sums = np.stack([values > 0, values, values**2], axis=2).cumsum(axis=1)
        found = [
            compare(*(Arm(n, *arm[n - 1]) for arm in sums), at_planned_end=n == 4_000)
            for n in range(4_000, 0, -4_000 // looks)
        ]
        named += any(each and each.winner for each in found)
    return named / runs


@pytest.mark.parametrize("revenue", [False, True])
def test_an_a_a_experiment_names_a_winner_about_one_time_in_twenty_despite_peeking(revenue):
    assert 0.025 < winners_named(np.random.default_rng(0), 0, 1_500, 20, revenue) < 0.06


def test_a_real_difference_is_found():
    assert winners_named(np.random.default_rng(0), 0.03, 100, 20) > 0.9


def test_customers_who_are_all_alike_do_not_stall_the_solver(monkeypatch):
    rng, rounds, settle = np.random.default_rng(0), [], transport._settle
    monkeypatch.setattr(transport, "_settle", lambda *parts: rounds.append(1) or settle(*parts))
    values = np.tile(rng.random(100), (2_000, 1))
    values[rng.random(values.shape) < 0.01] = -np.inf
    minimum, supply = np.full(100, 28.0), rng.lognormal(0, 0.3, 2_000)
    solution = solve(Problem(values, supply, minimum, minimum * np.inf, 2))
    assert solution.proven and not solution.shortfall.any() and len(rounds) < 15
    spare = 2 * supply.sum() - minimum.sum()
    worth = np.sort(values.max(axis=0))
    room = supply.sum() - 28
    bound = 28 * worth.sum() + min(spare, room) * worth[-1] + max(spare - room, 0) * worth[-2]
    assert solution.delivered @ values.max(axis=0) == pytest.approx(bound, rel=1e-3)


def test_a_solver_out_of_rounds_says_so_and_still_fills_no_list_too_far(monkeypatch):
    for name, value in {"DIRECT_CELLS": 0, "CLOSE_CALLS_A_COLUMN": 1, "MAX_ROUNDS": 1}.items():
        monkeypatch.setattr(transport, name, value)
    problem = random_problem(0, rows=420, columns=8)
    solution = solve(problem)
    assert not solution.proven
    assert (solution.shares.sum(axis=1) <= problem.places + 1e-9).all()
