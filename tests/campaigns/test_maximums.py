"""The maximum of an advert or of a planned product is never passed."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from storefront.campaigns.adverts import advert_for
from storefront.campaigns.models import Campaign, Quota
from storefront.campaigns.page_server import PageServer
from storefront.campaigns.plans.progress import switch_on
from storefront.jobs.queue import run_due
from storefront.serving.pipeline.impressions import log_when_seen
from storefront.serving.pipeline.placements import PlacementCall
from tests.campaigns.simulated import ids, make_campaign, make_plan, shopper, work


@pytest.fixture
def store(plain_store):
    return plain_store


@pytest.fixture
def plan(store):
    plan = make_plan(store, {"crime-11": (15, 15)}, places=1, lists_a_day=5)
    switch_on(plan)
    run_due()
    return plan


def planned(server):
    items = server.serve(PlacementCall("for-you")).items
    assert len(items) == 6
    return "crime-11" in [item.product_id for item in items]


@pytest.mark.django_db(transaction=True)
def test_processes_that_hold_old_counts_never_pass_a_maximum(store, plan):
    campaign = make_campaign(store, "jazz-1", max_exposures=5)
    servers = [PageServer(shopper(store, visit=f"v{number}")) for number in range(40)]
    assert planned(PageServer(servers[0].shopper, preview=True))

    def visit(server):
        try:
            return server.advert("home") is not None, planned(server)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        assert list(map(sum, zip(*threads.map(visit, servers), strict=True))) == [5, 15]
    work(store)
    campaign.refresh_from_db()
    assert campaign.exposures == 5


def test_reloads_and_previews_take_nothing_from_a_maximum(store, plan):
    make_campaign(store, "jazz-1", max_exposures=5)
    for number in range(20):
        assert advert_for(shopper(store, visit="v"), "home")
        assert advert_for(shopper(store, visit=f"v{number}"), "home", preview=True)
        assert "crime-11" in ids(store, visit="v")
        assert "crime-11" in ids(store, visit=f"v{number}", preview=True)
    assert Campaign.objects.get().reserved == Quota.objects.get().reserved == 1


def test_a_maximum_holds_in_searches_and_for_callers_without_a_visit(store, plan):
    assert sum("crime-11" in ids(store, keywords="crime", top=12) for _ in range(20)) == 15


def test_saving_a_stale_campaign_gives_nothing_back_and_a_full_one_costs_no_statement(
    store, django_assert_num_queries
):
    stale = make_campaign(store, "jazz-1", max_exposures=1)
    make_campaign(store, "rock-1")
    seen = [advert_for(shopper(store, visit=f"v{n}"), "home").headline for n in range(20)]
    stale.save()
    visitors = [shopper(store, visit=f"w{n}") for n in range(20)]
    seen.append(advert_for(visitors[0], "home").headline)
    with django_assert_num_queries(0):
        seen += [advert_for(each, "home").headline for each in visitors]
    assert seen.count("jazz-1") == 1


def test_what_nobody_scrolled_to_is_given_back_after_a_day(store, clock, plan):
    def serve(name, count, **log):
        servers = (PageServer(shopper(store, visit=f"{name}{n}"), **log) for n in range(count))
        return sum(map(planned, servers))

    assert serve("seen", 5) + serve("unseen", 20, log=log_when_seen) == 15
    for hours, more in ((2, 0), (24, 10)):
        clock.pass_(hours=hours)
        work(store)
        assert serve(f"after {hours}", 30) == more
