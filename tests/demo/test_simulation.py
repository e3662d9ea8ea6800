from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import combinations, pairwise
from random import Random
from statistics import mean, median

import pytest

from storefront.demo.script import STORES, fixture, read_script
from storefront.demo.simulation.market import Market
from storefront.demo.simulation.people import population
from storefront.demo.simulation.year import Year

END = datetime(2026, 3, 10, 0, 5, tzinfo=UTC)


@cache
def simulate(slug, size=500):
    """The wares by id, and each person with all that they did."""
    script, rng = read_script(slug), Random(0)
    market = Market(script, fixture(slug, "products.csv"), END, rng)
    lives = [
        (person, [act for visit in Year(person, market).live() for act in visit.acts])
        for person in population(script, size, rng)
    ]
    return {ware.id: ware for ware in market.wares}, lives


def done(acts, deed):
    return [act for act in acts if act.deed == deed]


@pytest.mark.parametrize("slug", STORES)
def test_a_script_names_only_what_its_catalogue_holds(slug):
    script, (wares, _) = read_script(slug), simulate(slug)
    named = {*script.follows, *script.refill_days, *script.seasons}
    named.update(path for taste in script.tastes.values() for path in taste.dislikes)
    assert [path for path in named if not any(w.within(path) for w in wares.values())] == []
    shelves = [*script.follows.values(), *(taste.likes for taste in script.tastes.values())]
    assert set().union(*shelves) <= {ware.category for ware in wares.values()}
    assert {*script.trends.rising, *script.trends.fading} <= wares.keys()


@pytest.mark.parametrize("slug", STORES)
def test_the_year_runs_up_to_its_end_and_never_past_it(slug):
    times = [act.when for _, acts in simulate(slug)[1] for act in acts]
    assert END - timedelta(days=1) < max(times) <= END
    assert END - timedelta(days=365) <= min(times) < END - timedelta(days=355)


def test_one_seed_gives_one_year():
    assert simulate.__wrapped__("media", 20)[1] == simulate.__wrapped__("media", 20)[1]


@pytest.mark.parametrize("slug", STORES)
def test_many_orders_hold_several_products(slug):
    orders = Counter(act.when for _, acts in simulate(slug)[1] for act in done(acts, "purchase"))
    assert mean(lines > 1 for lines in orders.values()) > 0.3


def test_titles_that_are_bought_together_are_mostly_of_one_kind():
    wares, lives = simulate("media")
    orders = defaultdict(list)
    for person, acts in lives:
        for act in done(acts, "purchase"):
            orders[person.number, act.when].append(wares[act.product].category)
    assert mean(a == b for kinds in orders.values() for a, b in combinations(kinds, 2)) > 0.5


def test_a_jazz_lover_rates_jazz_well_above_their_side_interests():
    wares, lives = simulate("media")
    stars = defaultdict(list)
    for person, acts in lives:
        if "CDs > Jazz" in person.taste.likes and person.rater == "even":
            for act in done(acts, "rating"):
                stars[wares[act.product].category].append(act.stars)
    assert mean(stars["CDs > Jazz"]) > mean(stars["Videos > Crime and Noir"]) + 0.45


def test_most_media_shoppers_rate_twenty_titles():
    assert mean(len(done(acts, "rating")) >= 20 for _, acts in simulate("media")[1]) > 0.8


def test_raters_are_generous_harsh_or_contrary():
    wares, lives = simulate("media")
    stars = defaultdict(list)
    for person, acts in lives:
        for act in done(acts, "rating"):
            stars[person.rater, wares[act.product].category in person.taste.likes].append(act.stars)
    assert mean(stars["generous", False]) - 0.5 > mean(stars["even", False])
    assert mean(stars["harsh", False]) + 0.5 < mean(stars["even", False])
    assert mean(stars["even", True]) > mean(stars["even", False]) + 1
    assert mean(stars["contrary", True]) < mean(stars["contrary", False]) - 1


def test_students_buy_the_student_laptops():
    bought = defaultdict(list)
    for person, acts in simulate("computers")[1]:
        scholar = any(act.product.startswith("pellam-scholar") for act in done(acts, "purchase"))
        bought[person.demographics.get("work") == "student"].append(scholar)
    assert mean(bought[True]) > 3 * mean(bought[False])


def test_accessories_follow_the_machine_that_they_fit():
    wares, lives = simulate("computers")
    delays = []
    for _, acts in lives:
        machines = {}
        for act in done(acts, "purchase"):
            machines.setdefault(wares[act.product].series, act.when)
            if act.product == "norvane-aero-dock":
                delays.append((act.when - machines["Aero"]).days)
    assert 0.5 < delays.count(0) / len(delays) < 0.9


def test_ink_is_bought_again():
    gaps = []
    for _, acts in simulate("computers")[1]:
        times = [a.when for a in done(acts, "purchase") if a.product == "inkwyn-jet-black-ink"]
        gaps += [(later - earlier).days for earlier, later in pairwise(times)]
    assert 50 <= median(gaps) <= 70


def test_a_rising_title_gains_on_the_rest():
    acts = [act for _, acts in simulate("media")[1] for act in acts]
    rising = read_script("media").trends.rising
    late = Counter(act.when > END - timedelta(days=120) for act in acts if act.product in rising)
    everything = mean(act.when > END - timedelta(days=120) for act in acts)
    assert late[True] / late.total() > 1.4 * everything
