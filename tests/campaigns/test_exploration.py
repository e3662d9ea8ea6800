"""The share of "For you" that tries new products."""

from collections import Counter

import pytest

from storefront.campaigns.exploration import serving
from storefront.campaigns.models import TrialStats
from storefront.campaigns.page_server import PageServer
from storefront.catalogue.models import Product
from storefront.customers.models import Event
from storefront.serving.models import Placement, Rule
from storefront.serving.pipeline.impressions import log_click
from storefront.serving.pipeline.placements import PlacementCall
from tests.campaigns.simulated import shopper, strip, work
from tests.stores import act, build, product

VISITS = [f"v{number}" for number in range(60)]


@pytest.fixture
def store(plain_store):
    Product.objects.filter(external_id="jazz-1").update(name="Blue trumpet sessions")
    build(plain_store, "best-sellers")
    return plain_store


def launch(store, name="Blue trumpet sessions, volume two"):
    return Product.objects.create(store=store, external_id=name, name=name, price=10)


def tried(*args, **call):
    return [item for item in strip(*args, **call).items if item.engine == "explore"]


def tries(store, customer="", **call):
    return sum(len(tried(store, customer, visit, preview=True, **call)) for visit in VISITS)


def test_a_sibling_reaches_the_buyers_of_the_original_and_few_others_before_a_rebuild(store):
    sibling = launch(store)
    for number in range(10):
        launch(store, f"Garden hose mark{number}")
    buyer = Event.objects.filter(product__external_id="jazz-1").first().customer.external_id
    seen = [item for visit in VISITS for item in tried(store, buyer, visit, preview=True)]
    reasons = [item.reason for item in seen if item.product_id == sibling.external_id]
    assert len(reasons) > 20 and set(reasons) == {"New, and similar to Blue trumpet sessions"}
    assert 3 < tries(store, "c1") < 18


def test_it_takes_one_place_and_holds_still_while_the_counts_move(store):
    for number in range(5):
        launch(store, f"Garden hose mark{number}")
    first = [strip(store, visit=visit).items for visit in VISITS]
    work(store)
    assert TrialStats.objects.exists() and {len(items) for items in first} == {6}
    assert (
        sum(strip(store, visit=v).items != items for v, items in zip(VISITS, first, strict=True))
        <= 1
    )


def test_it_learns_from_clicks_and_gives_up_on_what_is_ignored(store, monkeypatch):
    monkeypatch.setattr(serving, "MIN_SHARE", 1)
    liked, _ = launch(store, "Garden hose"), launch(store, "Desk lamp")

    def round_(name):
        seen = Counter()
        for visit in VISITS:
            shown = strip(store, visit=name + visit)
            seen.update(item.name for item in shown.items if item.engine == "explore")
            if shown.items[2].name == liked.name:
                log_click(store.pk, shown.id, liked.pk)
        work(store)
        return seen

    assert round_("a")["Desk lamp"] > 10
    assert round_("b")["Desk lamp"] < 3
    monkeypatch.setattr(serving, "FAIR_TRIAL", 10)
    Product.objects.filter(pk=liked.pk).update(stock=0)
    assert not round_("c")


def test_it_obeys_rules_lists_and_dislikes(store):
    new = launch(store)
    assert tries(store, "c1")
    jazz = product(store, "jazz-1").categories.get().pk
    assert not tries(store, among=list(range(12))) and not tries(store, categories=[jazz])
    assert not tries(store, keywords="jazz") and not tries(store, engine="best-sellers")
    for action in ("block", "bury", "restrict"):
        rule = Rule.objects.create(store=store, name="No", action=action)
        rule.products.add(product(store, "jazz-1") if action == "restrict" else new)
        assert not tries(store)
        rule.delete()
    act(store, "dislike", new.external_id, "c1")
    assert not tries(store, "c1")


def test_it_obeys_the_placements_filters(store):
    launch(store)
    for filters, allowed in (("price>11", False), ("price<15", True)):
        Placement.objects.update_or_create(
            store=store, name="for-you", defaults={"filters": filters}
        )
        assert bool(tries(store)) == allowed


def test_it_is_on_in_for_you_and_off_in_the_api_until_switched(store):
    launch(store)
    assert tries(store) and not tries(store, name="api") and not tries(store, name="no-results")
    Placement.objects.create(store=store, name="for-you", title="For you", explore=False)
    Placement.objects.create(store=store, name="api", title="API", explore=True)
    assert not tries(store) and tries(store, name="api")


def test_a_store_without_new_products_runs_no_statement(store, django_assert_num_queries):
    strip(store, "c0", "first")
    servers = [PageServer(shopper(store, "c0", visit)) for visit in VISITS]
    with django_assert_num_queries(0):
        strips = [server.serve(PlacementCall("for-you")) for server in servers]
    assert {item.engine for each in strips for item in each.items} == {"best-sellers"}
