"""A store's overview, and the plain answer of the accuracy page."""

from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.db.models import F
from django.utils import timezone

from storefront.campaigns.models import DailyStats
from storefront.campaigns.roles import GROUP
from storefront.catalogue.models import Product, Store
from storefront.customers.models import Event
from storefront.jobs.models import Job
from storefront.serving.models import Evaluation, Placement
from storefront.serving.training.evaluation_summary import Lift
from tests.stores import act, build, two_aisle_store


def overview(client, slug="shop"):
    return client.get(f"/console/{slug}/").text


def evaluated(store, **recalls):
    """Stores a test of 400 returning customers. An engine without hits never answered."""
    results = []
    for engine, recall in recalls.items():
        estimate = recall, 0.01
        ranking = {"cases": 400, "ndcg": estimate, "recall": estimate, "catalogue_share": 0.5}
        rankings = {"discover": ranking | {"coverage": float(recall > 0)}}
        result = {"engine": engine.replace("_", "-"), "seconds": 1, "rating": None}
        results.append(result | {"rankings": rankings})
    now = timezone.now()
    Evaluation.objects.create(store=store, period_start=now, period_end=now, results=results)


def test_an_empty_store_is_told_what_to_bring(admin_client, client):
    Store.objects.create(slug="shop", name="Shop")
    text = overview(admin_client)
    assert "Not ready yet" in text and "no products yet" in text and "Import a file" in text
    clerk = User.objects.create_user("clerk", is_staff=True)
    clerk.groups.add(Group.objects.get(name=GROUP))
    client.force_login(clerk)
    assert "Ask an administrator" in overview(client) and "/data/" not in overview(client)


def test_a_small_shop_is_well_and_is_offered_the_test_that_will_not_run_by_itself(
    admin_client, store
):
    Job.objects.all().delete()
    text = overview(admin_client)
    assert "All is well" in text and "from 90 orders" in text
    assert "this store has 270" in text and "Test the lists" in text


def test_a_few_clicks_today_do_not_make_old_orders_fresh(admin_client):
    store = two_aisle_store()
    midnight = datetime(2011, 12, 9, tzinfo=UTC)
    Event.objects.update(timestamp=F("timestamp") - timedelta(days=8_000))
    act(store, "purchase", "jazz-1", "c0", timestamp=midnight, order_id="last")
    for number in range(3):
        act(store, "view", f"rock-{number}", "c0")
    build(store, "auto")
    Event.objects.filter(kind=Event.Kind.PURCHASE).delete()  # the snapshot alone must tell
    text = overview(admin_client)
    assert "Newest order: 9 Dec 2011" in text and "Import newer data" in text
    act(store, "purchase", "jazz-2", "c0")
    assert "Import newer data" not in overview(admin_client)


def test_a_failed_job_counts_until_it_has_run_well(admin_client, store):
    Job.objects.all().delete()
    Job.objects.create(kind="rebuild", store="shop", state=Job.State.FAILED)
    assert "The job “Rebuild” failed" in overview(admin_client)
    Job.objects.create(kind="rebuild", store="shop", state=Job.State.DONE)
    assert "All is well" in overview(admin_client)


def test_a_stopped_worker_and_a_sold_out_catalogue_are_problems(admin_client, store):
    Job.objects.create(kind="rebuild", store="shop", due_at=timezone.now() - timedelta(hours=1))
    Product.objects.update(active=False)
    text = overview(admin_client)
    assert "needs fixing" in text and "No worker" in text and "hidden or sold out" in text


def test_earnings_are_the_stores_own_of_the_last_thirty_days(admin_client, store):
    other, today = Store.objects.create(slug="other", name="Other"), timezone.now().date()
    for owner, age in (store, 0), (store, 20), (store, 40), (other, 0):
        day = today - timedelta(days=age)
        DailyStats.objects.create(store=owner, day=day, impressions=50, clicks=4, revenue=600.001)
    text = overview(admin_client)
    assert ">$1,200.00<" in text and "8 clicks on 100 suggestions" in text


@pytest.mark.parametrize("address", ["/console/shop/", "/console/shop/accuracy/"])
def test_the_headline_is_about_the_engine_that_the_shop_uses(admin_client, store, address):
    evaluated(store, auto=0.3, best_sellers=0.1, rules=0.04)
    assert "3.0 times as good as best sellers" in admin_client.get(address).text
    Placement.objects.create(store=store, name="for-you", title="For you", engine="rules")
    assert "Worse than best sellers" in admin_client.get(address).text


def test_an_engine_that_never_answered_is_named_and_not_scored(admin_client, store):
    evaluated(store, auto=0.3, best_sellers=0.1, bought_together=0)
    text = admin_client.get("/console/shop/accuracy/").text
    assert "0.000" not in text and "this kind of question: Bought together" in text


@pytest.mark.parametrize(
    ("cases", "recall", "baseline", "verdict"),
    [
        (400, 0.15, 0.1, "50% better than best sellers"),
        (400, 0.11, 0.1, "no clear difference from best sellers"),
        (400, 0.2, 0, "better than best sellers"),
        (12, 0.9, 0.1, "too few cases to tell"),
    ],
)
def test_a_verdict_claims_only_what_the_cases_show(cases, recall, baseline, verdict):
    assert Lift("discover", "auto", cases, recall, baseline, error=0.01).verdict == verdict
