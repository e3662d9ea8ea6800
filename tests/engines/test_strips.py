"""Lists that a merchandiser would sign off: alternatives, companions, variety and exploration."""

import numpy as np

from recommender.arrays import floats, ints
from recommender.data.events import History
from recommender.data.kinds import BASKET, RATING, VIEW
from recommender.exploration import explore
from recommender.query import Query
from recommender.registry import fit
from recommender.scores import ReasonType
from recommender.variety import Variety
from tests.datasets import best, dataset, event, from_ratings


def orders(baskets, customer=-1, first=0, age=0.0):
    return [
        event(customer, product, order=first + number, age=age)
        for number, basket in enumerate(baskets)
        for product in basket
    ]


def random_orders(count=1_500, products=200):
    """Popularity is skewed, order sizes vary, and no two products belong together."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(5, products + 5)
    return [
        event(-1, product, order=order, age=order % 300)
        for order in range(count)
        for product in rng.choice(products, rng.integers(1, 7), False, shares / shares.sum())
    ]


def similar(data, product, **parts):
    return best(fit("similar", data), Query(viewed=ints([product]), **parts), 10)


def test_similar_needs_no_orders_and_keeps_to_the_kind_and_the_price():
    texts = ["road bottle", "road bike", "mountain bottle", "hydration pack", "wool sock", "", ""]
    kinds = ["drink", "bikes", "drink", "drink", "socks", "none", "none"]
    data = dataset([], texts, kinds, prices=[2, 429, 3, 6, 2, 1, 1])
    assert similar(data, 0, candidates=ints(range(5))) == [2, 3]
    assert similar(data, 0, candidates=ints([1, 3])) == [3]
    assert similar(data, 0)[0] == 2


def test_similar_leaves_out_what_has_long_stopped_selling():
    events = [event(-1, 0, order=day, age=day) for day in range(365)]
    events += [event(-1, 1, order=day, age=day) for day in range(200, 365)]
    events += [event(-1, 2, order=300, age=300)]
    texts = ["red mug", "red mug large", "blue mug", "green mug"]
    assert sorted(similar(dataset(events, texts), 0)) == [2, 3]


def test_shared_viewers_make_an_alternative_but_shared_buyers_do_not():
    events = orders([(0, 1)] * 20)
    events += [event(-1, product, VIEW, visit=visit) for visit in range(20) for product in (0, 2)]
    assert similar(dataset(events, ["kettle", "descaler", "samovar"]), 0) == [2]


def test_one_articles_sizes_do_not_crowd_out_the_alternatives():
    assert 201 in similar(dataset([], ["linen shirt"] * 201 + ["cotton shirt"]), 0)


def test_bought_together_finds_a_planted_pair_and_hardly_any_by_chance():
    engine = fit("bought-together", dataset(random_orders() + orders([(90, 150)] * 6, first=2_000)))
    scores = engine.score(Query(basket=ints([90])))
    assert (scores.products, scores.source_item) == (150, 90)
    assert scores.reason_type == ReasonType.TOGETHER
    assert engine.companions.nnz <= 2 + 0.05 * 200


def test_one_order_or_one_customer_is_no_evidence():
    events = random_orders() + orders([(200, 201)], first=2_000)
    events += orders([(202, 203)] * 5_000, customer=0, first=3_000)
    engine = fit("bought-together", dataset(events))
    assert not len(engine.score(Query(basket=ints([200, 202]))))


def test_browsing_guests_do_not_make_a_best_seller():
    for guests in (30, 1_000):
        adds = [event(-1, 199, BASKET, visit=visit) for visit in range(guests)]
        assert 199 not in best(fit("best-sellers", dataset(random_orders() + adds)), Query(), 10)


def test_browsing_still_ranks_a_store_that_has_hardly_sold():
    adds = [event(-1, p, BASKET, visit=1_000 * p + n) for p in range(3) for n in range(100 * p)]
    assert best(fit("best-sellers", dataset(adds + orders([[0]]))), Query()) == [2, 1, 0]


def test_variety_keeps_one_of_a_name_and_few_of_a_family():
    names = ["Jumbo bag red spot", "JUMBO BAG  RED SPOT", "Jumbo bag owls", "Jumbo bag apples"]
    names += ["Red spot teapot", "Red spot apron", "", ""]
    variety = Variety.of(dataset([], names, prices=[2, 2, 2, 2, 9, 5, 1, 1]).catalogue)
    everything = ints(range(10))  # the last two are newer than the catalogue
    assert variety.keep(everything, 20).tolist() == [0, 2, 3, 4, 5, 6, 7, 8, 9]
    assert variety.keep(everything, 4, per_family=2).tolist() == [0, 2, 4, 5]
    assert variety.keep(ints([1, 2, 3, 4]), 9, 2, taken=ints([0])).tolist() == [1, 3]


def test_exploration_tries_everything_and_settles_on_what_is_clicked():
    rng, rates = np.random.default_rng(0), [0.01, 0.01, 0.12, 0.01]
    impressions, clicks = np.zeros((2, 4))
    for seed in range(1_500):
        (shown,) = explore(impressions, clicks, np.zeros(4), 1, seed)
        impressions[shown] += 1
        clicks[shown] += rng.random() < rates[shown]
    assert impressions.min() > 0 and impressions[2] > 1_000


def test_exploration_prefers_what_is_like_the_shoppers_own():
    firsts = [explore(*np.zeros((2, 3)), floats([0, 0.8, 0]), 1, seed)[0] for seed in range(100)]
    assert firsts.count(1) > 80
    assert not len(explore(*np.zeros((3, 0)), 2, 0))


def test_one_low_rating_does_not_lower_every_projection_by_much():
    rng = np.random.default_rng(0)
    table = 4 + rng.normal(0, 0.5, (100, 1)) + rng.normal(0, 0.3, (100, 30))
    one_star = Query(History(ints([0]), np.int8([RATING]), floats([1]), floats([0])))
    alone = dataset([event(0, 0, RATING, 1)], ["a", "b", "c"])
    for data, least in ((from_ratings(table.clip(1, 5)), 3), (alone, 2.5)):
        engine = fit("factors" if data is not alone else "best-sellers", data)
        assert engine.predict(one_star, ints([1, 2])).min() > least
