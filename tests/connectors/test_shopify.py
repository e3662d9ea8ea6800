from itertools import permutations

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from storefront.catalogue.models import Store
from storefront.connectors.connecting import connect
from storefront.connectors.models import Reading
from storefront.customers.models import Customer, Event
from storefront.importing.loading import load_files
from tests.connectors.servers import as_json
from tests.connectors.shopify_shop import BIG, KEYS, THROTTLED, ShopifyShop, deliver, gid
from tests.connectors.stores import (
    catch_up,
    customers,
    ira,
    offered,
    problems,
    product,
    sales,
    work,
)

ANN = "ann@example.com"
PRODUCTS_CSV = """Handle,Title,Variant SKU,Variant Price,Variant Inventory Tracker,\
Variant Inventory Qty,Variant Inventory Policy,Published
mug,Mug,MUG,12.50,shopify,5,deny,true
print,Print,PRINT,30,,0,deny,true
"""
ORDERS_CSV = """Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,\
Lineitem price,Lineitem sku
#1001,Ann@example.com,paid,2026-03-01 10:00:00 +0000,3,Mug,12.50,MUG
"""


def at(minute):
    return f"2026-03-01T10:{minute:02}:00Z"


def product_hook(number, handle, stock, minute=0):
    variant = {"id": BIG + number * 1000, "sku": handle.upper(), "price": "12.50"}
    variant |= {"option1": "Default Title", "inventory_policy": "deny", "inventory_quantity": stock}
    row = {"id": BIG + number, "handle": handle, "title": handle.title(), "status": "active"}
    return row | {"published_at": at(0), "updated_at": at(minute), "variants": [variant]}


def order_hook(minute=0, left=3, **fields):
    line = {"id": 7, "product_id": BIG + 1, "sku": "MUG", "name": "Mug", "price": "12.50"}
    line |= {"quantity": 3, "current_quantity": left}
    row = {"id": BIG + 1001, "name": "#1001", "email": ANN, "customer": {"id": BIG + 5}}
    row |= {"processed_at": at(0), "updated_at": at(minute), "currency": "GBP"}
    return row | {"financial_status": "paid", "line_items": [line]} | fields


@pytest.fixture
def shop(db, settings, monkeypatch):
    settings.SITE_URL = "https://ira.example"
    monkeypatch.setattr("storefront.connectors.shopify.client.POLL_SECONDS", (0, 0))
    with ShopifyShop() as shop:
        shop.add_product(1, "mug", stocks=(0, 3))
        shop.add_product(2, "print", stocks=(0,), tracked=False)
        shop.add_product(3, "stove", stocks=(0,))
        shop.add_product(4, "secret", status="UNLISTED")
        shop.add_customer(5, "Ann@example.com")
        shop.add_order(1001, 1, "billing@example.com", customer=5, quantity=3, left=2)
        connect("outdoor", "shopify", shop.url, KEYS)
        yield shop


@pytest.fixture
def send(db, client):
    """Delivers to a store that accepts webhooks only."""
    connect("outdoor", "shopify", "", {"webhook_secret": "hush"})

    def send(topic, row, store="outdoor"):
        assert deliver(client, topic, row, "hush", store) == 200
        work()

    return send


@pytest.fixture
def load(tmp_path):
    def load(text, store="outdoor"):
        (tmp_path / "export.csv").write_text(text)
        load_files(store, [tmp_path / "export.csv"])

    return load


def test_a_sync_outlasts_throttling_and_an_expired_token(shop, waits):
    shop.tokens.clear()
    shop.interfere = lambda request: as_json(THROTTLED) if len(shop.requests) == 8 else None
    assert "last 60 days" in ira("sync", "outdoor")
    assert 5 in waits and len(shop.tokens) == 1
    assert offered() == {"mug", "print"} and sales() == [("#1001", "mug", 2, ANN)]
    mug = product("mug")
    assert (mug.url, mug.stock, mug.cost) == ("https://outdoor.example/products/mug", 3, 4)
    assert Customer.objects.get().mail_consent and Store.objects.get().currency == "GBP"


def test_a_slow_export_is_taken_up_again_and_a_lost_one_is_started_anew(shop):
    shop.polls_until_done = 3
    assert not catch_up() and not offered()
    assert catch_up() and offered() == {"mug", "print"}
    assert [name.split("-")[0] for name in shop.exports].count("products") == 1
    shop.polls_until_done = 2
    shop.add_product(1, "mug", stocks=(0, 0))
    assert not catch_up()
    shop.exports.clear()
    assert catch_up() and "expired" in problems()
    assert catch_up() and offered() == {"print"} and not problems()


def test_a_sync_ends_however_slow_each_export_is(shop):
    export = shop.export

    def slow_export(query):
        shop.polls_until_done = 2
        return export(query)

    shop.export = slow_export
    assert [catch_up() for _ in range(8)] == [False, False, False, True] * 2
    assert len(shop.exports) == 6


def test_without_customer_data_the_products_still_come_and_the_owner_is_told(shop):
    shop.denied = {"customers", "orders"}
    ira("sync", "outdoor")
    assert offered() == {"mug", "print"} and "Settings > Access requests" in problems()
    shop.denied.clear()
    catch_up()
    assert len(sales()) == 1 and not problems()


