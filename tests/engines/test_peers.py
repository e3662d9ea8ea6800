from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import adjusted_rand_score

from recommender.arrays import NO_INTS, compact, ints, row, unit_rows
from recommender.data.events import VIEW
from recommender.engines.peers.projected import projected_clusters
from recommender.query import Query
from recommender.registry import fit
from recommender.scores import ReasonType
from tests.datasets import best, dataset, event, planted, taste_of

DATA = planted()
both = pytest.mark.parametrize("name", ["product-peers", "content-peers"])


def shop(baskets, ages=None, texts=None):
    """Customer n places one order of the nth basket."""
    ages = ages or [0] * len(baskets)
    lines = [event(n, p, age=ages[n], order=n) for n, basket in enumerate(baskets) for p in basket]
    return dataset(lines, texts)


@pytest.mark.parametrize("seed", range(4))
def test_projected_clustering_recovers_planted_clusters_and_their_dimensions(seed):
    rng = np.random.default_rng(seed)
    owned = [range(6), range(4, 14), range(20, 34), range(40, 50)]
    truth = rng.choice(4, 600, p=[0.35, 0.3, 0.2, 0.15])
    chance = np.full((610, 300), 0.015)
    chance[:, 299] = 0.8  # everybody buys it, so it defines nobody
    for customer, cluster in enumerate(truth):
        chance[customer, owned[cluster]] = 0.7
    chance[600:] = np.arange(300) == np.arange(100, 110)[:, None]
    rows = unit_rows(compact(sp.csr_array(rng.random(chance.shape) < chance)))
    found = projected_clusters(rows, 4, 10, rng)
    assert adjusted_rand_score(truth, found.labels[:600]) > 0.9
    assert (found.labels[600:] == -1).all()
    dimensions = sorted(row(found.centres, cluster)[0].tolist() for cluster in range(4))
    assert dimensions == [list(products) for products in owned]


@both
def test_two_tastes_and_one_best_seller_give_two_lists(name):
    data = shop([[0, 1, 2, 3], [0, 4, 5, 6]] * 30 + [[0, 1], [0, 4]])
    engine = fit(name, data, {"word_share": 1} if name == "content-peers" else {})
    lists = [set(best(engine, Query.of_customer(data, c), 2)) for c in (60, 61)]
    assert lists == [{2, 3}, {5, 6}]


@both
def test_peers_recent_purchases_count_more(name):
    data = shop([[0, 1]] * 12 + [[0, 2]] * 8 + [[0]], ages=[200] * 12 + [1] * 9)
    assert best(fit(name, data), Query.of_customer(data, 20)) == [2, 1]


@both
def test_peers_are_relevant_to_the_promotion_list(name):
    data = shop([[0, 1]] * 50 + [[0, 2, 3]] * 5)
    engine = fit(name, data, {"peers": 5} | ({"word_share": 1} if name == "content-peers" else {}))
    query = Query.of_customer(data, 0)
    assert not best(engine, query)
    promoted = replace(query, candidates=ints([3]))
    assert sorted(engine.related(promoted)[0]) == [50, 51, 52, 53, 54]
    assert best(engine, promoted) == [3]


def test_an_outlier_gets_the_peers_who_chose_the_same():
    data = shop([[0, 1]] * 30 + [[2, 3]] * 30 + [[4, 5], [4]])
    engine = fit("product-peers", data, {"clusters": 2})
    assert engine.labels[61] == -1
    assert best(engine, Query.of_customer(data, 61)) == [5]


@both
def test_keywords_alone_find_products_and_customers(name):
    engine, keywords = fit(name, DATA), DATA.catalogue.words.known("crime")
    assert {taste_of(product) for product in best(engine, Query(keywords=keywords))} == {1}
    values = np.nan_to_num(engine.audience(ints([21, 22]), keywords))
    assert set(np.argsort(-values)[:20] % 3) == {1}


@both
def test_a_huge_order_and_a_bot_do_not_swamp_the_results(name):
    lines = [event(c, p, order=c) for c in range(20) for p in (0, 1)] + [event(20, 0, order=20)]
    lines += [event(21, p, order=21) for p in range(2, 1002)] + [event(21, 0, order=21)]
    lines += [event(22, p % 3 * 2, VIEW) for p in range(5000)]
    data = dataset(lines)
    engine = fit(name, data)
    assert best(engine, Query.of_customer(data, 20), 1) == [1]
    assert best(engine, Query(basket=ints([0])), 1) == [1]


@pytest.mark.parametrize("similarity", ["cosine", "jaccard", "hamming"])
def test_only_true_companions_are_called_bought_together(similarity):
    data = shop([[0, 1], [0, 1], [2, 3, 4], [5, 6], [5, 6]])
    engine = fit("product-peers", data, {"similarity": similarity})
    scores = engine.score(Query(basket=ints([0, 2])))
    assert dict(zip(scores.products, scores.source_item, strict=True)) == {1: 0, 3: 2, 4: 2}
    assert set(scores.reason_type) == {ReasonType.TOGETHER}


def test_product_peers_show_their_cluster_and_the_closest_orders():
    engine, query = fit("product-peers", DATA), Query.of_customer(DATA, 1)
    product = best(engine, query)[0]
    evidence = engine.explain(query, product)
    assert 0 < evidence.choosers <= evidence.peers
    assert all(taste_of(d.product) == 1 and d.lift > 1 for d in evidence.clusters[0].dimensions)
    assert product in evidence.orders[0].others
    assert all(set(order.shared) <= set(evidence.basket) for order in evidence.orders)
    assert engine.explain(query, 0) is None


def test_content_peers_show_a_branch_and_its_words():
    engine, query = fit("content-peers", DATA), Query.of_customer(DATA, 1)
    evidence = engine.explain(query, best(engine, query)[0])
    root, *below = evidence.branch
    assert root.size == 150 == below[0].size + below[0].other_size
    assert below[-1].closeness > root.closeness
    assert evidence.customer_words[0] == "crime" and "crime" in evidence.product_words


def test_words_that_tell_nobody_apart_are_dropped_and_an_unsold_product_finds_its_audience():
    texts = [f"{'jazz' if p < 4 else 'crime'} boxed" for p in range(8)] + ["jazz boxed"]
    rng = np.random.default_rng(0)
    data = shop([4 * (c % 2) + rng.permutation(4)[:3] for c in range(80)], texts=texts)
    engine = fit("content-peers", data, {"word_share": 0.6})
    assert data.catalogue.words.vocabulary[engine.words].tolist() == ["crime", "jazz"]
    assert np.isfinite(engine.audience(ints([8]), NO_INTS)).tolist() == [True, False] * 40
