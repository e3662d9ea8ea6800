"""The revenue plan, from its outlook to its last showing."""

import pytest
from django.core.exceptions import ValidationError

from recommender.analyzer import auto
from storefront.campaigns.plans import options, solving
from storefront.campaigns.plans.progress import (
    count_impressions,
    queue_solving,
    switch_off,
    switch_on,
    update_plan,
)
from storefront.catalogue.models import Product
from storefront.jobs.models import Job
from storefront.jobs.queue import run_due
from storefront.serving.models import Placement
from storefront.serving.pipeline import impressions
from tests.campaigns.simulated import ids, make_plan, plan_impressions
from tests.stores import product


def solved(plan):
    queue_solving(plan)
    run_due()
    plan.refresh_from_db()
    return plan


def test_simulated_traffic_delivers_every_minimum_though_the_forecast_is_too_high(store, clock):
    quotas = {"jazz-0": 150, "rock-0": 100, "crime-0": 60, "rock-11": (10, 25)}
    plan = make_plan(store, quotas, places=1, lists_a_day=330)
    switch_on(plan)
    run_due()
    seen = plan_impressions(store, clock, days=2, a_day=300, rounds_a_day=6)
    for quota in plan.quotas.all():
        assert quota.shown == seen[quota.product.external_id] >= quota.minimum
    assert seen["rock-11"] <= 25
    plan.refresh_from_db()
    assert not plan.active and not plan.allocation


def test_the_outlook_shows_gain_and_cost_and_changes_nothing_until_switched_on(plain_store):
    dear = product(plain_store, ids(plain_store, top=12)[-1])
    dear.price = 5_000
    dear.save()
    before = ids(plain_store)
    plan = solved(make_plan(plain_store, {}, places=1))
    usual, planned = zip(*map(plan.outlook["expected"].get, ["revenue", "relevance"]), strict=True)
    assert planned[0] > usual[0] and planned[1] < usual[1]
    assert ids(plain_store) == before
    switch_on(plan)
    run_due()
    assert ids(plain_store)[0] == dear.external_id
    assert dear.external_id not in ids(plain_store, keywords="zeppelin")


def test_an_impossible_plan_names_what_it_cannot_meet(plain_store, clock, merchandiser):
    plan = solved(make_plan(plain_store, {"jazz-0": 5_000, "rock-0": 10}, lists_a_day=100))
    text = merchandiser.get(f"/console/shop/plans/{plan.pk}/").text
    assert "Jazz title 0 falls short by 4,8" in text and "Rock title 0 falls" not in text


def test_a_plan_knows_that_its_placements_filters_keep_a_product_out(plain_store):
    Placement.objects.create(store=plain_store, name="for-you", title="Cheap", filters="price<15")
    plan = solved(make_plan(plain_store, {"jazz-0": 5, "jazz-11": 5}, lists_a_day=100))
    assert [round(quota.shortfall) for quota in plan.quotas.all()] == [0, 5]


def test_a_margin_plan_without_costs_says_so(plain_store):
    Product.objects.update(cost=None)
    solved(make_plan(plain_store, {}, objective="margin"))
    assert "a price and a cost" in Job.objects.get(kind="plan", state="failed").message


def test_impressions_are_counted_once_by_two_workers(plain_store, clock):
    plan = make_plan(plain_store, {ids(plain_store)[0]: 5})
    clock.pass_(seconds=1)
    switch_on(plan)
    ids(plain_store)
    impressions.flush()
    clock.pass_(minutes=5)
    count_impressions(plan)
    count_impressions(plan)
    assert plan.quotas.get().shown == 1


def test_switching_off_keeps_the_impressions_so_far_and_counts_none_after(plain_store, clock):
    plan = make_plan(plain_store, {ids(plain_store, preview=True)[0]: 5})
    for switch in (switch_on, switch_off, switch_on, switch_off):
        plan.refresh_from_db()
        switch(plan)
        clock.pass_(seconds=2)
        ids(plain_store)
        impressions.flush()
        clock.pass_(seconds=2)
    clock.pass_(minutes=1)
    run_due()
    assert plan.quotas.get().shown == 2


def test_a_slow_plan_leaves_the_worker_nine_tenths_of_its_time(plain_store, clock, monkeypatch):
    solve = solving.solve
    monkeypatch.setattr(solving, "solve", lambda problem: clock.pass_(minutes=10) or solve(problem))
    plan = make_plan(plain_store, {"jazz-0": 5})
    switch_on(plan)
    run_due()  # twenty minutes: the outlook, and the allocation
    for minutes, jobs in ((175, 1), (10, 2)):
        clock.pass_(minutes=minutes)
        plan.refresh_from_db()
        update_plan(plan)
        assert Job.objects.filter(kind="plan").count() == jobs


def test_a_plan_that_is_being_solved_is_not_queued_again(plain_store):
    plan = make_plan(plain_store, {})
    switch_on(plan)
    Job.objects.filter(kind="plan").update(state=Job.State.RUNNING)
    update_plan(plan)
    assert Job.objects.filter(kind="plan").count() == 1


def test_a_large_stores_plan_is_calibrated_without_learning_the_blend_again(store, monkeypatch):
    monkeypatch.setattr(options, "RELEARN_UP_TO_EVENTS", 0)
    monkeypatch.setattr(auto, "learn", lambda *_: pytest.fail("The blend was learnt again."))
    assert solved(make_plan(store, {"jazz-0": 5})).outlook["sales"] > 0


def test_two_plans_cannot_share_a_placement_and_a_day(plain_store):
    switch_on(make_plan(plain_store, {}))
    with pytest.raises(ValidationError, match="has this placement"):
        switch_on(make_plan(plain_store, {}))
