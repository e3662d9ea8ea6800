"""An edit in the admin reaches recommendations, and never mixes stores."""

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission, User

from storefront.api.models import ApiKey
from storefront.catalogue.models import Category, Product, Store
from storefront.customers.models import Customer, Erasure, Event, Order
from storefront.customers.privacy import erased_among
from storefront.jobs.models import Job
from storefront.serving.models.rules import Rule, Segment
from tests.api.calls import Caller, genres
from tests.stores import product, two_aisle_store


@pytest.fixture
def api(store):
    api = Caller(store)
    assert api.ids()  # so that the process holds the store as it was
    return api


def category(name, slug="shop"):
    return Category.objects.get(name=name, store__slug=slug)


def offered_to(api, customer, product_id):
    return api.ids(customer=customer, among=product_id) == [product_id]


@pytest.mark.parametrize(
    "remove",
    [
        lambda staff, row: staff.change(row, stock=0),
        lambda staff, row: staff.act("hide", [row], "?offered=yes"),
        lambda staff, row: staff.act("delete_selected", [row]),
        lambda staff, row: staff.delete(row),
    ],
)
def test_a_product_that_staff_remove_is_gone_from_the_next_answer(staff, api, store, remove):
    remove(staff, product(store, "jazz-1"))
    assert api.ids(among=["jazz-1", "jazz-2"]) == ["jazz-2"]


def test_a_new_product_is_offered_in_its_category_and_under_its_sku(staff, api, store):
    sku = {"aliases-TOTAL_FORMS": 1, "aliases-0-code": "N-1"}
    named = {"external_id": "new", "name": "New", "attributes": ""}
    assert not staff.add(Product, store=store.pk, categories=[category("Crime").pk], **named, **sku)
    assert "new" in api.ids(keywords="crime", top=13)
    assert api.ids(among="N-1") == ["new"]
    assert staff.listed(Product, q="N-1") == [product(store, "new")]


@pytest.mark.parametrize("attributes", ["[1]", '"red"', '{"a": NaN}', '{"a": {"b": 1}}'])
def test_attributes_are_plain_named_values(staff, store, attributes):
    assert list(staff.change(product(store, "jazz-1"), attributes=attributes)) == ["attributes"]


def test_a_further_parent_widens_a_context_at_once(staff, api):
    assert not staff.change(category("Jazz"), also_under=[category("Books").pk])
    assert genres(api.ids(context="Books", top=24)) == {"crime", "jazz"}


@pytest.mark.parametrize("field", ["parent", "also_under"])
def test_a_cycle_is_refused_through_either_kind_of_parent(staff, store, field):
    category("Books").add_parent(category("Jazz"))
    assert "cycle" in str(staff.change(category("Music"), **{field: category("Crime").pk}))
    assert "cycle" in str(staff.change(category("Rock"), **{field: category("Rock").pk}))


def test_rows_cannot_mix_stores(staff, store):
    other = two_aisle_store("other", customers=1)
    theirs, event = category("Jazz", "other").pk, Event.objects.filter(store=store).first()
    customer = Customer.objects.get(store=other).pk
    order = Order.objects.create(store=store, number="1")
    attempts = [
        (product(store, "jazz-1"), {"categories": theirs}),
        (category("Rock"), {"parent": theirs}),
        (category("Rock"), {"also_under": theirs}),
        (event.customer, {"interests": theirs}),
        (event, {"customer": customer}),
        (event, {"product": product(other, "jazz-1").pk}),
        (order, {"customer": customer}),
    ]
    for row, change in attempts:
        assert list(staff.change(row, **change)) == list(change)
    assert not staff.change(event, store=other.pk)
    assert Event.objects.get(pk=event.pk).store == store


def test_a_taken_id_is_a_form_error(staff, store):
    assert "already exists" in str(staff.change(product(store, "jazz-1"), external_id="jazz-2"))


def test_moving_or_deleting_a_purchase_changes_both_customers_lists(staff, api):
    event = Event.objects.filter(customer__external_id="c0").first()
    bought = event.product.external_id
    assert not staff.change(event, customer=Customer.objects.get(external_id="c1").pk)
    assert offered_to(api, "c0", bought) and not offered_to(api, "c1", bought)
    staff.act("delete_selected", [event])
    assert offered_to(api, "c1", bought)


def test_an_event_added_by_staff_is_checked_like_any_other(staff, api, store):
    rating = {
        "store": store.pk,
        "customer": Customer.objects.get(external_id="c0").pk,
        "product": product(store, "rock-1").pk,
        "kind": Event.Kind.RATING,
    }
    assert list(staff.add(Event, **rating, value=9)) == ["value"]
    late = {"timestamp_0": "2099-01-01", "timestamp_1": "12:00"}
    assert list(staff.add(Event, **rating, value=3, **late)) == ["timestamp"]
    assert not staff.add(Event, **rating, value=3)
    assert not offered_to(api, "c0", "rock-1")


