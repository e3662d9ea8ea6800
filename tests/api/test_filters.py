"""Filters in requests, placements and rules."""

import operator
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from storefront.catalogue.models import Product, Variant
from storefront.serving.models import Placement
from storefront.serving.models.rules import Rule
from storefront.serving.runtime.facets import Facets
from storefront.serving.training.rebuild import rebuild
from tests.api.calls import fault, genres
from tests.stores import product, sell_together


def change(product_id, **values):
    Product.objects.filter(external_id=product_id).update(**values)


def stock(store, product_id, *variants):
    """Each variant is a size, a colour and a count."""
    owner = product(store, product_id)
    Variant.objects.filter(product=owner).delete()
    for size, colour, count in variants:
        Variant.objects.create(product=owner, options={"Size": size, "Colour": colour}, stock=count)


@pytest.fixture(autouse=True)
def described(store):
    change("jazz-1", brand="Acme", attributes={"Year Made": "1959", "tags": "live, mono"})
    change("rock-2", brand="ACME", attributes={"Year Made": 1971, "colour": "Red"})
    change("crime-3", brand="Zed", price=Decimal("19.99"), attributes={"Year Made": "unknown"})
    change("crime-4", price=None)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["price<11"], "jazz-0 rock-0 crime-0"),
        (["price>19", "price<=19.99"], "crime-3"),
        (["price=19.99|21", "category=Books"], "crime-3 crime-11"),
        (["price>20", "category!=Music > Jazz|crime"], "rock-11"),
        (["brand=acme|Zed"], "jazz-1 rock-2 crime-3"),
        (["brand!=Acme", "price=11"], "rock-1 crime-1"),
        (["year_made>=1959", "Year Made<1971"], "jazz-1"),
        (["year_made=1971.0"], "rock-2"),
        (["tags=mono"], "jazz-1"),
        (["brand=Nobody"], ""),
    ],
)
def test_a_filter_supplies_exactly_the_products_that_pass(api, filters, expected):
    assert set(api.ids(filter=filters)) == set(expected.split())


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ("colur=red", "'colur'. Try 'colour'"),
        ("cost<5", "'cost'"),
        ("category=Nowhere", "Nowhere"),
        ("price<cheap", "cheap"),
        ("price=nan", "nan"),
        ("price<1|2", "needs ="),
        ("category>1", "needs ="),
        ("price", "not a filter"),
        ("brand=", "not a filter"),
        ("brand==Acme", "not a filter"),
    ],
)
def test_a_bad_filter_is_refused_by_name(api, bad, named):
    for path in ("recommendations", "similar/jazz-1", "associated/jazz-1"):
        response = api.get(path, filter=bad)
        assert fault(response) == (422, "filter", None) and named in response.json()["detail"]


def test_a_narrow_filter_fills_a_list_far_from_the_shoppers_taste(api, auto):
    assert len(found := api.ids(customer="c0", filter="category=Crime", top=8)) == 8
    assert genres(found) == {"crime"}


def test_similar_is_filled_after_the_related_and_associated_is_never_padded(api, store):
    sell_together(store, "jazz-1", "rock-4", "crime-9", orders=12)
    rebuild(store, ["similar", "bought-together"])
    found = api.ids("similar/jazz-1", filter="price=10")
    assert found[0] == "jazz-0" and len(found) == 3
    assert {"rock-4", "crime-9"} <= set(api.ids("associated/jazz-1"))
    assert api.ids("associated/jazz-1", filter="price>15") == ["crime-9"]


def test_options_hold_for_one_and_the_same_variant_that_can_be_bought(api, store):
    stock(store, "jazz-5", ("M", "Blue", 3), ("L", "Red", 3))
    stock(store, "jazz-6", ("M", "Red", 0), ("S", "Red", 1))
    stock(store, "jazz-7", ("M", "Red", None))
    assert set(api.ids(filter="size=m")) == {"jazz-5", "jazz-7"}
    assert api.ids(filter=["size=M", "colour=Red"]) == ["jazz-7"]
    assert set(api.ids(filter="colour=Red")) == {"jazz-5", "jazz-6", "jazz-7", "rock-2"}


VARIANTS = st.lists(
    st.tuples(st.sampled_from("SM"), st.sampled_from("RB"), st.integers(0, 1)), max_size=3
)
SIGNS = {"=": operator.eq, "!=": operator.ne}


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["rock-7", "rock-8"]), VARIANTS, st.sampled_from(list(SIGNS)))
def test_the_index_agrees_with_the_database_after_any_changes(api, store, id_, variants, sign):
    stock(store, "jazz-0", ("L", "G", 1))
    stock(store, id_, *variants)
    expected = {
        each.product.external_id
        for each in Variant.objects.filter(stock=1)
        if each.options["Colour"] == "R" and SIGNS[sign](each.options["Size"], "M")
    }
    assert set(api.ids(filter=[f"size{sign}M", "colour=R"])) == expected


def test_a_change_of_one_product_rereads_that_one_alone(api, store, monkeypatch):
    assert len(api.ids(filter="brand!=x", top=36)) == 36
    cleared, clear = [], Facets._clear
    monkeypatch.setattr(Facets, "_clear", lambda self, at: cleared.append(at) or clear(self, at))
    change("crime-3", price=5, brand="Acme")
    assert api.items(filter=["brand=Acme", "price<6"])[0]["price"] == 5
    assert cleared == [[product(store, "crime-3").index]]
    with CaptureQueriesContext(connection) as asked:
        api.ids(filter="brand!=x", top=36)
    assert len(asked) == 1


def test_a_placements_filters_relate_to_the_pages_product(api, store):
    same = {"store": store, "kind": "for-you", "title": "More"}
    Placement.objects.create(name="brand", filters="brand=@product", **same)
    Placement.objects.create(name="cheap", filters="price<=@product\ncategory=@product", **same)
    assert api.ids(placement="brand", product="jazz-1") == ["rock-2"]
    assert api.ids(placement="brand", product="jazz-2") == api.ids(placement="brand") == []
    assert set(api.ids(placement="cheap", product="rock-2")) == {"rock-0", "rock-1"}
    assert api.ids(placement="cheap", product="rock-2", filter="price>10") == ["rock-1"]
    assert api.ids(placement="cheap", product="crime-4") == []


def test_a_rule_about_the_pages_product_leaves_other_pages_alone(api, store):
    Rule.objects.create(store=store, name="Own", action="block", filters="brand!=@product")
    assert api.ids(product="jazz-1") == ["rock-2"] and len(api.ids()) == 10


def test_a_saved_filter_outlives_its_field(api, store):
    Placement.objects.create(
        store=store, name="api", title="API", filters="gone!=1\ncategory!=Gone"
    )
    assert len(api.ids(top=36)) == 36


def test_a_rule_targets_a_price_range_or_an_attribute_as_they_are_now(api, store):
    Rule.objects.create(store=store, name="Dear", action="block", filters="price>10\nprice<100")
    Rule.objects.create(store=store, name="Zed", action="pin", filters="brand=Zed")
    assert set(api.ids()) == {"jazz-0", "rock-0", "crime-0", "crime-4"}
    change("crime-3", price=100)
    assert api.ids()[0] == "crime-3"
