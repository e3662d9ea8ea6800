"""Records as a platform sends them: late, twice, and in any order."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from django.utils import timezone

from storefront.catalogue.models import Product, Store
from storefront.catalogue.tasks import queue_repricing
from storefront.customers.privacy import erase
from storefront.importing.feeds import read_feed
from storefront.importing.records import FEED, SHOPIFY, LineRecord, OrderRecord
from storefront.importing.writers import (
    Writer,
    archive_missing,
    find_account,
    write_customers,
    write_orders,
    write_products,
)
from storefront.jobs.queue import run_due
from tests.importing.files import contents, loaded, offered, rows

pytestmark = pytest.mark.django_db


def day(number):
    return datetime(2025, 5, number, tzinfo=UTC)


def writer_for(slug="shop", source=SHOPIFY):
    return Writer(Store.objects.get_or_create(slug=slug, name=slug)[0], source)


def kite(handle, version, price):
    variants = [{"external_id": "91", "sku": "K-1", "price": price, "stock": 4}]
    record = {"product_id": handle, "platform_id": "9", "name": "Kite", "version": day(version)}
    return record | {"variants": variants, "all_variants": True}


ANN = {"customer_id": "ann@example.com", "email": "ann@example.com", "platform_id": "5"}
LINE = LineRecord(3, price=8.0, platform_id="9", variant_id="91", sku="K-1", name="Kite - Red")
ORDER = OrderRecord("#7", [LINE], day(2), day(2), platform_id="70", customer=ANN, visit_id="v")
EXPORT = (
    "Name,Email,Created at,Lineitem quantity,Lineitem name,Lineitem sku\n"
    "#7,Ann@example.com,2025-05-02,3,Kite - Red,K-1\n"
)
DELIVERIES = [
    lambda w: write_products(w, [kite("kite", 1, 8.0)]),
    lambda w: write_products(w, [kite("box-kite", 3, 9.0)]),
    lambda w: write_orders(w, [ORDER]),
    lambda w: write_orders(w, [replace(ORDER, version=day(4), lines=[replace(LINE, refunded=1)])]),
    lambda w: write_orders(w, [replace(ORDER, order_id="8", platform_id="80")]),
    lambda w: write_orders(w, [OrderRecord("8", version=day(5), status="cancelled")]),
    lambda w: write_customers(w, [ANN | {"name": "A", "version": day(1)}]),
    lambda w: write_customers(w, [ANN | {"name": "Ann", "version": day(2)}]),
    lambda w: loaded(EXPORT, slug=w.store.slug),
]


@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_arrival_gives_the_same_store(seed):
    rng = Random(seed)
    shuffled = rng.sample(DELIVERIES + rng.sample(DELIVERIES, 3), len(DELIVERIES) + 3)
    for slug, deliveries in ("shop", DELIVERIES), ("shuffled", shuffled):
        for deliver in deliveries:
            deliver(writer_for(slug))
    assert contents("shuffled") == contents()
    columns = "order_id", "product_id", "quantity", "visit_id"
    assert rows("events", *columns) == [("#7", "box-kite", "2", "v")]
    assert rows("customers", "name") == ["Ann"]


def test_deletions_and_erasures_need_only_the_platforms_id():
    writer = writer_for()
    write_products(writer, [kite("kite", 1, 8.0)])
    write_orders(writer, [ORDER])
    erase(find_account(writer.store, "5"))
    write_orders(writer, [ORDER])
    assert rows("events", "customer_id", "visit_id") == [("", "")]
    deletions = [{"platform_id": id_, "archived": True, "version": day(3)} for id_ in ("9", "404")]
    assert write_products(writer, [*deletions, kite("kite", 2, 8.0)])[1] is None
    write_orders(writer, [OrderRecord("", platform_id="70", version=day(3), status="cancelled")])
    assert (offered(), rows("events", "event"), rows("customers", "email")) == (set(), [], [])


def test_a_sale_price_holds_on_its_days_only(monkeypatch):
    start = timezone.now() + timedelta(days=1)
    sale = {"price": 10, "sale_price": 7, "sale_starts": start, "sale_ends": start + timedelta(2)}
    write_products(writer_for(), [{"product_id": "kite", "variants": [sale]}])
    prices = [Product.objects.get().price]
    for days in 0, 2:
        monkeypatch.setattr(timezone, "now", lambda days=days: start + timedelta(days))
        queue_repricing()
        run_due()
        prices.append(Product.objects.get().price)
    assert prices == [10, 7, 10]


ATOM = b"""<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0">
<entry><g:id>S-S</g:id><title>Scarf - S</title><link href="https://example.com/scarf"/>
<g:item_group_id>scarf</g:item_group_id><g:size>S</g:size><g:availability>in stock</g:availability>
<g:shipping><g:price>4.00 CHF</g:price></g:shipping><g:price>30.00 CHF</g:price></entry>
<entry><g:id>S-L</g:id><title>Scarf - L</title><g:item_group_id>scarf</g:item_group_id>
<g:size>L</g:size><g:price>35.00 CHF</g:price><g:sale_price>20.00 CHF</g:sale_price>
<g:sale_price_effective_date>2020-02-01T13:00-0800/2020-02-08T15:30-0800</g:sale_price_effective_date>
</entry></feed>"""


def test_a_feed_gives_products_with_variants_and_an_empty_one_archives_nothing():
    writer = writer_for(source=FEED)
    feed = read_feed(writer.store, ATOM)
    write_products(writer, feed.products)
    assert (feed.currency, rows("products", "product_id", "name", "price", "url")) == (
        "CHF",
        [("scarf", "Scarf", "30.00", "https://example.com/scarf")],
    )
    assert [str(variant) for variant in Product.objects.get().variants.all()] == ["S", "L"]
    assert archive_missing(writer, [], complete=True) == 0
