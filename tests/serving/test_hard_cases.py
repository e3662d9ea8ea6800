"""Awkward shoppers and odd stores, all the way from database rows to a finished list."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import call_command
from django.db.models.functions import MD5
from django.utils import timezone

from recommender.arrays import ints
from storefront.catalogue.models import Product
from storefront.customers.models import Customer, Event
from storefront.customers.recording import NewEvent, record
from storefront.serving.pipeline.predictions import predict
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.state import store_state
from storefront.serving.training.reading import read_store
from storefront.serving.training.rebuild import rebuild
from tests.campaigns import simulated
from tests.serving.test_pipeline import answer, genres, ids
from tests.stores import act, product, two_aisle_store


def projected(store, customer):
    state = store_state(store.slug)
    return predict(load_context(state, customer), ints(range(len(state.catalogue))))[0].tolist()


def bought_together(store, product_id):
    return simulated.ids(store, name="bought-together", products=[product(store, product_id).index])


def test_a_batch_goes_on_past_a_customer_who_owns_everything(store, tmp_path, capsys):
    for each in Product.objects.all():
        act(store, "purchase", each.external_id, "c0")
    (tmp_path / "ask.csv").write_text("request_id,customer_id\na,c1\nb,c0\nc,c2\n")
    call_command("recommend", "shop", "--requests", str(tmp_path / "ask.csv"), "--top", "2")
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert [row["request_id"] for row in rows] == ["a", "a", "c", "c"]


def test_a_store_where_every_rating_is_zero_projects_zero(db):
    store = two_aisle_store(rated=True)
    store.rating_min = 0
    store.save()
    Event.objects.filter(kind=Event.Kind.RATING).update(value=0)
    rebuild(store, ["auto"])
    assert projected(store, "c0") == pytest.approx([0] * 36, abs=0.25)


def test_a_replaced_rating_projects_as_the_latest_alone_before_and_after_a_rebuild(rated_store):
    act(rated_store, "rating", "jazz-1", "changed", value=2)
    act(rated_store, "rating", "jazz-1", "changed", value=5)
    act(rated_store, "rating", "jazz-1", "sure", value=5)
    assert projected(rated_store, "changed") == pytest.approx(projected(rated_store, "sure"))
    rebuild(rated_store, ["auto"])
    assert projected(rated_store, "changed") == pytest.approx(projected(rated_store, "sure"))


def test_a_best_seller_that_everyone_bought_does_not_merge_two_tastes(db):
    store = two_aisle_store()
    for customer in Customer.objects.all():
        act(store, "purchase", "rock-0", customer.external_id)
    rebuild(store, ["auto"])
    assert ids(store, top=1) == ["rock-0"]
    assert genres(ids(store, "c0", top=3)) == {"jazz"}
    assert genres(ids(store, "c2", top=3)) == {"crime"}


@pytest.mark.parametrize("change", ["hide", "sell out", "delete"])
def test_a_product_whose_only_companion_goes_is_bought_together_with_nothing(db, change):
    store = two_aisle_store()
    for name in ("torch", "battery"):
        Product.objects.create(store=store, external_id=name, name=name.title())
        for order in range(5):
            act(store, "purchase", name, order_id=f"pair-{order}")
    rebuild(store, ["auto", "bought-together"])
    assert bought_together(store, "torch") == ["battery"]
    battery = product(store, "battery")
    battery.active, battery.stock = change != "hide", 0 if change == "sell out" else None
    battery.delete() if change == "delete" else battery.save()
    assert bought_together(store, "torch") == []
    filler = answer(store, basket=["torch"]).items
    assert filler and not any("bought with" in item.reason for item in filler)


def test_a_basket_of_a_thousand_lines_gets_a_list_without_any_of_them(store):
    parts = [f"part-{number}" for number in range(1_000)]
    Product.objects.bulk_create(Product(store=store, external_id=id_, name=id_) for id_ in parts)
    bulk = Product.objects.filter(external_id__in=parts)
    record(store, [NewEvent(Event.Kind.PURCHASE, each.pk, order_id="bulk") for each in bulk])
    rebuild(store, ["auto"])
    found = ids(store, basket=[*parts, "jazz-1"])
    assert len(set(found)) == 10 and not set(found) & {*parts, "jazz-1"}


@pytest.mark.parametrize("year", [1901, 2099])
def test_a_stored_event_with_a_wild_date_does_not_age_the_history(store, year):
    span, best_sellers = read_store(store)[0].span, ids(store, top=3)
    when = datetime(year, 1, 1, tzinfo=UTC)
    Event.objects.create(
        store=store, product=product(store, "jazz-1"), kind=Event.Kind.VIEW, timestamp=when
    )
    rebuild(store, ["auto"])
    assert read_store(store)[0].span == pytest.approx(span, abs=2)
    assert ids(store, top=3) == best_sellers


@pytest.mark.parametrize(
    "oddity",
    [
        pytest.param({"timestamp": None}, id="undated"),
        pytest.param({"timestamp": timezone.now() - timedelta(days=3_650)}, id="one old moment"),
        pytest.param({"kind": Event.Kind.VIEW, "order_id": ""}, id="only views"),
        pytest.param({"customer": None}, id="only guests"),
    ],
)
def test_an_odd_store_still_follows_a_visit(db, oddity):
    store = two_aisle_store()
    Product.objects.update(name=MD5("external_id"))  # so that only behaviour tells genres apart
    Product.categories.through.objects.all().delete()
    Event.objects.update(**oddity)
    rebuild(store, ["auto"])
    found = answer(store, viewed=["rock-1"], top=3).items
    assert genres(item.product_id for item in found) == {"rock"}
    assert {item.engine for item in found} == {"auto"}
