"""A customer's export and erasure."""

import json

import pytest
from django.contrib.auth.models import User

from storefront.catalogue.models import Store
from storefront.customers.models import Customer, Event, Order, OrderLine
from storefront.customers.privacy import erase, erased_among, export_customer
from storefront.serving.models import Click, Impression, PrestoredList
from storefront.serving.pipeline import impressions
from storefront.serving.runtime.state import store_state
from storefront.serving.training.prestore import prestore
from tests.campaigns.simulated import strip
from tests.stores import product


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


def test_erasure_leaves_nothing_but_an_unlinked_order_and_digests(store, customer):
    events = Event.objects.count()
    erase(customer)
    assert Event.objects.count() == events - 6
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