def test_a_failed_or_empty_export_removes_nothing(shop):
    ira("sync", "outdoor")
    shop.rows["products"].clear()
    ira("sync", "outdoor")
    shop.denied = {"products"}
    with pytest.raises(CommandError, match="read_products"):
        ira("sync", "outdoor")
    assert offered() == {"mug", "print"} and not Reading.objects.exclude(started_at=None)


def test_a_subscription_that_shopify_deleted_is_made_again(shop):
    catch_up()
    address = shop.subscriptions.pop("ORDERS_UPDATED")
    catch_up()
    assert shop.subscriptions["ORDERS_UPDATED"] == address
    assert address == "https://ira.example/api/v1/stores/outdoor/webhooks/shopify"


def test_an_app_asks_for_what_a_webhook_leaves_open(shop, client):
    ira("sync", "outdoor")
    shop.add_product(3, "stove", stocks=[0] * 150 + [4])
    shop.add_product(6, "poster", stocks=(0,), tracked=False)
    del shop.rows["products"][gid("Product", 2)]
    assert deliver(client, "inventory_levels/update", {"inventory_item_id": BIG + 3}) == 200
    assert deliver(client, "products/create", product_hook(6, "poster", 0)) == 200
    assert deliver(client, "products/update", product_hook(2, "print", 0)) == 200
    assert deliver(client, "products/delete", {"id": BIG + 1}, secret="wrong") == 401
    work()
    assert offered() == {"mug", "stove", "poster"} and product("stove").variants.count() == 151


def test_wrong_credentials_or_another_host_are_refused_before_anything_is_saved(shop):
    with pytest.raises(ValidationError, match="same organisation"):
        connect("other", "shopify", shop.url, KEYS | {"client_secret": "wrong"})
    with pytest.raises(ValidationError, match="myshopify"):
        connect("other", "shopify", f"http://localhost:{shop.http.port}", KEYS)
    assert Store.objects.count() == 1


def test_webhooks_follow_an_export_and_leave_an_untracked_product_on_offer(send, load):
    load(PRODUCTS_CSV)
    send("products/update", product_hook(1, "mug", 0, minute=2))
    send("products/update", product_hook(1, "mug", 1, minute=1))
    send("products/update", product_hook(2, "print", -1))
    assert offered() == {"print"}
    send("products/update", product_hook(1, "big-mug", 4, minute=3))
    send("products/delete", {"id": BIG + 2})
    send("products/update", product_hook(2, "print", -1))
    assert offered() == {"big-mug"}


def test_a_refund_counts_once_in_any_order_and_with_the_export(send, load):
    back = {"line_item_id": 7, "quantity": 1, "line_item": order_hook()["line_items"][0]}
    refund = {"id": 9, "order_id": BIG + 1001, "created_at": at(5), "refund_line_items": [back]}
    steps = [
        lambda store: send("orders/create", order_hook(), store),
        lambda store: send("refunds/create", refund, store),
        lambda store: send("orders/updated", order_hook(minute=5, left=2), store),
    ]
    for number, order in enumerate([*permutations(steps), steps[1::-1]]):
        connect(store := f"store{number}", "shopify", "", {"webhook_secret": "hush"})
        send("products/create", product_hook(1, "mug", 5), store)
        for step in [*order, *order]:
            step(store)
        load(ORDERS_CSV, store)
        assert sales(store) == [("#1001", "mug", 2, ANN)]


def test_an_exported_order_is_replaced_by_its_webhook_which_brings_the_visit(send, load):
    load(PRODUCTS_CSV), load(ORDERS_CSV)
    send("orders/updated", order_hook(note_attributes=[{"name": "_ira_visit", "value": "web-7"}]))
    assert Event.objects.get().visit_id == "web-7"
    send("orders/cancelled", order_hook(minute=9, cancelled_at=at(9)))
    send("orders/create", order_hook())
    send("orders/create", order_hook(id=2, name="#1002", test=True))
    assert sales() == []


@pytest.mark.parametrize("order_first", [True, False])
@pytest.mark.parametrize("topic", ["customers/redact", "customers/delete"])
def test_an_erasure_holds_whenever_it_arrives(send, topic, order_first):
    person = {"id": BIG + 5, "email": ANN, "updated_at": at(0)}
    request = (
        {"customer": person, "orders_to_redact": [BIG + 1001]} if "redact" in topic else person
    )
    if order_first:
        send("orders/create", order_hook())
    send(topic, request)
    send("orders/updated", order_hook(minute=1))
    send("customers/update", person)
    assert customers() == set()


def test_withdrawn_consent_holds_against_late_deliveries(send):
    def consent(state, minute):
        said = {"state": state, "consent_updated_at": at(minute)}
        row = {"customer_id": BIG + 5, "email_address": ANN, "email_marketing_consent": said}
        send("customers_email_marketing_consent/update", row)
        return Customer.objects.get().mail_consent

    assert consent("subscribed", 1)
    send("customers/update", {"id": BIG + 5, "email": ANN, "updated_at": at(3)})
    assert not consent("unsubscribed", 2) and not consent("subscribed", 1)
