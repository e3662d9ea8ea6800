"""The situation analyzer learns from the past, and only from the past."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from recommender import storage
from recommender.analyzer.auto import Auto
from recommender.analyzer.blend import pooled
from recommender.analyzer.ranker import CALIBRATION, Network
from recommender.analyzer.resemblance import Resemblance
from recommender.analyzer.signals import Signals
from recommender.analyzer.training_set import TrainingSet
from recommender.arrays import floats, ints
from recommender.data.kinds import VIEW
from recommender.engines.base import Config, Engine
from recommender.engines.warming import warm
from recommender.evaluation.cases import Situation, Split
from recommender.evaluation.comparison import adviser_weight, rank
from recommender.query import Query
from recommender.registry import fit
from recommender.scores import ReasonType, Scores
from tests.datasets import best, dataset, event, planted


@cache
def serial_store():
    """Readers work through one of four long series, a volume a week."""
    rng, events = np.random.default_rng(0), []
    for customer in range(240):
        first = 40 * (customer % 4) + rng.integers(20)
        for week in range(20):
            events.append(event(customer, first + week, age=140 - 7 * week - rng.uniform(0, 3)))
    return dataset(events)


def test_no_feature_sees_events_after_its_cut():
    data = planted()
    later = data.events.age <= 20
    scrambled = replace(
        data.events,
        product=np.where(later, (data.events.product + 7) % 60, data.events.product),
        value=np.where(later, 6 - data.events.value, data.events.value),
    )
    splits = [Split.at(each, 20, 20) for each in (data, replace(data, events=scrambled))]
    alike = Resemblance.of(data.catalogue)
    for situation in Situation:
        cases = splits[0].cases(situation, 30, np.random.default_rng(0))
        one, other = (
            TrainingSet.replay(Signals.fit(split.past, 10, alike, 0), cases) for split in splits
        )
        assert one.features.any()
        np.testing.assert_array_equal(one.features, other.features)
        for case in cases:
            past = splits[1].past.history(case.query.customer)
            if case.query.customer >= 0:
                np.testing.assert_equal(vars(case.query.history)["product"], past.product)


def test_a_learned_blend_is_published_when_it_wins_and_survives_a_reload(tmp_path):
    data = serial_store()
    auto = fit("auto", data)
    selection = auto.selections["discover"]
    assert selection.blend and selection.learned > max(selection.prior, selection.best_sellers)
    queries = [Query.of_customer(data, customer) for customer in range(40)]
    next_volumes = [query.history.product[-1] + 1 for query in queries]
    found = [best(auto, query, 3) for query in queries]
    assert np.mean([volume in each for volume, each in zip(next_volumes, found, strict=True)]) > 0.8
    storage.save(auto, tmp_path)
    reloaded = storage.load(Auto, tmp_path, data)
    assert [best(reloaded, query, 3) for query in queries] == found


def test_a_store_that_is_flat_in_time_learns_by_leaving_out_orders():
    data = planted()
    auto = fit("auto", replace(data, events=replace(data.events, age=0 * data.events.age)))
    assert auto.selections["basket"].blend
    assert max(best(auto, Query(viewed=ints([1])))) < 20


def test_a_catalogue_with_no_events_has_related_products_from_its_text():
    texts = ["red wool scarf", "steel kettle", "blue wool scarf", "steel pan"]
    scores = fit("auto", dataset([], texts)).score(Query(viewed=ints([0])))
    first = scores[[scores.values.argmax()]]
    assert (first.products, first.reason_type, first.source_item) == (2, ReasonType.ALIKE, 0)


def test_a_reason_names_the_product_that_the_evidence_came_from():
    pairs = [(0, 1), (2, 3)] * 20
    data = dataset([event(-1, p, order=order) for order, pair in enumerate(pairs) for p in pair])
    scores = fit("auto", data).score(Query(basket=ints([0, 2])))
    assert dict(zip(scores.products, scores.source_item, strict=True)) == {1: 0, 3: 2}
    assert (scores.reason_type == ReasonType.TOGETHER).all()


def test_a_crawler_and_a_giant_order_do_not_swamp_the_results():
    pairs = [event(-1, product, order=order) for order in range(12) for product in (0, 1)]
    crawl = [event(-1, 2 * (view % 2), VIEW, visit=0) for view in range(100_000)]
    giant = [event(-1, product, order=99) for product in range(0, 2_000, 2)]
    data = dataset(pairs + crawl + giant)
    assert len(data.events) < 2_000
    assert best(fit("auto", data), Query(basket=ints([0])), 1) == [1]
    assert sorted(best(fit("best-sellers", data), Query(), 2)) == [0, 1]


def test_the_networks_gradient_is_that_of_its_loss():
    rng = np.random.default_rng(0)
    network = Network.untrained(5, rng)
    inputs, gains = floats(rng.normal(size=(3, 8, 5))), floats(np.eye(3, 8))

    def loss():
        output = network.forward(inputs.astype(float).reshape(-1, 5))[2].reshape(3, 8)
        ranking = np.log(np.exp(output).sum(axis=1)).sum() - (gains * output).sum()
        return ranking + CALIBRATION * (np.logaddexp(0, output) - gains * output).sum()

    batch = TrainingSet(inputs, gains, np.ones((3, 8), bool), floats([1, 1, 1]))
    gradients = network.gradient(batch, np.zeros((3, 8), np.float32))
    for part, gradient in zip(network.weights + network.biases, gradients, strict=True):
        before = loss()
        part.flat[0] += 1e-4
        assert (loss() - before) / 1e-4 == pytest.approx(gradient.flat[0], rel=0.05, abs=2e-3)


def test_averaged_networks_give_the_mean_of_their_outputs():
    rng = np.random.default_rng(0)
    members = [Network.untrained(5, rng) for _ in range(3)]
    for part in (part for each in members for part in each.weights + each.biases):
        part += floats(rng.normal(0, 0.1, part.shape))
    inputs = floats(rng.normal(size=(8, 5)))
    mean = np.mean([each.forward(inputs)[2] for each in members], axis=0)
    assert Network.averaging(members).forward(inputs)[2] == pytest.approx(mean, abs=1e-5)


def test_the_network_moves_a_lists_unsold_products_together():
    change = floats([[1, 2, 4], [1, 2, 4]])
    unsold = np.array([[False, True, True], [False, False, False]])
    assert pooled(change, unsold).tolist() == [[1, 3, 3], [1, 2, 4]]


def test_warming_up_meets_every_situation():
    met = set()

    class Listening(Engine):
        def score(self, query):
            met.add(Situation.of(query))

    warm(Listening(planted(), Config()))
    assert met == set(Situation)


def test_an_engine_that_answers_nothing_scores_zero():
    split = Split.at(planted(), 20, 20)
    cases = split.cases(Situation.DISCOVER, 50, np.random.default_rng(0))
    result = rank(fit("sequence", split.past), cases)
    assert (result.ndcg[0], result.recall[0], result.coverage) == (0, 0, 0)


def test_an_adviser_is_taken_on_only_if_it_helps():
    split = Split.at(planted(), 20, 20)
    cases = split.cases(Situation.DISCOVER, 100, np.random.default_rng(0))
    everything, rng = np.arange(60), np.random.default_rng(0)
    clueless = [Scores.of(everything, rng.uniform(0.1, 0.2, 60), 0) for _ in cases]
    perfect = [Scores.of(everything, 0.1 + 0.4 * np.isin(everything, c.wanted), 0) for c in cases]
    horting = fit("horting", split.past)
    assert adviser_weight(horting, cases, clueless) > 0
    assert adviser_weight(horting, cases, perfect) == 0


def test_an_adviser_moves_the_blend():
    data = planted()
    query = Query.of_customer(data, 0)
    alone, advised = (
        fit("auto", data, {"horting": weight, "learn": False}).score(query) for weight in (0, 1)
    )
    own = alone.products < 20
    assert (
        (advised.values / alone.values)[own].mean()
        > 1
        > (advised.values / alone.values)[~own].mean()
    )


def test_the_prior_completes_a_basket_with_companions_and_not_with_rivals():
    texts, events = ["aero laptop 13", "aero laptop 14", "sleeve"], []
    for visit in range(40):
        events += [event(-1, product, VIEW, visit=visit) for product in (0, 1)]
        events += [event(-1, p, order=visit, visit=visit) for p in (0, 2) if visit % 4 == 0]
    auto = fit(
        "auto", dataset(events, texts + [""] * 20, prices=[900, 990] + [30] * 21), {"learn": False}
    )
    assert best(auto, Query(basket=ints([0])), 1) == [2]
    assert best(auto, Query(viewed=ints([0])), 1) == [1]


def test_an_adviser_is_served_with_the_stores_options():
    auto = fit("auto", planted(), {"horting": 1, "learn": False}, others={"horting": {"depth": 1}})
    assert auto.advisers.horting.config.depth == 1
