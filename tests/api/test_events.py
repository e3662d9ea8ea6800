"""Events, visits and clicks."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from storefront.api.fields import MAX_EVENTS
from storefront.catalogue.models import Alias, Product
from storefront.customers.models import Customer, Event
from storefront.customers.privacy import erase
from storefront.serving.models import Click
from storefront.serving.pipeline import impressions
from tests.api.calls import fault, genres
from tests.importing.files import loaded
from tests.stores import product

VIEW = {"product_id": "jazz-1", "event": "view"}


def latest():
    return Event.objects.latest("pk")


def test_an_event_is_stored_with_all_its_fields(api):
    sent = {
        "product_id": "jazz-1",
        "event": "purchase",
        "customer_id": "c1",
        "visit_id": "v/1",
        "order_id": "#1001",
        "event_id": "e1",
        "timestamp": "2020-04-03T10:00:00+02:00",
        "quantity": 2,
        "price": 0.1 + 0.2,
    }
    assert api.post("events", [sent]).json() == {"stored": 1, "skipped": 0}
    event = Event.objects.get(timestamp=datetime(2020, 4, 3, 8, tzinfo=UTC), price=Decimal("0.3"))
    assert (event.product.external_id, event.customer.external_id) == ("jazz-1", "c1")
    assert (event.visit_id, event.order_id, event.event_id) == ("v/1", "#1001", "e1")
    assert (event.kind, event.quantity) == (Event.Kind.PURCHASE, 2)


def test_a_time_without_an_offset_is_the_stores(api, store):
    store.time_zone = "Asia/Tokyo"
    store.save()
    api.post("events", [VIEW | {"timestamp": "2020-04-03 10:00"}])
    assert latest().timestamp == datetime(2020, 4, 3, 1, tzinfo=UTC)


def test_a_row_of_a_native_file_with_blank_cells_is_an_event(api):
    blanks = dict.fromkeys(["customer_id", "timestamp", "value", "price"], "")
    assert api.post("events", [VIEW | blanks | {"quantity": "2", "order_id": None}]).json()[
        "stored"
    ]
    assert (latest().customer, latest().quantity) == (None, 2)


def test_the_very_next_list_follows_the_events(api, auto):
    views = [VIEW | {"product_id": f"rock-{n}", "visit_id": "v1"} for n in range(3)]
    api.post("events", views)
    assert genres(api.ids(visit="v1", top=4)) == {"rock"}


@pytest.mark.parametrize("seven", [7, 7.0, "7", "7.0", " 7 "])
def test_customer_7_is_the_same_as_a_number_and_as_text(api, store, seven):
    customer = Customer.objects.create(store=store, external_id="7")
    api.post("events", [VIEW | {"customer_id": seven}])
    assert latest().customer == customer


@pytest.mark.parametrize("id_", ["00123", 1234567890123456789, "A/B 1"])
def test_unknown_products_and_customers_are_created_with_their_ids_intact(api, id_):
    api.post("events", [{"product_id": id_, "customer_id": id_, "event": "view"}] * 2)
    assert latest().product.external_id == latest().customer.external_id == str(id_)
    assert api.ids(among=id_) == []  # until someone describes it
    api.post("products", [{"product_id": id_, "name": "Described"}])
    assert api.ids(among=id_) == [str(id_)]


def test_a_variants_sku_counts_for_its_product(api, store):
    Alias.objects.create(store=store, product=product(store, "jazz-1"), code="J1-RED")
    api.post("events", [VIEW | {"product_id": "J1-RED"}])
    assert latest().product.external_id == "jazz-1"
    assert not Product.objects.filter(external_id="J1-RED").exists()


def test_a_sku_that_products_share_is_refused(api, store):
    for id_ in ("jazz-1", "jazz-2"):
        Alias.objects.create(store=store, product=product(store, id_), code="RED")
    response = api.post("events", [VIEW | {"customer_id": "new"}, VIEW | {"product_id": "RED"}])
    assert fault(response) == (422, "product_id", 1)
    assert not Customer.objects.filter(external_id="new").exists()


def test_a_retry_adds_nothing(api):
    line = {"product_id": "jazz-1", "event": "purchase", "order_id": "1001"}
    batch = [VIEW | {"event_id": 1}, VIEW | {"event_id": "1"}, line, line]
    before = Event.objects.count()
    assert api.post("events", batch).json() == {"stored": 3, "skipped": 1}
    assert api.post("events", batch).json() == {"stored": 0, "skipped": 4}
    assert api.post("events", [line] * 3).json() == {"stored": 1, "skipped": 2}
    assert Event.objects.count() == before + 4


def test_an_event_does_not_bring_back_an_erased_customer(api):
    erase(Customer.objects.get(external_id="c0"))
    response = api.post("events", [VIEW | {"customer_id": "c0"}, VIEW | {"customer_id": "c1"}])
    assert response.json() == {"stored": 1, "skipped": 1}
    assert fault(api.put("visits/v1", {"customer_id": "c0"})) == (422, "customer_id", None)
    assert not Customer.objects.filter(external_id="c0").exists()


@pytest.mark.parametrize("year", [2099, 9999, 1])
def test_an_event_dated_far_from_today_is_refused(api, year):
    response = api.post("events", [VIEW | {"timestamp": f"{year:04}-12-31T23:59:59-12:00"}])
    assert fault(response) == (422, "timestamp", 0)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"event": "like"}, "event"),
        ({"event": "rating"}, "value"),
        ({"event": "rating", "value": 6}, "value"),
        ({"product_id": "a|b"}, "product_id"),
        ({"product_id": None}, "product_id"),
        ({"customer_id": True}, "customer_id"),
        ({"customer_id": 1.2345678901234568e18}, "customer_id"),
        ({"customerId": "c1"}, "customerId"),
        ({"quantity": -1}, "quantity"),
        ({"price": 1e30}, "price"),
    ],
)
def test_one_bad_event_is_named_and_nothing_is_stored(api, change, field):
    before = Event.objects.count(), Product.objects.count()
    response = api.post("events", [VIEW | {"product_id": "new"}, VIEW | change])
    assert fault(response) == (422, field, 1)
    assert (Event.objects.count(), Product.objects.count()) == before


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"[{", 400),
        (b"[NaN]", 400),
        (b'["\\ud800"]', 400),
        (b"[" * 9999, 400),
        (b"{}", 422),
        (b"", 422),
    ],
)
def test_a_body_that_is_no_json_list_is_refused(api, body, status):
    assert fault(api.post("events", body)) == (status, "body", None)


def test_a_body_in_chunks_is_told_what_it_lacks(api):
    response = api.client.generic("POST", f"{api.base}events", HTTP_TRANSFER_ENCODING="chunked")
    assert response.status_code == 411


def test_a_batch_or_body_past_its_limit_is_refused(api, settings):
    response = api.post("events", [VIEW] * (MAX_EVENTS + 1))
    assert fault(response) == (422, "body", None)
    assert str(MAX_EVENTS) in response.json()["detail"]
    too_long = b" " * (settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
    assert api.post("events", too_long).status_code == 413


def test_a_larger_batch_takes_no_more_statements(api):
    def statements(size):
        batch = [
            VIEW | {"customer_id": f"c{n % 45}", "event_id": f"{size}-{n}"} for n in range(size)
        ]
        with CaptureQueriesContext(connection) as queries:
            assert api.post("events", batch).json()["stored"] == size
        return len(queries)

    statements(1)
    assert statements(2) == statements(100) <= 7


def test_a_guests_visit_joins_the_customer_who_signs_in(api):
    api.post("events", [VIEW | {"product_id": f"rock-{n}", "visit_id": "v/1"} for n in range(3)])
    assert api.put("visits/v/1", {"customer_id": 99}).json() == {"joined": 3}
    assert api.put("visits/v/1", {"customer_id": "c0"}).json() == {"joined": 0}
    assert Event.objects.filter(customer__external_id="99").count() == 3


def test_a_click_counts_once_even_before_its_list_is_written(api):
    answer = api.get("recommendations", customer="c0").json()
    click = {"id": answer["id"], "product_id": answer["items"][0]["product_id"]}
    assert [api.post("clicks", click).status_code for _ in range(2)] == [204, 204]
    impressions.flush()
    assert Click.objects.get().impression.placement == "api"
    assert fault(api.post("clicks", click | {"product_id": "none"})) == (404, "product_id", None)


@pytest.mark.parametrize("path", ["/api/", "/api/v1/nothing", "/api/v2/stores/shop/events"])
def test_a_wrong_address_is_answered_in_json(client, path):
    response = client.post(path)
    assert response.status_code == 404 and "/api/v1/docs" in response.json()["detail"]


ORDER = [
    {"product_id": id_, "event": "purchase", "order_id": "1202", "quantity": 3, "visit_id": "v9"}
    for id_ in ("jazz-1", "jazz-2")
]
EXPORT = "Name,Email,Created at,Lineitem quantity,Lineitem name,Lineitem sku\n" + "".join(
    f"#1202,ann@example.com,{datetime.now(UTC):%Y-%m-%d %H:%M},3,Disc,jazz-{n}\n" for n in (1, 2)
)


def quantities():
    lines = Event.objects.filter(order_id__endswith="1202").order_by("product")
    return list(lines.values_list("quantity", flat=True))


@pytest.mark.parametrize("file_first", [False, True])
def test_an_order_that_is_sent_and_exported_is_one_order_of_one_customer(api, store, file_first):
    sent = [
        line | {"customer_id": "Ann@Example.com", "event_id": n} for n, line in enumerate(ORDER)
    ]
    steps = [lambda: api.post("events", sent), lambda: loaded(EXPORT, slug=store.slug)]
    for step in (steps[::-1] if file_first else steps) * 2:
        step()
    assert quantities() == [3, 3]
    assert Customer.objects.get(external_id__contains="@").external_id == "ann@example.com"
    assert file_first or latest().visit_id == "v9"


def test_an_address_in_capitals_is_asked_about_as_it_was_reported(api, auto):
    views = [VIEW | {"product_id": f"rock-{n}", "customer_id": "Bo@Example.com"} for n in range(3)]
    api.post("events", views)
    assert genres(api.ids(customer="Bo@Example.com", top=4)) == {"rock"}


def test_a_refund_counts_once_and_no_export_or_retry_undoes_it(api, store):
    api.post("events", ORDER)
    refund = {
        "order_id": "#1202",
        "refund_id": 1,
        "lines": [{"product_id": "jazz-1", "quantity": 2}],
    }
    assert [api.post("refunds", refund).json()["refunded"] for _ in range(2)] == [2, 0]
    assert fault(api.post("refunds", refund | {"refund_id": 2})) == (422, "lines", None)
    loaded(EXPORT, slug=store.slug)
    assert quantities() == [1, 3]
    assert [api.post("refunds", {"order_id": 1202}).json()["refunded"] for _ in range(2)] == [4, 0]
    loaded(EXPORT, slug=store.slug)
    api.post("events", ORDER)
    assert quantities() == []
    assert fault(api.post("refunds", {"order_id": "none"})) == (404, "order_id", None)


def test_a_programs_word_for_nobody_is_a_guest(api):
    api.post("events", [VIEW | {"customer_id": word} for word in ("null", "undefined")])
    assert not Customer.objects.filter(external_id__in=["null", "undefined"]).exists()
