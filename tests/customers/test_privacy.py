"""A customer's export and erasure."""

import hashlib
import json
from datetime import UTC, datetime
from importlib import import_module

import pytest
from axes.models import AccessAttempt
from django.apps import apps
from django.contrib.auth.models import User

from storefront.catalogue.models import Store
from storefront.customers.models import Customer, Erasure, Event, Order, OrderLine
from storefront.customers.privacy import erase, erased_among, export_customer
from storefront.serving.models import Click, Impression, PrestoredList
from storefront.serving.pipeline import impressions
from storefront.serving.runtime.state import store_state
from storefront.serving.training.prestore import prestore
from tests.campaigns.simulated import strip
from tests.shop.shopping import Tab
from tests.stores import act, product


@pytest.fixture
def customer(store):
    """With a login, an order, a pre-stored list, and a shown list that was clicked."""
    customer = Customer.objects.get(external_id="c0")
    customer.user = User.objects.create_user("ada", password="never exported")
    customer.save()
    order = Order.objects.create(store=store, number="1001", customer=customer)
    OrderLine.objects.create(order=order, product=product(store, "jazz-1"), name="Jazz title 1")
    state = store_state(store.slug)
    prestore(state, [customer.pk])
    answer = strip(store, "c0", name="api")
    impressions.flush()
    impressions.log_click(store.pk, answer.id, state.catalogue.pks[answer.items[0].product])
    return customer


def test_an_export_holds_their_rows_from_every_app_and_nobody_elses(customer):
    known = export_customer(customer)
    assert (known["customer_id"], known["email"]) == ("c0", "c0@example.com")
    assert known["login"]["username"] == "ada"
    assert [event["kind"] for event in known["events"]] == ["purchase"] * 6
    assert all(event["product"].startswith("jazz-") for event in known["events"])
    assert known["orders"][0]["order_lines"][0]["product"] == "jazz-1"
    assert len(known["shown_lists"][0]["clicks"]) == 1
    text = json.dumps(known)
    assert "c1@example.com" not in text and customer.user.password not in text


def test_erasure_leaves_nothing_but_unlinked_sales_and_digests(store, customer):
    events = Event.objects.count()
    act(store, "view", "jazz-0", "c0"), act(store, "rating", "jazz-0", "c0", value=5)
    erase(customer)
    assert Event.objects.count() == events
    for model in (Impression, Click, PrestoredList, User):
        assert not model.objects.exists()
    assert Order.objects.get().customer is None
    names = ["c0", "C0@Example.com", "c1", "c1@example.com"]
    assert erased_among(store, names) == {"c0", "C0@Example.com"}


def test_erasure_keeps_a_login_that_another_store_uses(customer):
    other = Store.objects.create(slug="other", name="Other")
    Customer.objects.create(store=other, external_id="c0", user=customer.user)
    erase(customer)
    assert Customer.objects.get(store=other).user.username == "ada"
    assert not erased_among(other, ["c0"])


def test_erasure_keeps_a_staff_login(customer):
    User.objects.update(is_staff=True)
    erase(customer)
    assert User.objects.exists()


def test_lists_that_were_still_buffered_at_an_erasure_are_not_logged(store, customer):
    for id_ in "c0", "c1":
        strip(store, id_, name="api")
    erase(customer)
    impressions.flush()
    assert [row.customer.external_id for row in Impression.objects.all()] == ["c1"]


def test_an_erased_customers_orders_stay_whole_and_nothing_joins_them_to_each_other(store):
    monday, friday = (datetime(2026, 6, day, 12, tzinfo=UTC) for day in (1, 5))
    lines = {
        "rock-0": {"order_id": "#1", "visit_id": "ada-1", "event_id": "ada-line"},
        "rock-1": {"order_id": "#1"},
        "rock-2": {"visit_id": "ada-2"},
        "rock-3": {"visit_id": "ada-2"},
        "rock-4": {"timestamp": monday},
        "rock-5": {"timestamp": monday.replace(hour=13)},
        "rock-6": {"timestamp": friday},
    }
    for product_id, fields in lines.items():
        act(store, "purchase", product_id, "ada", price=3, **fields)
    act(store, "purchase", "rock-7", "bo", price=3, timestamp=monday)
    erase(*Customer.objects.filter(external_id__in=["ada", "bo"]))
    kept = Event.objects.filter(price=3).order_by("pk")
    assert set(kept.values_list("customer", "visit_id", "event_id")) == {(None, "", "")}
    orders = [event.order_id for event in kept]
    assert orders[0] == "#1" and all(orders)
    assert [orders.index(order) for order in orders] == [0, 0, 2, 2, 4, 4, 6, 7]


def test_the_admin_says_what_an_erasure_deletes_and_what_stays(store, customer, admin_client):
    act(store, "view", "jazz-0", "c0")
    chosen = {"action": "delete_selected", "_selected_action": customer.pk}
    for page in (
        admin_client.get(f"/admin/customers/customer/{customer.pk}/delete/"),
        admin_client.post("/admin/customers/customer/", chosen),
    ):
        assert "Events other than purchases: 1<" in page.text and "Events: " not in page.text
        assert "Their orders and purchases stay" in page.text


def test_erasure_deletes_their_failed_sign_ins_and_nobody_elses(store, customer):
    tab = Tab(store)
    for email in ("C0@example.com", "c1@example.com"):
        tab.sign_in(email)
    for name in ("C0@Example.com", "ada"):
        tab.post("/admin/login/", {"username": name, "password": "wrong"})
    assert AccessAttempt.objects.count() == 4
    erase(customer)
    assert AccessAttempt.objects.get().username.endswith("c1@example.com")


def test_digests_are_keyed_by_store_and_outlive_a_new_secret_key(store, customer, settings):
    other = Store.objects.create(slug="other", name="Other")
    erase(customer, Customer.objects.create(store=other, external_id="c0"))
    digests = {erasure.digest for erasure in Erasure.objects.all()}
    assert len(digests) == 3 and hashlib.sha256(b"c0").hexdigest() not in digests
    settings.SECRET_KEY = "another machine's"
    assert erased_among(store, [f"c{number}" for number in range(40_000)]) == {"c0"}


def test_an_upgrade_keys_the_old_digests_and_they_still_hold(db):
    store = Store.objects.create(slug="old", name="Old")
    unkeyed = hashlib.sha256(b"ada@example.com").hexdigest()
    Erasure.objects.create(store=store, digest=unkeyed)
    migration = "storefront.customers.migrations.0003_key_digests_and_await_confirmation"
    import_module(migration).key_digests(apps, None)
    assert Erasure.objects.get().digest != unkeyed
    assert erased_among(store, ["Ada@example.com", "bo@example.com"]) == {"Ada@example.com"}
