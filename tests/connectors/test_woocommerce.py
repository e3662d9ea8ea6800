import json
import random
from datetime import timedelta

import pytest
from django.core.management import CommandError
from werkzeug import Response

from storefront.catalogue.models import Product, Store
from storefront.connectors.connecting import connect
from storefront.connectors.models import Delivery, Reading
from storefront.connectors.woocommerce.connector import ERASURE, TOPICS
from storefront.customers.models import Event
from tests.connectors.stores import (
    catch_up,
    contents,
    customers,
    ira,
    offered,
    problems,
    product,
    sales,
    work,
)

ANN, GUEST = "ann@example.com", "guest@example.com"
ALL = {*map(str, range(1, 11)), "20"}
SALES = [("100", "1", 2, ANN), ("100", "20", 1, ANN), ("101", "2", 1, GUEST)]


@pytest.fixture
def synced(woo, client):
    ira("sync", "outdoor")
    woo.outbox.clear()

    def send(deliveries=None):
        woo.deliver(client, "outdoor", woo.source.secrets["webhook_secret"], deliveries)
        work()

    woo.send = send
    return woo


def test_a_first_sync_reads_the_whole_shop_through_throttling_and_failures(woo):
    woo.refund(100, line=0, quantity=1)
    troubles = {4: Response(status=429), 19: Response(status=502), 23: Response(status=503)}
    woo.interfere = lambda request: troubles.get(len(woo.requests))
    assert "products: 11 read" in ira("sync", "outdoor")
    store, pan = Store.objects.get(), product("1")
    assert (store.name, store.currency, store.time_zone) == ("Pots & Co", "EUR", "Europe/Paris")
    assert (pan.description, pan.categories.get().path) == ("Cast iron.", "Kitchen > Pots & Pans")
    assert offered() == ALL and customers() == {ANN, GUEST}
    assert sales() == [("100", "1", 1, ANN), *SALES[1:]]
    assert [(v.options, v.stock) for v in product("20").variants.all()] == [
        ({"Size": "S"}, 0),
        ({"Size": "M"}, 2),
    ]


def test_a_sale_holds_on_its_days_and_a_backorder_is_offered(woo):
    tomorrow = (woo.now + timedelta(days=1)).isoformat()
    woo.save("products", 1, sale_price="15")
    woo.save("products", 2, sale_price="15", date_on_sale_from_gmt=tomorrow)
    woo.save("products", 3, stock_quantity=0, stock_status="onbackorder", backorders_allowed=True)
    woo.save("products", 4, catalog_visibility="hidden")
    woo.save("products", 5, status="draft")
    ira("sync", "outdoor")
    assert (product("1").price, product("2").price) == (15, 20)
    assert offered() == ALL - {"4", "5"}


def test_deliveries_are_stored_first_and_applied_without_asking_the_shop(synced, client):
    synced.sell_out(1)
    synced.requests.clear()
    synced.deliver(client, "outdoor", synced.source.secrets["webhook_secret"])
    assert Delivery.objects.count() == 1 and "1" in offered()
    work()
    assert not Delivery.objects.exists() and "1" not in offered() and not synced.requests


def test_a_refund_and_the_last_size_selling_out_arrive_by_webhook(synced):
    synced.refund(100, line=0, quantity=1)
    synced.sell_out(22)
    synced.send()
    assert sales()[0] == ("100", "1", 1, ANN) and "20" not in offered()


def test_catching_up_finds_what_sent_no_webhook(synced):
    synced.sell_out(22)
    synced.trash("products", 3)
    synced.trash("orders", 101)
    synced.add_customer(6, "bo@example.com")
    synced.add_order(103, {4: 1}, "other@example.com", customer=6)
    synced.rows["products/categories"][1]["name"] = "Cooking"
    catch_up()
    assert offered() == ALL - {"3", "20"}
    assert sales() == [*SALES[:2], ("103", "4", 1, "bo@example.com")]
    assert product("1").categories.get().path == "Cooking > Pots & Pans"


def test_a_full_sync_finds_what_was_deleted_for_good(synced):
    synced.add_customer(6, "bo@example.com")
    synced.send()
    for kind, id_ in ("products", 4), ("products", 21), ("orders", 101), ("customers", 6):
        del synced.rows[kind][id_]
    ira("sync", "outdoor")
    assert offered() == ALL - {"4"} and product("20").variants.count() == 1
    assert sales() == SALES[:2] and customers() == {ANN, GUEST}


def test_a_killed_sync_resumes_and_misses_nothing_that_a_deletion_moved(woo, monkeypatch):
    def kill(reader, row):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("storefront.connectors.woocommerce.reader.all_variants", kill)
        ira("sync", "outdoor")
    assert Product.objects.count() == 9
    del woo.rows["products"][1]
    woo.requests.clear()
    catch_up()
    pages = [r.args["page"] for r in woo.requests if r.path.endswith("/products")]
    assert pages[:3] == ["4", "3", "4"] and offered() >= {"10", "20"}


@pytest.mark.parametrize("answer", [Response(status=500), Response("<html>Maintenance</html>")])
def test_a_failing_shop_changes_nothing_and_is_reported(synced, answer):
    synced.interfere = lambda request: answer if request.args.get("page") == "2" else None
    with pytest.raises(CommandError, match=r"127\.0\.0\.1"):
        ira("sync", "outdoor")
    assert offered() == ALL and "keeps what it has" in problems()
    synced.interfere = lambda request: None
    catch_up()
    assert problems() == ""