def test_an_orders_purchases_follow_it(staff, api, store):
    c0, c1 = (Customer.objects.get(external_id=id_) for id_ in ("c0", "c1"))
    order = Order.objects.create(store=store, number="o0-0", customer=c0)
    bought = Event.objects.filter(order_id="o0-0").first().product.external_id
    assert not staff.change(order, customer=c1.pk)
    assert offered_to(api, "c0", bought) and not offered_to(api, "c1", bought)
    staff.delete(order)
    assert offered_to(api, "c1", bought)


def test_deleting_a_customer_is_an_erasure_that_staff_can_lift(staff, store):
    first, second = Customer.objects.filter(external_id__in=["c0", "c1"]).order_by("pk")
    assert not staff.change(first, name="Ada Lovelace")
    staff.delete(first)
    staff.act("delete_selected", [second])
    assert erased_among(store, ["c0", "c1", "c2"]) == {"c0", "c1"}
    assert set(LogEntry.objects.values_list("object_repr", flat=True)) == {"An erased customer"}
    assert list(staff.add(Customer, store=store.pk, external_id="c0")) == ["external_id"]
    staff.delete(*staff.listed(Erasure, q="c0"))
    assert not staff.add(Customer, store=store.pk, external_id="c0")


def test_withdrawing_consent_is_an_unsubscribe(staff, store):
    Customer.objects.update(mail_consent=True)
    customer = Customer.objects.get(external_id="c0")
    assert not staff.change(customer, mail_consent="")
    assert Customer.objects.get(unsubscribed_at__isnull=False) == customer
    assert staff.act("export", [customer]).json()["mail_consent"] is False


def test_a_key_is_shown_once_and_can_be_revoked(staff, api, store):
    assert not staff.add(ApiKey, store=store.pk, name="Blog")
    secret = staff.client.get(staff.response.url).context["secret"]
    key = ApiKey.objects.get(name="Blog")
    api.client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
    assert api.ids()
    assert secret not in staff.client.get(staff.url(ApiKey, "change", key.pk)).text
    staff.act("revoke", [key])
    assert api.get("recommendations").status_code == 401


def test_a_new_rating_scale_queues_a_rebuild(staff, store):
    assert "__all__" in staff.change(store, rating_max=0)
    assert not staff.change(store, rating_max=10)
    assert Job.objects.filter(kind="rebuild", store="shop").exists()


def test_deleting_a_store_takes_its_rows_and_its_shoppers_logins(staff, store):
    two_aisle_store("other", customers=1)
    login = User.objects.create_user("ada")
    Customer.objects.filter(store=store, external_id="c0").update(user=login)
    staff.delete(store)
    assert [each.slug for each in Store.objects.all()] == ["other"]
    assert Event.objects.count() == 6
    assert not User.objects.filter(username="ada").exists()


def test_deleting_needs_the_right_to_delete_what_goes_with_it(staff, store):
    clerk = User.objects.create_user("clerk", is_staff=True)
    clerk.user_permissions.add(Permission.objects.get(codename="delete_store"))
    staff.client.force_login(clerk)
    assert staff.delete(store).status_code == 403


def test_a_deleted_product_is_archived_with_its_sales_and_rules(staff, api, store):
    jazz, sales = product(store, "jazz-1"), Event.objects.count()
    Rule.objects.create(store=store, name="With it", action="pin", basket_product=jazz)
    assert "is archived" in staff.client.get(staff.url(Product, "delete", jazz.pk)).text
    staff.delete(jazz)
    assert (Event.objects.count(), Rule.objects.count()) == (sales, 1)
    assert jazz not in staff.listed(Product) and staff.listed(Product, offered="deleted") == [jazz]
    assert not staff.change(jazz, archived="")
    assert api.ids(among="jazz-1") == ["jazz-1"]


def test_deleting_a_category_lists_the_rules_that_go_with_it(staff, store):
    named = {"store": store, "name": "Jazz pages", "action": "pin"}
    Rule.objects.create(**named, page_category=category("Jazz"))
    Rule.objects.create(**named, basket_category=category("Rock"))
    page = staff.client.get(staff.url(Category, "delete", category("Music").pk))
    assert dict(page.context["model_count"])["rules"] == "2"


def test_a_category_that_a_rules_segment_uses_is_kept_and_the_page_says_why(staff, store):
    fans = Segment.objects.create(store=store, name="Fans", bought_in=category("Jazz"))
    Rule.objects.create(store=store, name="For fans", action="pin", segment=fans)
    for response in (
        staff.delete(category("Music")),
        staff.act("delete_selected", [category("Jazz")]),
    ):
        assert "The rule “For fans” needs its segment “Fans”" in response.text
    assert Category.objects.filter(name="Jazz").exists()
    staff.delete(store)
    assert not Store.objects.exists()
