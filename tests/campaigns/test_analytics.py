"""The dashboard's stats, and experiments."""

import random
from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.db.models import Sum

from storefront.campaigns.analytics import experiments
from storefront.campaigns.models import DailyStats, Experiment
from storefront.customers.models import Customer, Event
from storefront.customers.recording import join_visit
from storefront.serving.models import Click, Impression
from tests.api.calls import Caller
from tests.campaigns.simulated import strip, work
from tests.shop.shopping import Tab
from tests.stores import act, product


@pytest.fixture
def store(plain_store):
    return plain_store


def click(store, clock, answer, product_pk=None):
    product_pk = product_pk or product(store, answer.items[0].product_id).pk
    Click.objects.create(
        store=store, impression_id=answer.id, product_id=product_pk, clicked_at=clock.now
    )
    return answer.items[0].product_id


def totals(**where):
    sums = (Sum(name) for name in ("impressions", "clicks", "basket_adds", "revenue"))
    return list(DailyStats.objects.filter(**where).aggregate(*sums).values())


def started(store, **fields):
    experiment = Experiment.objects.create(store=store, name="Trial", salt="fixed", **fields)
    experiments.start(experiment)
    return experiment


def test_a_sale_is_credited_once_to_the_last_click_within_a_week(store, clock):
    chosen = click(store, clock, strip(store, "c0", "v1"))
    clock.pass_(minutes=1)
    assert click(store, clock, strip(store, "c0", "v1", name="no-results")) == chosen
    clock.pass_(days=1)
    sale = {"quantity": 2, "price": Decimal("7.5")}
    act(store, "basket", chosen, "c0")
    act(store, "purchase", chosen, "c0", **sale)
    act(store, "purchase", chosen, "c1", **sale)
    work(store)
    clock.pass_(days=8)
    act(store, "purchase", chosen, "c0", **sale)
    work(store)
    work(store)
    assert totals(placement="for-you") == [6, 1, 0, 0]
    assert totals(placement="no-results", engine="best-sellers") == [6, 1, 1, 15]


def test_a_click_on_a_product_that_the_list_did_not_hold_is_ignored(store, clock):
    other = product(store, strip(store, top=36, preview=True).items[-1].product_id).pk
    click(store, clock, strip(store, visit="v1"), other)
    work(store)
    assert totals() == [6, 0, 0, 0]


def test_the_dashboard_outlives_the_log_and_never_reads_it(
    store, clock, merchandiser, django_assert_max_num_queries
):
    click(store, clock, strip(store, visit="v1"))
    work(store)
    clock.pass_(days=20)
    work(store)
    Impression.objects.all().delete()
    work(store)
    merchandiser.force_login(User.objects.get())
    with django_assert_max_num_queries(30) as ran:
        text = merchandiser.get("/console/shop/dashboard/?by=engine").text
    assert "<dd>16.7%</dd>" in text and "<title>Best sellers, " in text
    assert not any("serving_impression" in query["sql"] for query in ran.captured_queries)


def test_shoppers_are_split_stably_and_evenly(store):
    started(store, setting_b="hidden", measure="ordered")
    hidden = [{strip(store, f"c{n}", visit) is None for visit in "ab"} for n in range(45)]
    assert all(len(each) == 1 for each in hidden)
    assert 70 < sum(strip(store, visit=f"v{n}") is None for n in range(200)) < 130
    assert all(strip(store, visit=f"v{n}", engine="best-sellers") for n in range(10))


