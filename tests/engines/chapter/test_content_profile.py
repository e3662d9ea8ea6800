"""Chapter §6, against SciPy, scikit-learn and examples worked by hand."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mutual_info_score

from recommender.arrays import floats, ints
from recommender.data.events import DISLIKE, RATING, VIEW, History
from recommender.data.words import Words
from recommender.engines.content_profile.features import (
    Representation,
    Selection,
    merits,
    represent,
    stepwise,
)
from recommender.engines.content_profile.likeness import leading
from recommender.query import Query
from recommender.registry import fit
from recommender.scores import ReasonType
from tests.datasets import best, dataset, planted, taste_of

PLANTED = planted()
RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(0.7, (60, 8))
LIKED = RNG.random(60) < 0.4


def history(*events):
    """From (product, kind, rating)."""
    product, kind, value = np.array(events, float).T
    return History(
        ints(product), kind.astype(np.int8), floats(value), floats(0 * value.astype(bool))
    )


@pytest.mark.parametrize(
    "method, reference",
    [
        ("tf", lambda word: word[LIKED].sum()),
        ("tf-idf", lambda word: 2 * word[LIKED].sum()),
        ("correlation", lambda word: 60**0.5 * stats.pearsonr(1.0 * (word > 0), 1.0 * LIKED)[0]),
        ("mutual-information", lambda word: mutual_info_score(word > 0, LIKED)),
        (
            "chi-squared",
            lambda word: stats.chi2_contingency(
                stats.contingency.crosstab(word > 0, LIKED)[1], False
            )[0],
        ),
    ],
)
def test_words_are_scored_by_each_measure(method, reference):
    expected = [reference(word) for word in COUNTS.T]
    assert merits(method, COUNTS, np.full(8, 2), LIKED) == pytest.approx(expected, abs=1e-5)


def test_stepwise_regression_selects_as_scikit_learn_does():
    examples = np.c_[COUNTS, COUNTS[:, 2] + RNG.normal(0, 0.5, 60)]
    targets = COUNTS @ [0, 0, 3, 0, 0, -2, 1, 0] + RNG.normal(0, 0.01, 60)
    everything = [(np.arange(60), np.arange(60))]
    forward = SequentialFeatureSelector(LinearRegression(), n_features_to_select=3, cv=everything)
    expected = forward.fit(examples, targets).get_support(indices=True)
    assert sorted(stepwise(examples, targets, most=9)) == expected.tolist()


@pytest.mark.parametrize(
    "scheme, expected",
    [
        ("binary", [1, 1]),
        ("tf", [1, 2]),
        ("idf", [np.log(3), np.log(2)]),
        ("tf-idf", [np.log(3), 2 * np.log(2)]),
    ],
)
def test_each_representation(scheme, expected):
    found = represent(Words.of(["green tea tea", "tea"]), scheme).toarray()[0]
    assert found == pytest.approx(np.array(expected) / np.linalg.norm(expected))


@pytest.mark.parametrize(
    "options",
    [
        *({"selection": method} for method in get_args(Selection)),
        *({"vectors": scheme} for scheme in get_args(Representation)),
        *({"learner": learner} for learner in ("tree", "naive-bayes", "network")),
    ],
    ids=str,
)
def test_every_option_learns_from_ratings_and_from_views(options):
    engine = fit("content-profile", PLANTED, options | {"ranking": "prediction"})
    own = PLANTED.history(1)
    for past in (own, own[own.kind == VIEW], own[own.kind == RATING]):
        query = Query(past, changed=True, viewed=past.product[past.kind == VIEW])
        found = best(engine, query, 4)
        assert [taste_of(product) for product in found] == [1] * 4
        assert engine.explain(query, found[0])
    disliked, liked = engine.predict(query, ints([0, found[0]]))
    assert disliked < liked


@pytest.mark.parametrize("learner", ["linear-regression", "tree", "naive-bayes", "network"])
def test_products_with_no_word_in_common_with_any_other_give_nothing(learner):
    data = dataset([], texts=["", "kettle", "red mug", "red cup"])
    engine, query = fit("content-profile", data, {"learner": learner}), Query(viewed=ints([0, 1]))
    assert best(engine, query) == []
    engine.explain(query, 2)


def test_the_features_are_the_reason():
    engine, query = fit("content-profile", PLANTED), Query.of_customer(PLANTED, 1)
    product = best(engine, query)[0]
    reasons = {part.label for part in engine.explain(query, product).parts if part.weight > 0}
    assert reasons == {"crime", f"crime{product % 4}"}


def test_relevance_feedback_changes_the_profile_at_once_unless_it_is_off():
    known = Query.of_customer(PLANTED, 0)
    turned = history(*((p, RATING, 1) for p in range(20)), *((p, RATING, 5) for p in range(20, 30)))
    query = replace(known, history=known.history.followed_by(turned), changed=True, repeats=True)
    assert taste_of(best(fit("content-profile", PLANTED), query)[0]) == 1
    assert taste_of(best(fit("content-profile", PLANTED, {"feedback": False}), query)[0]) == 0


def test_a_shopper_who_gives_everything_the_same_good_rating_gets_more_of_the_same():
    past = history(*((product, RATING, 4.3) for product in range(40, 47)))
    scores = fit("content-profile", PLANTED, {"ranking": "prediction"}).score(Query(past))
    assert set(taste_of(scores.products)) == {2} and np.isnan(scores.ratings).all()


def test_a_dislike_turns_the_profile_from_its_words():
    texts = ["red mug", "blue mug", "red cup", "blue cup", "red jug", "blue jug", "pan", "pot"]
    engine = fit("content-profile", dataset([], texts))
    for disliked, expected in ((2, 5), (3, 4)):
        past = history((0, VIEW, 0), (1, VIEW, 0), (disliked, DISLIKE, 0))
        assert best(engine, Query(past, candidates=ints([4, 5])))[:1] == [expected]


def test_similar_products_need_no_events_and_prefer_the_same_category_and_price():
    texts = [
        "nimbus laptop 13",
        "nimbus laptop sleeve",
        "nimbus laptop 17",
        "nimbus laptop 14",
        "tea",
    ]
    data = dataset([], texts, ["laptops", "bags", "laptops", "laptops", "food"])
    data.catalogue.price[:] = 900, 20, 2_500, 950, np.nan
    engine, query = fit("content-profile", data), Query(viewed=ints([0]))
    assert best(engine, query) == [3, 2, 1]
    scores = engine.score(query)
    assert set(scores.reason_type) == {ReasonType.ALIKE} and set(scores.source_item) == {0}
    assert {part.label for part in engine.explain(query, 3).parts} == {
        "nimbus",
        "laptop",
        "laptops",
    }


def test_a_word_shared_by_accident_counts_for_less_than_a_category():
    texts = ["iron giant animation", "giant steps jazz", "paper moths animation", "blue hour jazz"]
    texts += [f"film{number} animation" for number in range(6)]
    data = dataset([], texts, [text.split()[-1] for text in texts])
    assert 1 not in best(fit("content-profile", data), Query(viewed=ints([0])), 3)


@given(st.lists(st.integers(-2, 9), max_size=200), st.integers(1, 6))
def test_the_shortlist_holds_the_largest_values(values, count):
    found = floats(values)[leading(floats(values), count, None)]
    assert found.tolist() == sorted((v for v in values if v > 0), reverse=True)[:count]
