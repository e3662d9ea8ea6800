"""Rules, segments and promotion lists, on the shop's path."""

from datetime import timedelta

import pytest

from storefront.campaigns.adverts import advert_for
from storefront.campaigns.models import PromotionList
from storefront.catalogue.models import Category
from storefront.customers.models import Customer
from storefront.serving.models.rules import Rule, Segment, today
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.rules import match_rules
from tests.campaigns.simulated import ids, make_campaign, make_plan, shopper, strip, work
from tests.stores import product


@pytest.fixture
def store(plain_store):
    return plain_store


def make_rule(store, action, *product_ids, categories=(), **conditions):
    rule = Rule.objects.create(store=store, name=f"My {action}", action=action, **conditions)
    rule.products.set(product(store, each) for each in product_ids)
    rule.categories.set(map(category, categories))
    return rule


def category(name):
    return Category.objects.get(name=name)


def pinned(*args, **parts):
    return strip(*args, **parts).items[0].rule == "My pin"


def test_each_action_moves_the_list_and_names_its_rule(store):
    first, second, *_, last = ids(store, top=36)
    make_rule(store, "bury", first)
    make_rule(store, "boost", last, factor=1000)
    items = strip(store, top=36).items
    assert [(item.product_id, item.rule) for item in (items[0], items[1], items[-1])] == [
        (last, "My boost"),
        (second, ""),
        (first, "My bury"),
    ]
    make_rule(store, "restrict", categories=["Books"])
    assert {each.split("-")[0] for each in ids(store, top=36)} == {"crime"}


def test_blocked_products_are_replaced_and_the_list_keeps_its_length(store):
    before = ids(store, top=5)
    make_rule(store, "block", *before[:2])
    assert ids(store, top=3) == before[2:]


def test_a_block_wins_over_pins_plans_and_adverts(store):
    make_rule(store, "pin", "jazz-1")
    make_campaign(store, "jazz-1")
    make_plan(store, {"jazz-1": 1000}, active=True)
    work(store)
    assert advert_for(shopper(store), "home")
    make_rule(store, "block", categories=["Music"])
    assert "jazz-1" not in ids(store, top=36)
    assert advert_for(shopper(store), "home") is None


@pytest.mark.parametrize("change", ["hide", "sell out", "delete"])
def test_a_pinned_or_advertised_product_that_goes_is_replaced_at_once(store, change):
    make_rule(store, "pin", "jazz-1")
    make_campaign(store, "jazz-1", guaranteed=10**6)
    make_campaign(store, "rock-1")
    advert_for(shopper(store), "home")
    work(store)
    assert ids(store)[0] == advert_for(shopper(store), "home").headline == "jazz-1"
    gone = product(store, "jazz-1")
    gone.active, gone.stock = change != "hide", 0 if change == "sell out" else None
    gone.delete() if change == "delete" else gone.save()
    assert len(ids(store)) == 6 and "jazz-1" not in ids(store)
    assert advert_for(shopper(store), "home").headline == "rock-1"


def test_a_rule_keeps_to_its_placement_and_its_days(store, clock):
    day = today(store) + timedelta(days=1)
    make_rule(store, "pin", "jazz-1", placement="for-you", starts_on=day, ends_on=day)
    assert not pinned(store)
    clock.pass_(days=1)
    assert pinned(store) and not pinned(store, name="no-results")
    clock.pass_(days=1)
    assert not pinned(store)


def test_a_category_condition_covers_what_lies_below_it(store):
    make_rule(store, "pin", "crime-1", page_category=category("Music"))
    assert pinned(store, categories=[category("Jazz").pk])
    assert pinned(store, products=[product(store, "rock-1").index])
    assert not pinned(store, categories=[category("Books").pk]) and not pinned(store)


def test_basket_conditions_must_all_hold(store):
    held = {"basket_product": product(store, "jazz-1"), "basket_category": category("Books")}
    make_rule(store, "pin", "rock-1", **held)
    assert pinned(store, basket=["jazz-1", "crime-4"])
    assert not pinned(store, basket=["jazz-1"]) and not pinned(store, basket=["crime-4"])


def test_a_segment_matches_by_purchases_and_attributes(store):
    Customer.objects.filter(external_id__in=["c0", "c2"]).update(demographics={"country": "UK"})
    segment = Segment.objects.create(
        store=store, name="Fans", bought_in=category("Jazz"), attribute="country", values="fr| uk"
    )
    make_rule(store, "pin", "rock-1", segment=segment)
    assert [pinned(store, who) for who in ("c0", "c2", "c3", "")] == [True, False, False, False]


def test_a_rule_does_not_widen_when_the_product_of_its_condition_is_deleted(store):
    make_rule(store, "pin", "rock-1", basket_product=product(store, "jazz-1"))
    product(store, "jazz-1").delete()
    assert not pinned(store)


def test_a_general_pin_stays_out_of_lists_that_state_a_fact(store):
    make_rule(store, "pin", "rock-1")
    assert "rock-1" not in ids(
        store, name="bought-together", products=[product(store, "jazz-1").index]
    )
    assert "rock-1" not in ids(store, keywords="crime")


def test_matching_runs_no_statement(store, django_assert_num_queries):
    segment = Segment.objects.create(store=store, name="Buyers", standing="buyer")
    make_rule(store, "boost", "jazz-1", segment=segment, ends_on=today(store))
    make_campaign(store, "jazz-1")
    who = shopper(store, "c0")
    advert_for(who, "home")
    with django_assert_num_queries(0):
        assert match_rules(who, ListRequest()).boost and advert_for(who, "home")


def test_the_promotions_strip_holds_todays_lists_and_nothing_else(store):
    assert strip(store, name="promotions") is None
    for product_id, ends_on in (("jazz-1", None), ("rock-1", today(store) - timedelta(days=1))):
        saved = PromotionList.objects.create(store=store, name=product_id, ends_on=ends_on)
        saved.products.add(product(store, product_id))
    assert ids(store, name="promotions") == ["jazz-1"]
