"""Chapter §4 and §5.1, against SciPy, scikit-learn and examples worked by hand."""

from dataclasses import replace
from itertools import product as combinations

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance
from sklearn.metrics.pairwise import cosine_similarity

from recommender.arrays import ints
from recommender.data.events import RATING, VIEW
from recommender.engines.item_knn import ItemKnnConfig, cosine_neighbours, rating_neighbours
from recommender.engines.user_knn import engine as user_knn
from recommender.query import Query
from recommender.registry import fit
from recommender.scores import ReasonType
from tests.datasets import best, dataset, event, from_ratings, planted, taste_of

_ = np.nan
PLANTED = planted()
LITERAL = {"shrinkage": 0, "damping": 0, "overlap": 2, "ranking": "prediction"}
FULL = np.random.default_rng(0).integers(1, 6, (9, 12)).astype(float)
BOUGHT = np.random.default_rng(1).random((9, 12)) < 0.5
MEASURES = {
    "pearson": lambda x, y, middle: stats.pearsonr(x, y)[0],
    "constrained-pearson": lambda x, y, middle: 1 - distance.cosine(x - middle, y - middle),
    "spearman": lambda x, y, middle: stats.spearmanr(x, y)[0],
    "cosine": lambda x, y, middle: 1 - distance.cosine(x, y),
    "mean-squared-difference": lambda x, y, middle: 1 / (1 + np.mean((x - y) ** 2)),
}


def purchases(table):
    return dataset([event(customer, product) for customer, product in np.argwhere(table)])


def similarities(crowd):
    return crowd.space.similarities(crowd.preferences[[0]])


