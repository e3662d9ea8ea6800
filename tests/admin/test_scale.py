"""No admin page grows with its tables."""

import re

import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext

from storefront.api.models import ApiKey
from storefront.catalogue.models import Category, Product, Store
from storefront.config import large_admin
from storefront.customers.models import Customer, Erasure, Event, Order, OrderLine
from storefront.jobs.models import Job
from storefront.serving.models import Build, Snapshot
from tests.stores import act, product, two_aisle_store

EDITED = [Store, Category, Product, Customer, Event, Order, Erasure, ApiKey]
READ_ONLY = [Snapshot, Build, Job]


@pytest.fixture
def full_store(store):
    for customer in Customer.objects.all()[:20]:
        order = Order.objects.create(store=store, number=customer.external_id, customer=customer)
        OrderLine.objects.create(order=order, name="A line")
        Erasure.objects.create(store=store, digest=customer.external_id)
        Job.objects.create(kind="rebuild", store=store.slug)
        Category.objects.create(store=store, name=customer.external_id)
        Build.objects.create(store=store, snapshot=Snapshot.objects.create(store=store))
        ApiKey(store=store).issue()
    return store


def test_every_page_takes_few_statements_and_has_no_long_drop_down(staff, full_store):
    for model in EDITED + READ_ONLY:
        listing, row = staff.url(model, "changelist"), model.objects.first()
        for url in (listing, f"{listing}?q=c1", staff.url(model, "change", row.pk)):
            with CaptureQueriesContext(connection) as queries:
                page = staff.client.get(url)
            assert page.status_code == 200, url
            assert len(queries) < 16, url
            growing = re.sub(r'<select name="language".*?</select>', "", page.text, flags=re.S)
            assert growing.count("<option") < 15, url


def test_what_the_worker_writes_is_read_only(staff, full_store):
    for model in READ_ONLY:
        assert staff.client.get(staff.url(model, "add")).status_code == 403
        for page in ("change", "delete"):
            url = staff.url(model, page, model.objects.first().pk)
            assert staff.client.post(url, {"post": "yes"}).status_code == 403


def test_events_are_counted_only_up_to_a_cap(staff, store):
    first = product(store, "jazz-1")
    Event.objects.bulk_create(
        Event(store=store, product=first, kind=Event.Kind.VIEW)
        for _ in range(large_admin.MAX_COUNTED)
    )
    assert "These are the newest 10000." in staff.client.get(staff.url(Event, "changelist")).text
    confirmation = staff.client.get(staff.url(Store, "delete", store.pk)).text
    assert "Events: 10,000 or more" in confirmation and "Products: 36" in confirmation
    assert confirmation.count("<li>") < 20
    staff.act("delete_selected", [Event.objects.first()], select_across=1)
    assert Event.objects.count() > large_admin.MAX_COUNTED


def test_deleting_a_category_says_how_many_go_with_it(staff, store):
    music = Category.objects.get(name="Music")
    assert "Categories: 3" in staff.client.get(staff.url(Category, "delete", music.pk)).text


def test_events_are_found_by_any_of_their_ids(staff, store):
    Product.objects.create(store=store, external_id="new", name="New")
    act(store, "view", "new", "ada", visit_id="v1", order_id="o1", event_id="e1")
    event = Event.objects.get(event_id="e1")
    for id_ in ("new", "ada", "v1", "o1", "e1"):
        assert staff.listed(Event, q=id_) == [event]
    assert staff.listed(Event, customer=event.customer_id) == [event]
    assert staff.listed(Event, q="nothing") == []


def test_a_picker_offers_only_the_chosen_stores_rows(staff, store):
    two_aisle_store("other", customers=1)
    asked = {"app_label": "customers", "model_name": "event", "field_name": "product"}
    query = asked | {"term": "rock-3", "within_store": store.pk}
    found = staff.client.get(f"/{admin.site.name}/autocomplete/", query).json()["results"]
    assert [int(each["id"]) for each in found] == [product(store, "rock-3").pk]
