"""`auto` with few orders, new products, returning visitors and shoppers who overdo it."""

from dataclasses import replace

import numpy as np
import pytest

from recommender.analyzer.product_stats import COUNTS
from recommender.arrays import ints
from recommender.data.kinds import BASKET, VIEW
from recommender.evaluation.cases import Split
from recommender.query import Query
from recommender.registry import fit
from recommender.scores import ReasonType
from tests.datasets import best, dataset, event, from_ratings, planted
from tests.engines.test_strips import orders, random_orders

KINDS = "mug teapot apron candle lantern cushion basket doormat clock vase".split()
RANGES = "rose owl sailor tartan meadow comet harbour orchard".split()
NAMES = [f"{pattern} {kind}" for kind in KINDS for pattern in RANGES]
SHUFFLED = np.random.default_rng(0).permutation(len(NAMES))  # so that product codes say nothing
TEXTS = [NAMES[at] for at in SHUFFLED]


def test_a_fold_leaves_out_whole_orders_and_each_once():
    data = planted()
    splits = [Split.fold(data, fold, 5) for fold in range(5)]
    assert sum(len(split.future.events) for split in splits) == len(data.events)
    for split in splits:
        assert np.intersect1d(split.past.events.order, split.future.events.order).tolist() == [-1]
        assert (np.diff(split.past.history(3).age) <= 0).all()


def test_a_few_dozen_orders_teach_how_far_to_trust_text():
    rng, ranges = np.random.default_rng(0), SHUFFLED % len(RANGES)
    matching = [rng.permutation(np.flatnonzero(ranges == n % 8))[:3] for n in range(60)]
    unrelated = [[*rng.choice(np.arange(10, 80), 2, False), n % 10] for n in range(60)]

    def share_of_same_range(baskets):
        auto = fit("auto", dataset(orders(baskets), TEXTS))
        lists = {p: best(auto, Query(basket=ints([p]))) for p in range(10, 80)}
        return np.mean([ranges[found] == ranges[p] for p, found in lists.items()])

    assert share_of_same_range(matching) > 0.8
    assert share_of_same_range(unrelated) < 0.25


def test_a_few_orders_do_not_push_aside_what_is_alike():
    auto = fit("auto", dataset(orders([(1, 2, 3), (4, 5), (1, 6)]), TEXTS))
    for product in range(20, 40):
        (first,) = best(auto, Query(viewed=ints([product])), 1)
        assert set(TEXTS[first].split()) & set(TEXTS[product].split())


def test_a_dear_product_gets_companions_before_any_order():
    texts = ["aero laptop 13", "aero laptop 14", "talon gaming laptop", "laptop sleeve", "mouse"]
    kinds = ["laptops"] * 3 + ["extras"] * 2
    auto = fit("auto", dataset([], texts, kinds, prices=[999, 1199, 1500, 30, 20]))
    assert best(auto, Query(basket=ints([0])), 1) == [3]
    assert best(auto, Query(viewed=ints([0])), 1) == [1]


def test_a_mid_priced_product_gets_companions_and_a_cheap_one_more_of_its_kind():
    texts = ["wave keyboard", "slate keyboard", "wave mouse", "red pen", "blue pen", "server"]
    kinds = ["keyboards", "keyboards", "mice", "pens", "pens", "servers"]
    prices = [89, 79, 55, 3, 3] + [2_000] * 30
    auto = fit("auto", dataset([], texts + texts[-1:] * 29, kinds + kinds[-1:] * 29, prices=prices))
    assert best(auto, Query(basket=ints([0])), 1) == [2]
    assert best(auto, Query(basket=ints([3])), 1) == [4]


@pytest.mark.parametrize("learn", [True, False])
def test_a_famous_title_does_not_lead_for_those_projected_to_dislike_it(learn):
    rng = np.random.default_rng(0)
    camp = np.where(np.arange(120) % 4, 1, -1)[:, None] * np.where(np.arange(40) % 2, -1, 1)
    table = (3.2 + 1.4 * camp + rng.normal(0, 0.3, camp.shape)).clip(1, 5)
    table[rng.random(table.shape) > np.where(np.arange(40) < 6, 0.8, 0.3)] = np.nan
    data = from_ratings(table)
    auto = fit("auto", data, {"learn": learn})
    for customer in range(0, 120, 4):
        query = Query.of_customer(data, customer)
        assert auto.predict(query, ints(best(auto, query, 3))).min() > 3


def test_an_unsold_product_is_expected_to_sell_like_those_with_its_words():
    texts = ["owl mug", "owl vase", "owl clock", *TEXTS[:40], "moss mug", "moss vase", "moss clock"]
    data = dataset(orders([(0, 1)] * 30 + [(p,) for p in range(3, 45)]), texts)
    table = fit("auto", data, {"learn": False}).signals.stats.table
    column = table[:, COUNTS.index("words' sales")]
    assert column[2] > 0 > column[45]
    assert np.count_nonzero(column) == 2


@pytest.mark.parametrize("returning", [True, False])
def test_it_learns_whether_visitors_return_to_a_product(returning):
    rng, events = np.random.default_rng(0), []
    for visit in range(200):
        first, other = rng.integers(30), 40 + rng.integers(40)
        for product in (first, other, first if returning else 35):
            events.append(event(-1, product, VIEW, age=visit / 10, visit=visit))
    auto = fit("auto", dataset(events, TEXTS))
    assert best(auto, Query(viewed=ints([3, 50]), repeats=True), 1) == [3 if returning else 35]


def test_a_new_sibling_of_a_best_seller_reaches_its_buyers():
    rng, events = np.random.default_rng(0), []
    for order in range(900):
        customer, products = order % 300, rng.choice(np.arange(1, 80), 2, False).tolist()
        age = rng.uniform(0, 200)
        events += [event(customer, p, order=order, age=age) for p in products + [0] * (order < 150)]
    data = dataset(events, ["regency cakestand blue", *TEXTS[1:], "regency cakestand pink"])
    auto = fit("auto", data)
    reached = [80 in best(auto, Query.of_customer(data, customer), 10) for customer in range(300)]
    assert np.mean(reached[:150]) > 0.5 > 10 * np.mean(reached[150:])


def test_together_is_the_reason_only_beyond_chance():
    data = dataset(random_orders(400) + orders([(90, 150)] * 6 + [(90, 151)], first=2_000))
    scores = fit("auto", data, {"learn": False}).score(Query(basket=ints([90])))
    assert 151 in scores.products
    assert scores.products[scores.reason_type == ReasonType.TOGETHER].tolist() == [150]


def test_one_customer_or_a_crowd_of_guests_does_not_take_over():
    events = random_orders(600) + orders([(90, 150)] * 8, first=2_000)
    events += orders([(90, 198)] * 5_000, customer=0, first=3_000)
    events += [event(-1, 199, BASKET, visit=visit) for visit in range(300)]
    auto, query = fit("auto", dataset(events), {"learn": False}), Query(basket=ints([90]))
    assert best(auto, query, 1) == [150]
    assert not {198, 199} & set(best(auto, replace(query, basket=ints([20])), 3))
