"""The data set and the shared kernels, against plain NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from recommender import storage
from recommender.analyzer.candidate_scores import CandidateScores
from recommender.arrays import compact, distinct, ints, last_of_each, top
from recommender.data.clock import DAY, Clock
from recommender.data.dataset import Dataset
from recommender.data.kinds import RATING, VIEW
from recommender.engines.linear import EaseConfig, _damped, ease
from recommender.engines.neighbours import best_products
from recommender.query import Query
from recommender.registry import fit
from tests.datasets import best, dataset, event, from_ratings, planted

seeds = st.integers(0, 10_000)


def random_matrix(seed, shape, density=0.3):
    return compact(sp.random_array(shape, density=density, rng=seed))


@given(seeds, st.integers(0, 600), st.integers(0, 300))
def test_top_equals_a_stable_sort(seed, size, count):
    values = np.random.default_rng(seed).integers(20, size=size).astype(float)
    assert top(values, count).tolist() == np.argsort(-values, kind="stable")[:count].tolist()


@given(seeds, st.integers(1, 12), st.sampled_from([0.02, 0.3]))
def test_best_products_keeps_the_largest_cells_of_the_product(seed, keep, density):
    left, right = random_matrix(seed, (30, 20), density), random_matrix(seed + 1, (20, 90), density)
    whole = (left @ right).toarray()
    np.fill_diagonal(whole, 0)
    found = best_products(left, right, keep).toarray()
    np.testing.assert_allclose(np.sort(found)[:, -keep:], np.sort(whole)[:, -keep:], rtol=1e-5)
    np.testing.assert_allclose(found[found > 0], whole[found > 0], rtol=1e-5)


@given(seeds)
def test_ease_equals_one_ridge_regression_for_each_product(seed):
    rows = random_matrix(seed, (40, 8))
    table, found = _damped(rows).toarray(), ease(rows, EaseConfig(ridge=2)).toarray()
    for product in range(8):
        others = np.delete(table, product, axis=1)
        target = others.T @ table[:, product]
        weights = np.linalg.solve(others.T @ others + 2 * np.eye(7), target)
        expected = weights.clip(0) * (target > 0)
        np.testing.assert_allclose(np.delete(found[:, product], product), expected, atol=1e-5)


def test_a_few_clicks_years_later_leave_history_recent():
    trade = np.arange(0, 100 * DAY, 60.0)
    clicks = (5_000 + np.arange(30.0)) * DAY
    clock = Clock.of(np.concatenate([trade, clicks]))
    assert clock.days[-1] - clock.day(trade[-1:])[0] < 0.5
    assert clock.day(trade[-1:])[0] == pytest.approx(100, abs=0.1)


def test_the_latest_rating_wins_and_zero_is_a_rating():
    events = [event(0, 0, RATING, 2, age=2), event(0, 0, RATING, 5, age=1), event(0, 1, RATING, 0)]
    data = dataset(events, scale=(0, 5))
    assert data.ratings.data.tolist() == data.history(0).ratings[1].tolist() == [5, 0]


def test_the_period_is_longer_in_a_store_that_turns_over_slowly():
    def store(days_between):
        rng = np.random.default_rng(0)
        ages = rng.uniform(0, 3_000, (300, 3_000 // days_between))
        return dataset(
            [event(customer, 0, age=age) for customer, own in enumerate(ages) for age in own]
        )

    assert store(10).period == 14
    assert store(150).period >= 112


def test_factors_recover_hidden_ratings():
    rng = np.random.default_rng(0)
    truth = (3 + 0.7 * rng.normal(size=(120, 2)) @ rng.normal(size=(2, 60))).clip(1, 5)
    known = rng.random(truth.shape) < 0.4
    data = from_ratings(np.where(known, truth + rng.normal(0, 0.1, truth.shape), np.nan))
    engine = fit("factors", data)
    found = np.array(
        [engine.predict(Query.of_customer(data, c), ints(range(60))) for c in range(120)]
    )
    assert np.sqrt(((found - truth)[~known] ** 2).mean()) < 0.35 * truth.std()


def test_sequence_knows_which_way_visits_run():
    views = [event(-1, step, VIEW, age=-step / 1e3, visit=v) for v in range(9) for step in range(5)]
    assert best(fit("sequence", dataset(views)), Query(viewed=ints([2])), 2) == [3, 4]


def test_buy_again_prefers_what_is_regular_and_due():
    weekly = [event(0, 0, age=age) for age in (7, 14, 21)]
    just_bought = [event(0, 1, age=age) for age in (0, 7, 14)]
    data = dataset([*weekly, *just_bought, event(0, 2, age=7)])
    assert best(fit("buy-again", data), Query.of_customer(data, 0, repeats=True)) == [0, 1, 2]


def test_a_truncated_snapshot_is_reported_as_unreadable(tmp_path):
    storage.save(planted(9), tmp_path)
    with (tmp_path / storage.ARRAYS).open("r+b") as file:
        file.truncate(500)
    with pytest.raises(storage.UnreadableError):
        storage.load(Dataset, tmp_path)


def test_best_sellers_reach_past_a_thousand_that_are_sold_out():
    data = dataset(
        [event(customer, p) for p in range(1_200) for customer in range(1 + (p < 1_100))]
    )
    data.catalogue.offered[:1_100] = False
    assert 1_199 in fit("best-sellers", data).score(Query()).products


def test_a_loaded_snapshot_is_mapped_and_not_copied(tmp_path):
    storage.save(planted(9), tmp_path)
    counts = storage.load(Dataset, tmp_path).catalogue.words.counts
    for array in (counts.data, counts.indices, counts.indptr):
        while isinstance(array.base, np.ndarray):
            array = array.base
        assert isinstance(array.base, memoryview)


@given(st.lists(st.integers(-3, 9)))
def test_distinct_values_and_their_last_places(values):
    last = {value: at for at, value in enumerate(values)}
    assert distinct(ints(values[:2]), ints(values[2:])).tolist() == sorted(last)
    assert last_of_each(ints(values)).tolist() == [last[value] for value in sorted(last)]


@given(st.integers(0, 2**31), st.lists(st.integers(0, 2), min_size=1, max_size=6))
def test_the_candidate_pool_equals_dense_sums_and_names_the_largest_giver(seed, signals):
    rng, pool = np.random.default_rng(seed), CandidateScores(30, [True] * 3)
    gifts = np.zeros((3, 8, 30))
    for signal in dict.fromkeys(signals):
        matrix = compact(sp.random_array((8, 30), density=0.15, rng=rng))
        rows, weights = rng.permutation(8)[:3], rng.random(3)
        pool.add(signal, matrix, rows, weights)
        gifts[signal, rows] = weights[:, None] * matrix[rows].toarray()
    rows, gifts = np.arange(pool.count), gifts[:, :, pool.products]
    assert pool.totals(rows) == pytest.approx(gifts.sum(axis=1).T, abs=1e-6)
    for signal, given_by in enumerate(gifts):
        largest = np.where(given_by.any(axis=0), given_by.argmax(axis=0), -1)
        assert pool.contributors(rows, ints([signal] * len(rows))).tolist() == largest.tolist()