@pytest.mark.parametrize("measure", MEASURES)
def test_customers_ratings_are_compared_as_scipy_does(measure):
    engine = fit("user-knn", from_ratings(FULL), LITERAL | {"similarity": measure})
    expected = [MEASURES[measure](FULL[0], other, 3) for other in FULL]
    assert similarities(engine.raters)[1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("measure", MEASURES)
def test_purchases_are_compared_over_all_products(measure):
    members, found = similarities(
        fit("user-knn", purchases(BOUGHT), {"similarity": measure}).choosers
    )
    table = BOUGHT.astype(float)
    assert len(members) > 5
    expected = [MEASURES[measure](table[0], other, 0.5) for other in table[members]]
    assert found == pytest.approx(expected, abs=1e-6)


def test_pearson_sums_over_common_products_about_each_customers_own_mean():
    engine = fit("user-knn", from_ratings([[5, 3, 1, _], [4, 3, _, 5]]), LITERAL)
    # The deviations are (2, 0) about 3, and (0, -1) about 4.
    assert similarities(engine.raters)[1] == pytest.approx([1, 0])


def test_latent_semantic_indexing_compares_the_leading_singular_vectors():
    engine = fit("user-knn", purchases(BOUGHT), {"dimensions": 3, "similarity": "cosine"})
    left, values, _right = np.linalg.svd(BOUGHT.astype(float))
    expected = cosine_similarity(left[:, :3] * values[:3])[0]
    assert similarities(engine.choosers)[1] == pytest.approx(expected, abs=1e-4)


# Means 3, 4 and 3, and σ 1, 1 and 2. To customer 0, the similarities are 1 and -1.
SPREADS = from_ratings([[4, 2, _, _, _], [5, 3, 5, 3, _], [1, 5, 1, 5, _]])


@pytest.mark.parametrize(
    "method, expected",
    [
        ("weighted-average", 3 + ((5 - 3) - (1 - 3)) / 2),
        ("deviation-from-mean", 3 + ((5 - 4) - (1 - 3)) / 2),
        ("z-score", 3 + 1 * ((5 - 4) / 1 - (1 - 3) / 2) / 2),
    ],
)
def test_predictions_divide_by_the_absolute_similarities(method, expected):
    engine = fit(
        "user-knn", SPREADS, LITERAL | {"prediction": method, "neighbourhood": "threshold"}
    )
    found = engine.predict(Query.of_customer(SPREADS, 0), ints([2, 4]))
    assert found == pytest.approx([expected, np.nan], nan_ok=True)


def test_a_z_score_is_scaled_by_the_active_customers_spread():
    data = from_ratings([[7, 3, _, _], [6, 4, 6, 4]], scale=(0, 10))
    engine = fit("user-knn", data, LITERAL | {"prediction": "z-score"})
    assert engine.predict(Query.of_customer(data, 0), ints([2, 3])) == pytest.approx([7, 3])


def test_on_purchases_the_weighted_average_counts_a_neighbour_who_did_not_buy_as_zero():
    data = purchases([[1, 1, 0, 0], [1, 1, 1, 0], [1, 0, 0, 1]])
    engine = fit("user-knn", data, {"similarity": "cosine", "prediction": "weighted-average"})
    near, far = 2 / 6**0.5, 1 / 2
    values = engine.score(Query.of_customer(data, 0)).values
    assert values[2:] == pytest.approx([near / (near + far), far / (near + far)])


@pytest.mark.parametrize(
    "options, expected",
    [
        ({"neighbours": 2}, [1, 2]),
        ({"neighbourhood": "threshold", "threshold": 0.5}, [1]),
        ({"neighbourhood": "aggregate", "neighbours": 2}, [1, 3]),
    ],
)
def test_each_scheme_forms_its_own_neighbourhood(options, expected):
    """Customer 3 shares nothing with customer 0, and much with their closest neighbour."""
    baskets = [0, 1, 2], [0, 1, 3, 4], [2, 5], [3, 4]
    data = dataset([event(customer, p) for customer, own in enumerate(baskets) for p in own])
    engine = fit("user-knn", data, {"similarity": "cosine"} | options)
    assert engine.related(Query.of_customer(data, 0))[0].tolist() == expected


@pytest.mark.parametrize("measure", MEASURES)
def test_one_shared_product_rated_1_and_5_makes_no_neighbours(measure):
    data = from_ratings([[1, 4, 5, _, _], [5, _, _, 4, 2]])
    engine = fit("user-knn", data, LITERAL | {"similarity": measure, "neighbourhood": "threshold"})
    query = Query.of_customer(data, 0)
    assert not len(engine.related(query)[0])
    assert np.isnan(engine.predict(query, ints([3, 4]))).all()


@pytest.mark.parametrize("name", ["user-knn", "item-knn"])
def test_zero_is_a_rating_and_not_a_gap(name):
    data = from_ratings([[0, 10, _], [0, 10, 0], [0, 10, 0], [9, 1, 9]], scale=(0, 10))
    found = fit(name, data, LITERAL).predict(Query.of_customer(data, 0), ints([2]))
    assert found[0] < 2


@pytest.mark.parametrize(
    "measure, neighbourhood, method, dimensions",
    [
        *combinations(MEASURES, ["centre"], ["deviation-from-mean"], [0, 6]),
        ("pearson", "aggregate", "weighted-average", 0),
        ("pearson", "threshold", "z-score", 0),
    ],
)
@pytest.mark.parametrize("rated", [True, False])
def test_every_option_finds_a_newcomers_taste(measure, neighbourhood, method, dimensions, rated):
    data = (
        PLANTED if rated else replace(PLANTED, events=PLANTED.events[PLANTED.events.kind == VIEW])
    )
    options = {"similarity": measure, "neighbourhood": neighbourhood, "prediction": method}
    engine = fit("user-knn", data, options | {"dimensions": dimensions, "neighbours": 15})
    found = best(engine, Query(data.history(4), changed=True))
    assert [taste_of(product) for product in found] == [1] * 5


def test_neighbours_come_from_the_latest_shoppers_past_the_limit(monkeypatch):
    monkeypatch.setattr(user_knn, "MAX_MEMBERS", 2)
    data = dataset([event(c, p, age=10 - c) for c in range(5) for p in (0, 1, 2 + c)])
    assert sorted(fit("user-knn", data).related(Query.of_customer(data, 0))[0]) == [3, 4]


@pytest.mark.parametrize("measure", ["cosine", "pearson", "adjusted-cosine"])
def test_products_are_compared_over_their_co_raters(measure):
    table = np.where(np.random.default_rng(2).random(FULL.shape) < 0.8, FULL, np.nan)
    config = ItemKnnConfig(similarity=measure, **LITERAL)
    found = rating_neighbours(from_ratings(table).ratings, config).toarray()
    if measure == "adjusted-cosine":
        table -= np.nanmean(table, axis=1, keepdims=True)
    apart = distance.correlation if measure == "pearson" else distance.cosine
    for other in range(1, table.shape[1]):
        both = table[:, [0, other]][np.isfinite(table[:, [0, other]]).all(axis=1)]
        assert found[0, other] == pytest.approx(max(0, 1 - apart(*both.T)), abs=1e-6)


def test_products_are_compared_by_cosine_over_all_buyers():
    found = cosine_neighbours(purchases(BOUGHT).customer_products(), keep=20).toarray()
    assert found == pytest.approx(cosine_similarity(BOUGHT.T) - np.eye(12), abs=1e-6)


def test_a_products_rating_is_the_weighted_average_of_its_neighbours():
    data = from_ratings([[_, 5, 2], [3, 3, 4], [4, 4, 3]])
    engine = fit("item-knn", data, LITERAL | {"similarity": "cosine"})
    query, expected = Query.of_customer(data, 0), (1 * 5 + 24 / 25 * 2) / (1 + 24 / 25)
    assert engine.predict(query, ints([0])) == pytest.approx([expected])
    evidence = engine.explain(query, 0)
    assert [(one.number, one.preference) for one in evidence.neighbours] == [(1, 5), (2, 2)]
    assert evidence.rating == pytest.approx(expected)


def test_a_viewed_product_leads_to_its_companions_in_a_rating_store():
    scores = fit("item-knn", PLANTED).score(Query(viewed=ints([45])))
    assert set(taste_of(scores.products)) == {2}
    assert set(scores.source_item) == {45} and set(scores.reason_type) == {ReasonType.ALSO_CHOSEN}


@pytest.mark.parametrize("name", ["user-knn", "item-knn"])
def test_one_glowing_rating_does_not_outrank_many_good_ones(name):
    fans = [[5, 1, 5, 1, 4.5, _]] * 8
    data = from_ratings([[5, 1, 5, 1, _, _], *fans, *[[5, 1, _, _, _, 5]] * 3])
    query = Query.of_customer(data, 0)
    assert best(fit(name, data, {"overlap": 2}), query, 1) == [4]


@pytest.mark.parametrize("name", ["user-knn", "item-knn", "rules"])
def test_an_order_of_1000_lines_and_a_crawler_swamp_nothing(name):
    usual = [event(c, p, order=c) for c in range(12) for p in (2 * (c % 2), 2 * (c % 2) + 1)]
    bulk = [event(12, p, order=12) for p in range(1_000)]
    crawl = [event(-1, p % 1_000, VIEW, visit=0) for p in range(100_000)]
    scores = fit(name, dataset(usual + bulk + crawl)).score(Query(basket=ints([0])))
    assert scores.values[scores.products == 1] > 3 * scores.values[scores.products > 1].max(
        initial=0
    )


@pytest.mark.parametrize("name", ["user-knn", "item-knn", "rules", "content-profile"])
def test_two_tastes_with_one_best_seller_get_different_lists(name):
    everyone = [event(c, 0, RATING, 5) for c in range(PLANTED.n_customers)]
    log = PLANTED.events.followed_by(dataset(everyone).events).tidy()
    data = replace(PLANTED, events=log)
    engine = fit(name, data)
    first, second = (set(best(engine, Query.of_customer(data, c))) for c in (1, 2))
    assert first and second and not first & second
