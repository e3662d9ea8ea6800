"""Chapter §5.2, against counting by brute force and an example worked by hand."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.arrays import ints, ones_at
from recommender.data.events import VIEW
from recommender.engines.rules import apriori
from recommender.engines.rules import engine as rules
from recommender.query import Query
from recommender.registry import fit
from recommender.scores import ReasonType
from tests.datasets import best, dataset, event, from_ratings

BREAD, BUTTER, JAM, TEA = range(4)
ORDERS = [[BREAD, BUTTER, JAM]] * 3 + [[BREAD, BUTTER]] + [[BREAD]] * 2 + [[TEA]] * 4


def orders(baskets):
    return dataset([event(-1, p, order=at) for at, held in enumerate(baskets) for p in held])


@given(st.lists(st.sets(st.integers(0, 7)), min_size=1, max_size=25), st.floats(0.01, 0.6))
def test_itemsets_and_rules_are_those_of_a_full_count(baskets, support):
    counts = Counter(
        frozenset(part) for held in baskets for k in range(1, 5) for part in combinations(held, k)
    )
    frequent = {part: n for part, n in counts.items() if n >= support * len(baskets) - 1e-9}
    cells = [(at, product) for at, held in enumerate(baskets) for product in held]
    levels = apriori.frequent_itemsets(ones_at(cells, (len(baskets), 8)), support, 4)
    found = [pair for level in levels for pair in zip(level.products, level.counts, strict=True)]
    assert Counter((frozenset(part), n) for part, n in found) == Counter(frequent.items())

    table = apriori.RuleTable.of(levels, len(baskets), confidence=0.5, lift=0, most=10_000)
    sure = {
        (part - {y}, y): n / counts[part - {y}]
        for part, n in frequent.items()
        for y in (part if len(part) > 1 else ())
    }
    rows = zip(table.conditions, table.consequent, table.confidence, strict=True)
    assert {(frozenset(x) - {-1}, y): c for x, y, c in rows} == pytest.approx(
        {rule: confidence for rule, confidence in sure.items() if confidence >= 0.5}
    )


def test_the_highest_confidence_scores_and_every_rule_is_evidence():
    engine, query = fit("rules", orders(ORDERS)), Query(basket=ints([BREAD, BUTTER]))
    scores = engine.score(query)
    assert scores.values[scores.products == JAM] == pytest.approx([3 / 4])
    assert set(scores.reason_type) == {ReasonType.TOGETHER}
    weakest = engine.explain(query, JAM).rules[-1]
    assert weakest.conditions == [BREAD]
    assert (weakest.support, weakest.confidence, weakest.lift) == pytest.approx((0.3, 0.5, 5 / 3))


def test_a_rule_needs_its_whole_left_side():
    engine = fit("rules", orders(ORDERS), {"confidence": 0.6})
    assert best(engine, Query(basket=ints([BREAD]))) == [BUTTER]
    assert best(engine, Query(basket=ints([TEA]))) == []


def test_a_product_that_is_merely_common_is_not_called_bought_together():
    engine = fit("rules", orders([[BREAD, TEA]] * 3 + [[TEA]] * 3 + [[BREAD]] * 20))
    assert best(engine, Query(basket=ints([TEA]))) == []


def test_transactions_per_customer_join_separate_orders():
    data = dataset([event(c, p, order=2 * c + p) for c in range(3) for p in (0, 1)])
    query = Query(viewed=ints([0]))
    assert best(fit("rules", data, {"transactions": "order"}), query) == []
    for unit in ("customer", "automatic"):
        scores = fit("rules", data, {"transactions": unit}).score(query)
        assert (scores.products.tolist(), scores.reason_type.tolist()) == (
            [1],
            [ReasonType.ALSO_CHOSEN],
        )


def test_views_are_never_called_bought_together():
    data = dataset([event(-1, p, VIEW, visit=visit) for visit in range(3) for p in (0, 1)])
    assert fit("rules", data).score(Query(viewed=ints([0]))).reason_type.tolist() == [
        ReasonType.NEXT
    ]


@pytest.mark.parametrize(
    "options, expected",
    [({"threshold": 0.75}, [1, 2]), ({"threshold": 1}, [1]), ({"liked": "mean"}, [1])],
)
def test_ratings_become_transactions_by_a_threshold_or_the_customers_mean(options, expected):
    data = from_ratings([[5, 5, 4, 3]] * 3 + [[5, np.nan, np.nan, 1]])
    assert sorted(best(fit("rules", data, options), Query.of_customer(data, 3))) == expected


def test_too_many_itemsets_raise_the_support():
    data = orders([list(range(10, 1_010))] * 3 + [[BREAD, BUTTER]] * 9)
    engine = fit("rules", data)
    assert sorted(engine.table.consequent) == [BREAD, BUTTER]


def test_too_many_rules_leave_each_product_its_best(monkeypatch):
    monkeypatch.setattr(rules, "MAX_RULES", 6)
    engine = fit("rules", orders([[0, 1, 2, 3]] * 9 + [[4, 5]] * 3))
    assert best(engine, Query(basket=ints([4]))) == [5]
    assert len(engine.table.count) == 6