def test_an_experiment_is_too_early_at_first_and_then_finds_the_better_arm(store, clock):
    experiment, rng = (
        started(store, setting_b="hidden", measure="ordered", days=1),
        random.Random(0),
    )

    def shop(visits):
        for visit in visits:
            strip(store, visit=f"v{visit}")
            seen = strip(store, visit=f"v{visit}")  # a reload is not another shopper
            if rng.random() < (0.3 if seen else 0.1):
                act(store, "purchase", "jazz-0", visit_id=f"v{visit}")
            clock.pass_(seconds=1)

    def result():
        work(store)
        experiment.refresh_from_db()
        return experiments.results(experiment)[0]

    shop(range(40))
    assert result().difference is None
    shop(range(40, 400))
    clock.pass_(days=1)
    found = result()
    assert found.a.shoppers + found.b.shoppers == 400
    assert found.difference.winner == "A" and found.difference.low < -0.2 < found.difference.high
    assert all(strip(store, visit=f"v{visit}") for visit in range(10))
    Impression.objects.all().delete()
    assert result() == found


def spent(experiment):
    """Shoppers and their spending, in both arms together."""
    experiment.refresh_from_db()
    a, b = experiment.totals["revenue"]
    return a[0] + b[0], a[2] + b[2]


@pytest.mark.parametrize("days_later", [0, 20])
@pytest.mark.parametrize("kept", [0, 1])
def test_returns_come_off_revenue_whenever_they_are_loaded(store, clock, kept, days_later):
    experiment = started(store, days=1)
    chosen = click(store, clock, strip(store, "c0", "v1"))
    act(store, "purchase", chosen, "c0", quantity=3, price=10, order_id="late")
    for _ in range(2):
        clock.pass_(days=days_later / 2, minutes=1)
        work(store)
    assert totals()[3] == 30 and spent(experiment) == (1, 30)
    Event.objects.filter(order_id="late").update(quantity=kept, returned=3 - kept)
    work(store)
    assert totals() == [6, 1, 0, 10 * kept] and spent(experiment) == (1, 10 * kept)


def test_an_order_loaded_weeks_later_is_credited_though_its_product_is_archived(store, clock):
    chosen, then = click(store, clock, strip(store, "c0", "v1")), clock.now
    for days in (1, 20):
        clock.pass_(days=days)
        work(store)
    act(store, "purchase", chosen, "c0", price=10, timestamp=then)
    product(store, chosen).delete()
    work(store)
    assert totals(day=then.date()) == [6, 1, 0, 10]


def test_an_add_from_a_cards_own_button_counts(store):
    tab = Tab(store)
    shown = strip(store, visit="elsewhere")
    tab.press("add", shown.items[0].product_id, **{"from": shown.id})
    work(store)
    assert totals(placement="for-you")[1:3] == [1, 1]


@pytest.mark.parametrize("signs_in", [False, True])
def test_a_guests_order_through_the_api_is_credited(store, signs_in):
    api = Caller(store)
    shown = api.get("recommendations", visit="v1").json()
    line = {"product_id": shown["items"][0]["product_id"]}
    api.post("clicks", line | {"id": shown["id"]})
    api.post("events", [line | {"event": "view", "visit_id": "v1"}])
    if signs_in:
        api.put("visits/v1", {"customer_id": "1042"})
    buyer = {"customer_id": "1042"} if signs_in else {"customer_id": None, "visit_id": "v1"}
    api.post("events", [line | buyer | {"event": "purchase", "order_id": "1", "price": 12}])
    work(store)
    assert totals(placement="api")[3] == 12


def test_a_guest_who_signs_up_counts_once_in_the_arm_that_they_met_first(store, clock):
    experiment = started(store, setting_b="hidden", measure="revenue")
    in_a = 0
    for number in range(12):
        visit, name = f"v{number}", f"new{number}"
        in_a += strip(store, visit=visit) is not None
        act(store, "view", "jazz-0", visit_id=visit)
        clock.pass_(minutes=1)
        join_visit(Customer.objects.create(store=store, external_id=name), visit)
        if number % 2:
            strip(store, name, visit)
        act(store, "purchase", "jazz-0", name, price=10, visit_id=visit if number % 3 else "")
    clock.pass_(minutes=1)
    work(store)
    assert spent(experiment) == (12, 120)
    assert experiment.totals["revenue"][0][:3] == [in_a, in_a, 10 * in_a]
