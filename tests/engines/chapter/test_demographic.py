"""Chapter §3, on examples worked by hand."""

from dataclasses import replace

import numpy as np
import pytest

from recommender.arrays import ints, ones_at
from recommender.data.lattice import Lattice
from recommender.engines.demographic.engine import Demographic
from recommender.engines.demographic.preferences import PreferenceConfig, category_preferences
from recommender.query import Query
from recommender.registry import fit
from tests.datasets import best, dataset, event, planted, taste_of

PLANTED = planted()
PATHS = ["jazz", "rock", "folk", "crime", "music", "all"]
SIZES = 10, 4, 2, 4
LATTICE = Lattice.of(
    PATHS, [(0, 4), (1, 4), (2, 4), (3, 5), (4, 5)], list(enumerate(np.repeat(range(4), SIZES))), 20
)
# Of 4 jazz, 3 rock and 1 folk, the sizes lead one to expect 4, 1.6 and 0.8. The mean is 2.
CHOSEN = ones_at([(1, product) for product in (0, 1, 2, 3, 10, 11, 12, 14)], (2, 20))


@pytest.mark.parametrize(
    "options, expected",
    [
        ({"count": 4}, "jazz music all"),
        ({"count": 5}, ""),
        ({"transform": "expected-value"}, "jazz rock folk music all"),
        ({"transform": "expected-value", "multiplier": 1.3}, "rock music all"),
        ({"transform": "mean"}, "jazz rock music all"),
        ({"transform": "mean", "multiplier": 2}, "jazz music all"),
        ({"transform": "median", "multiplier": 1.5}, "jazz rock music all"),
        ({"transform": "median", "multiplier": 1.6}, "jazz music all"),
        ({"count": 3, "parent": "share", "share": 0.6}, "jazz rock music"),
        ({"count": 4, "parent": "share", "share": 0.6}, "jazz"),
    ],
)
def test_choices_become_category_preferences(options, expected):
    config = PreferenceConfig(**{"parent": "any"} | options)
    nobody, someone = category_preferences(CHOSEN, LATTICE, config).toarray()
    assert [PATHS[at] for at in np.flatnonzero(someone)] == expected.split()
    assert not nobody.any()


def test_the_median_counts_the_categories_with_nothing_chosen():
    chosen = ones_at([(0, product) for product in (0, 1, 2, 10)], (1, 20))  # 3, 1, 0, 0
    config = PreferenceConfig(transform="median", multiplier=2)
    assert category_preferences(chosen, LATTICE, config)[0, 1] == 1


@pytest.mark.parametrize("model", ["tree", "network"])
def test_a_newcomer_with_no_history_is_served_by_their_profile(model):
    engine = fit("demographic", PLANTED, {"model": model})
    query = Query(changed=True, traits=PLANTED.demographics.encode({"age": "old"}))
    assert set(taste_of(np.array(best(engine, query)))) == {2}
    jazz, garden = engine.predict(query, ints([0, 40]))
    assert jazz < 2.5 < 3.5 < garden
    assert engine.explain(query, 40).title == "Who prefers garden"


def test_the_tree_reads_as_a_rule():
    root = fit("demographic", PLANTED).explain(Query.of_customer(PLANTED, 0), 3).root
    no, yes = root.branches
    assert (root.test, root.value) == ("age = young", pytest.approx(1 / 3))
    assert (yes.taken, yes.examples, no.taken) == (True, 50, False)
    assert yes.value > root.value > no.value


def test_without_questions_it_ranks_as_best_sellers():
    query = Query.of_customer(PLANTED, 0)
    found = best(fit("demographic", PLANTED, {"depth": 0}), query)
    assert found == best(fit("best-sellers", PLANTED), query)


def test_it_abstains_for_a_customer_who_told_us_nothing():
    query = replace(Query.of_customer(PLANTED, 0), traits=ints([]))
    assert not len(fit("demographic", PLANTED).score(query))


def test_it_says_what_a_store_lacks():
    events = [event(customer, 0) for customer in range(30)]
    assert "category" in Demographic.unsuited(dataset(events))
    assert "demographics" in Demographic.unsuited(dataset(events, categories=["tea"]))


@pytest.mark.parametrize("model", ["tree", "network"])
def test_a_count_that_nobody_reaches_leaves_the_best_sellers(model):
    engine = fit("demographic", PLANTED, {"count": 1_000, "model": model})
    assert len(best(engine, Query.of_customer(PLANTED, 0))) == 5