def test_a_suddenly_empty_shop_removes_nothing(synced):
    for kind in "products", "orders", "customers":
        synced.rows[kind].clear()
    for _ in range(2):
        ira("sync", "outdoor")
        Reading.objects.exclude(shrunk_since=None).update(shrunk_since="2020-01-01T00:00Z")
    assert (offered(), sales()) == (ALL, SALES)
    assert "no longer lists 11 of its 11 products" in problems()


def test_one_unreadable_product_stays_and_holds_up_no_other(synced):
    synced.save("products", 1, regular_price="ask us")
    synced.sell_out(2)
    ira("sync", "outdoor")
    assert offered() == ALL - {"2"} and "1 could not be read" in problems()


def test_webhooks_are_registered_once_revived_and_removed(synced):
    webhooks = synced.rows["webhooks"]
    webhooks[1]["status"] = "disabled"
    webhooks[99] = {"id": 99, "status": "paused", "topic": "order.created", "delivery_url": "other"}
    catch_up()
    assert sorted(w["topic"] for w in webhooks.values() if w["status"] == "active") == sorted(
        TOPICS
    )
    ira("connect", "outdoor", "woocommerce", "--remove")
    assert list(webhooks) == [99] and offered() == ALL


def test_a_read_only_key_still_syncs(woo):
    woo.may_write = False
    ira("sync", "outdoor")
    assert offered() == ALL and "Read/Write" in problems()


def test_any_order_of_deliveries_with_repeats_gives_the_same_store(woo, client):
    woo.sell_out(22)
    woo.save("products", 2, regular_price="18")
    woo.trash("products", 3)
    woo.save("orders", 102, status="processing")
    woo.save("orders", 100, status="completed")
    woo.trash("orders", 101)
    woo.save("customers", 5, email="ann.new@example.com")
    happened, results = list(woo.outbox), []
    for seed in range(3):
        mixed = random.Random(seed).sample(happened * 2, 2 * len(happened)) if seed else happened
        connect(slug := f"store{seed}", "woocommerce", "", {"webhook_secret": "hush"})
        woo.deliver(client, slug, "hush", mixed)
        work()
        products, variants, people, lines = contents(slug)
        results.append((products, variants, people - {GUEST}, lines))
        for part, first in zip(results[-1], results[0], strict=True):
            assert part == first, seed
    assert offered("store2") == ALL - {"3", "20"}
    assert [line[0] for line in sales("store2")] == ["100", "100", "102"]


def test_a_product_comes_back_from_the_trash_even_if_its_deletion_comes_late(synced):
    synced.trash("products", 1)
    (deletion,) = synced.outbox
    synced.send()
    assert "1" not in offered()
    synced.save("products", 1, "restored", status="publish")
    synced.send([*synced.outbox, deletion])
    assert "1" in offered()


def test_a_deleted_customer_is_erased_and_their_billing_address_does_not_return(synced):
    del synced.rows["customers"][5]
    synced.save("orders", 100, customer_id=0)
    synced.send([("customer.deleted", '{"id": 5}')])
    ira("sync", "outdoor")
    assert customers() == {GUEST} and {line[3] for line in sales()} == {None, GUEST}


def test_anonymising_erases_a_customer_only_with_their_last_order(synced):
    visit = [{"key": "_ira_visit", "value": "web-1"}]
    synced.add_order(103, {1: 1}, GUEST, meta_data=visit)
    synced.send()
    assert Event.objects.get(order_id="103").visit_id == "web-1"
    for id_, left in (101, {ANN, GUEST}), (103, {ANN}):
        synced.save("orders", id_, billing={"email": "deleted@site.invalid"}, meta_data=[])
        synced.send()
        assert customers() == left
    assert len(sales()) == 4 and not Event.objects.exclude(visit_id="").exists()


def test_the_plugins_erasure_request_erases_for_good(synced):
    synced.send([(ERASURE, json.dumps({"action": "woocommerce_ira_erasure", "arg": ANN.upper()}))])
    ira("sync", "outdoor")
    assert customers() == {GUEST}


def test_odd_deliveries_change_nothing_and_hold_up_no_other(synced):
    synced.save("products", 5)
    replayed_as_deletion = "customer.deleted", synced.outbox.pop()[1]
    synced.sell_out(1)
    odd = [("product.updated", '{"code": "woocommerce_rest_product_invalid_id"}')]
    odd += [("product.deleted", '{"id": 777}'), ("order.updated", "[1"), ("coupon.created", "{}")]
    synced.send([*odd, replayed_as_deletion, *synced.outbox])
    assert offered() == ALL - {"1"} and customers() == {ANN, GUEST}
    assert "could not be read" in problems() and not Delivery.objects.exists()


def test_only_the_ping_passes_without_the_right_signature(synced, client):
    url = "/api/v1/stores/outdoor/webhooks/woocommerce"
    ping = client.post(url, "webhook_id=7", "application/x-www-form-urlencoded")
    headers = {"X-WC-Webhook-Topic": "product.deleted", "X-WC-Webhook-Signature": "wröng"}
    for address in url, url.replace("outdoor", "unknown"), url.replace("woocommerce", "shopify"):
        assert (
            client.post(address, {"id": 1}, "application/json", headers=headers).status_code == 401
        )
    assert ping.status_code == 200 and not Delivery.objects.exists()
    assert "wrong signature" in problems()


def test_orders_that_share_a_billing_address_stay_with_their_own_buyers(woo):
    woo.add_customer(6, "bo@example.com")
    for id_, account in (103, 5), (104, 0), (105, 6):
        woo.add_order(id_, {1: 1}, "office@example.com", customer=account)
    ira("sync", "outdoor")
    assert [line[3] for line in sales()[3:]] == [ANN, "office@example.com", "bo@example.com"]
