"""What every engine promises. A new engine joins by being in the registry."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from recommender import storage
from recommender.arrays import NO_INTS, ints
from recommender.data.events import NO_HISTORY, RATING
from recommender.query import Query
from recommender.registry import ENGINES, config_type, fit
from tests.datasets import best, dataset, event, from_ratings, planted, taste_of

DATA = planted()
pytestmark = pytest.mark.parametrize("name", ENGINES)


@cache
def fitted(name):
    assert ENGINES[name].unsuited(DATA) is None
    return fit(name, DATA)


def queries():
    known = Query.of_customer(DATA, 4)
    return [
        Query(),
        Query(changed=True, viewed=ints([3, 5]), basket=ints([7])),
        Query(NO_HISTORY, changed=True, traits=known.traits, keywords=ints([0])),
        known,
        replace(known, repeats=True),
        replace(known, candidates=ints([1, 21, 22, 41])),
        replace(known, customer=-1, changed=True),
    ]


def answers(engine):
    everything = ints(np.arange(DATA.n_products))
    return [
        (vars(engine.score(query)), engine.predict(query, everything), engine.related(query))
        for query in queries()
    ]


@pytest.mark.parametrize("newcomer", [False, True])
def test_finds_the_planted_taste(name, newcomer):
    hits = []
    for customer in range(12):
        query = Query.of_customer(DATA, customer, repeats=name == "buy-again")
        if newcomer:
            query = replace(query, customer=-1, changed=True)
        if name == "sequence":
            query = replace(query, viewed=query.liked(DATA.scale)[0][:3])
        if name == "bought-together":
            query = replace(query, basket=query.liked(DATA.scale)[0])
        if name == "best-sellers":
            query = replace(query, candidates=ints(np.arange(20) + 20 * (customer % 3)))
        found = best(fitted(name), query, 4)
        assert found
        hits += [taste_of(product) == customer % 3 for product in found]
    assert np.mean(hits) >= 0.9


def test_scores_are_well_formed_for_any_query(name):
    for query in queries():
        scores = fitted(name).score(query)
        assert len(set(scores.products.tolist())) == len(scores)
        assert ((scores.values >= 0) & (scores.values <= 1)).all()
        met = [-1, *query.history.product, *query.viewed, *query.basket]
        assert np.isin(scores.source_item, met).all()
        predictions = fitted(name).predict(query, ints([0, 30]))
        assert not ((predictions < 1) | (predictions > 5)).any()


def test_an_audience_prefers_the_products_fans(name):
    values = fitted(name).audience(ints([2, 3]), NO_INTS)
    if values is None:
        assert name not in ("auto", "horting", "product-peers", "content-peers")
        return
    fans = np.arange(DATA.n_customers) % 3 == 0
    assert np.nanmean(values[fans]) > np.nan_to_num(values[~fans]).mean()


def test_one_seed_gives_one_result(name):
    np.testing.assert_equal(answers(fit(name, DATA)), answers(fitted(name)))


def test_a_reloaded_snapshot_answers_the_same(name, tmp_path):
    storage.save(DATA, tmp_path / "data")
    storage.save(fitted(name), tmp_path / "engine")
    data = storage.load(type(DATA), tmp_path / "data")
    reloaded = storage.load(ENGINES[name], tmp_path / "engine", data)
    np.testing.assert_equal(answers(reloaded), answers(fitted(name)))


@pytest.mark.parametrize(
    "data",
    [
        dataset([]),
        dataset([], texts=["lonely product"]),
        dataset([event(0, 0)]),
        dataset([event(-1, 0, order=0), event(-1, 1, order=0)]),
        dataset([event(0, 0, RATING, 3)]),
        from_ratings(np.full((8, 8), 4)),
        from_ratings(np.zeros((8, 8)), scale=(0, 10)),
    ],
    ids=["nothing", "no events", "one sale", "guests", "one rating", "all alike", "all zero"],
)
def test_thin_data_gives_finite_scores_or_a_reason(name, data):
    if reason := ENGINES[name].unsuited(data):
        assert reason.endswith(".")
        return
    engine = fit(name, data)
    query = Query.of_customer(data, 0, repeats=True) if data.n_customers else Query()
    assert np.isfinite(engine.score(query).values).all()
    assert not np.isinf(engine.predict(query, ints(np.arange(data.n_products)))).any()


def test_describes_itself_and_its_options(name):
    engine = ENGINES[name]
    assert engine.summary and engine.limit
    assert all(field.description for field in config_type(engine).model_fields.values())
