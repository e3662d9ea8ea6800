from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.arrays import NO_INTS, ints
from recommender.query import Query
from recommender.registry import fit
from tests.datasets import best, from_ratings

_ = np.nan
PLAIN = {"baseline_paths": 0, "least_common": 3, "enough_share": 0.5, "enough_common": 4}
# Customer 1 is customer 0 less a star. Customer 2 is customer 1 reversed, and alone rated the last.
WORKED = [
    [2, 3, 5, _, _, _, _],
    [1, 2, 4, 1, 2, 5, _],
    [_, _, _, 5, 4, 1, 4],
]


def literal_map(mine, theirs, distance):
    """The (s, t) by which `theirs` predicts `mine`, or None."""
    both = np.isfinite(mine) & np.isfinite(theirs)
    share = both.sum() / max(np.isfinite(mine).sum(), 1)
    if both.sum() < 3 or not (share >= 0.5 or both.sum() >= 4):
        return None
    fits = []
    for sign, allowed in ((1, distance), (-1, distance / 2)):
        offset = np.mean(mine[both] - sign * theirs[both])
        error = np.abs(sign * theirs[both] + offset - mine[both]).mean()
        if error <= allowed + 1e-4:
            fits.append((round(error, 6), -sign, offset))
    return (-min(fits)[1], min(fits)[2]) if fits else None


def literal_predictions(table, tolerance, depth):
    """Lists every path, and averages the shortest that end at a rater."""
    people, distance = range(len(table)), tolerance * np.nanstd(table)
    maps = {(u, v): literal_map(table[u], table[v], distance) for u in people for v in people}
    predictions = np.full(table.shape, np.nan)
    for customer, product in np.ndindex(table.shape):
        paths = [[customer]]
        for _step in range(depth):
            paths = [[*p, v] for p in paths for v in people if v not in p and maps[p[-1], v]]
            mapped = []
            for path in paths:
                rating = table[path[-1], product]
                for u, v in reversed(list(pairwise(path))):
                    rating = maps[u, v][0] * rating + maps[u, v][1]
                mapped += [rating] if np.isfinite(rating) else []
            if mapped:
                predictions[customer, product] = np.clip(np.mean(mapped), 1, 5)
                break
    return predictions


def predictions(engine, **parts):
    data, products = engine.data, ints(np.arange(engine.data.n_products))
    queries = (Query.of_customer(data, customer, **parts) for customer in range(data.n_customers))
    return np.array([engine.predict(query, products) for query in queries])


@given(st.integers(0, 10_000), st.sampled_from([0.45, 0.9]), st.integers(1, 4))
def test_agrees_with_a_literal_implementation(seed, tolerance, depth):
    rng = np.random.default_rng(seed)
    table = np.where(rng.random((8, 12)) < 0.5, rng.integers(1, 6, (8, 12)), np.nan)
    engine = fit("horting", from_ratings(table), PLAIN | {"tolerance": tolerance, "depth": depth})
    expected = literal_predictions(table, tolerance, depth)
    np.testing.assert_allclose(predictions(engine), expected, atol=1e-4)
    np.testing.assert_allclose(predictions(engine, changed=True), expected, atol=1e-4)
    audiences = np.transpose([engine.audience(ints([product]), NO_INTS) for product in range(12)])
    np.testing.assert_allclose(audiences, np.where(np.isnan(table), expected, _), atol=1e-4)
    for product in np.flatnonzero(np.isfinite(expected[0])):
        evidence = engine.explain(Query.of_customer(engine.data, 0), product)
        assert evidence.paths and evidence.rating == pytest.approx(expected[0, product], abs=1e-4)
        if evidence.count == len(evidence.paths):
            mapped = [path.mapped for path in evidence.paths]
            assert np.mean(mapped) == pytest.approx(evidence.mean, abs=1e-4)


def test_a_two_step_path_through_a_reversed_rater_composes_the_raters_map_first():
    data = from_ratings(WORKED)
    evidence = fit("horting", data, PLAIN).explain(Query.of_customer(data, 0), 6)
    (path,) = evidence.paths
    assert [(step.customer, step.formula) for step in path.steps] == [
        (1, "r + 1.00"),
        (2, "6.00 − r"),
    ]
    assert path.steps[1].shared == [(5, 1), (4, 2), (1, 5)]
    assert (path.rating, path.mapped, evidence.rating) == (4, (6 - 4) + 1, 3)


def test_horting_is_not_mutual():
    table = [[1, 3, 5, _, _, _, _, _], [1, 3, 5, 2, 2, 4, 4, 1]]
    engine = fit("horting", from_ratings(table), PLAIN)
    predictors = [engine.related(Query.of_customer(engine.data, c))[0].tolist() for c in (0, 1)]
    assert predictors == [[1], []]


def test_new_ratings_count_without_a_rebuild():
    engine = fit("horting", from_ratings(WORKED), PLAIN)
    contrary = from_ratings([[5, 4, 2, _, _, _, _]]).history(0)
    query = replace(Query.of_customer(engine.data, 0), history=contrary, changed=True)
    assert engine.predict(query, ints([3, 5])).tolist() == [5, 1]
    assert engine.related(query)[0].tolist() == [1]


def test_two_customers_who_share_one_product_are_not_neighbours():
    data = from_ratings([[1, 3, _], [5, _, 3]])
    engine = fit("horting", data, {"least_common": 2, "enough_share": 0})
    assert not len(engine.score(Query.of_customer(data, 0)))


def test_a_rating_of_zero_is_a_rating():
    data = from_ratings([[0, 0, 0, _], [0, 0, 0, 0]], scale=(0, 10))
    assert predictions(fit("horting", data, PLAIN))[0, 3] == 0


def test_one_delighted_rater_does_not_top_the_list():
    table = np.tile([1, 2, 3, 4, 3, 4, _], (13, 1))
    table[0, 5], table[1, 6] = _, 5
    engine = fit("horting", from_ratings(table), PLAIN)
    query = Query.of_customer(engine.data, 0)
    assert engine.predict(query, ints([5, 6])).argmax() == 1
    assert best(engine, query) == [5, 6]


def test_past_its_limits_everyone_is_still_predicted_by_the_busiest_raters():
    table = np.tile([1, 2, 3, 4, 5, _], (9, 1))
    table[[4, 6, 7], 5] = 4
    engine = fit("horting", from_ratings(table), {"predictors": 3, "arcs": 2, "baseline_paths": 0})
    assert set(engine.graph.heads) <= {4, 6, 7} and len(engine.graph.heads) == 2 * 9
    assert predictions(engine)[:, 5].tolist() == [4] * 9
