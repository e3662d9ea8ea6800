"""The dashboard's stats, and experiments."""

import random
from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.db.models import Sum

from storefront.campaigns.analytics import experiments
from storefront.campaigns.models import DailyStats, Experiment
from storefront.serving.models import Click, Impression
from tests.campaigns.simulated import strip, work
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
    assert "<dd>16.7%</dd>" in text and "<title>best-sellers, " in text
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
