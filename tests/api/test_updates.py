"""Upserts, deletions, exports and erasures."""

import subprocess
import sys
from urllib.parse import quote

import pytest
from django.utils import timezone

from storefront.api.fields import MAX_RECORDS
from storefront.catalogue.models import Category, Product, Store
from storefront.customers.models import Customer
from storefront.serving.runtime.state import store_state
from storefront.serving.training.rebuild import rebuild
from tests.api.calls import Caller, fault, genres

MUG = {
    "name": "Trail mug",
    "description": "Enamel & steel.",
    "categories": ["Camping > Mugs", "Music > Jazz"],
    "price": 12.35,
    "cost": 4.0,
    "stock": 3,
    "active": True,
    "image_url": "https://example.com/mug.jpg",
    "url": "https://example.com/mug",
    "brand": "",
    "variants": [],
    "aliases": ["MUG-RED"],
    "attributes": {"colour": "red"},
}


@pytest.mark.parametrize("id_", ["A/B 1", "00123", "a//b/", "é?#%"])
def test_a_product_is_stored_offered_and_deleted_under_any_id(api, id_):
    path = f"products/{quote(id_, safe='')}"
    assert api.put(path, MUG).json() == api.get(path).json() == {"product_id": id_, **MUG}
    assert api.ids(keywords="enamel") == api.ids(among="MUG-RED") == [id_]
    assert Category.objects.get(path="Camping > Mugs").parent.name == "Camping"
    assert api.delete(path).status_code == 204
    assert api.ids(keywords="enamel") == []
    assert fault(api.delete(path)) == fault(api.get(path)) == (404, "product_id", None)


def test_an_upsert_changes_only_what_is_sent(api):
    api.put("products/mug", MUG)
    changes = {"stock": 0, "cost": None, "attributes": {"Size": 2, "colour": None}}
    stored = api.put("products/mug", changes).json()
    assert stored == {"product_id": "mug", **MUG, **changes, "attributes": {"size": "2"}}
    assert api.ids(among="mug") == []


def test_a_batch_that_changes_nothing_leaves_the_processes_alone(api, store):
    batch = [MUG | {"product_id": 7}, {"product_id": "jazz-1", "price": 99}]
    assert api.post("products", batch).json() == {"created": 1, "updated": 1, "unchanged": 0}
    held = store_state(store.slug)
    batch[0]["product_id"] = "7"
    assert api.post("products", batch).json() == {"created": 0, "updated": 0, "unchanged": 2}
    assert store_state(store.slug) is held


@pytest.mark.parametrize(
    "bad",
    [
        {"product_id": "first"},
        {"product_id": ".."},
        {"name": ""},
        {"name": "a\0b"},
        {"price": -1},
        {"stock": 2**40},
        {"image_url": "javascript:alert(1)"},
        {"categories": ["x" * 201]},
        {"attributes": {"nested": {}}},
        {"colour": "red"},
    ],
)
def test_one_bad_product_is_named_and_none_is_stored(api, bad):
    response = api.post("products", [{"product_id": "first"}, {"product_id": "second"} | bad])
    assert fault(response) == (422, *bad, 1)
    assert Product.objects.count() == 36


@pytest.mark.parametrize(
    "path", ["products", "customers", "product-deletions", "customer-erasures"]
)
def test_a_batch_past_the_limit_is_refused(api, path):
    item = {f"{path[:-1]}_id": 1} if "-" not in path else "c0"
    assert fault(api.post(path, [item] * (MAX_RECORDS + 1))) == (422, "body", None)


def test_deletions_keep_to_the_keys_store(api):
    outsider = Caller(Store.objects.create(slug="other", name="Other"))
    for caller, deleted in ((outsider, 0), (api, 2)):
        for path, ids in (
            ("product-deletions", ["jazz-1", "jazz-2"]),
            ("customer-erasures", ["c0", "c1"]),
        ):
            assert caller.post(path, [*ids, "unknown"]).json() == {"deleted": deleted}
    assert api.ids(among=["jazz-1", "jazz-3"]) == ["jazz-3"]


def test_a_customer_is_stored_and_exported(api):
    sent = {"name": "Ada", "email": "ada@example.com", "demographics": {"region": "north"}}
    assert api.post("customers", [sent | {"customer_id": 7}]).json()["created"] == 1
    stored = api.put("customers/7", {"mail_consent": True}).json()
    assert stored == {"customer_id": "7", "mail_consent": True, "personalised": True, **sent}
    api.post("events", [{"product_id": "jazz-1", "event": "view", "customer_id": 7}])
    exported = api.get("customers/7").json()
    assert exported.items() >= stored.items()
    assert [event["product"] for event in exported["events"]] == ["jazz-1"]
    assert fault(api.put("customers/7", {"email": "ada"})) == (422, "email", None)


def test_opting_out_takes_effect_at_once(api, auto):
    assert genres(api.ids(customer="c2", top=4)) == {"crime"}
    api.put("customers/c2", {"personalised": False})
    assert api.ids(customer="c2") == api.ids()


def test_only_a_put_opts_back_in(api):
    api.put("customers/c2", {"personalised": False})
    api.post("customers", [{"customer_id": "c2", "personalised": True}])
    assert api.put("customers/c2", {"name": "Bo"}).json()["personalised"] is False
    assert api.put("customers/c2", {"personalised": True}).json()["personalised"] is True


def test_variants_give_a_product_its_price_and_stock_and_a_deleted_one_is_created_again(api):
    small = {"id": 71, "sku": "TEE-S", "options": {"Size": "S"}, "price": 9, "stock": 0}
    large = {"id": 72, "options": {"Size": "L"}, "price": 11, "stock": 2}
    stored = api.put("products/tee", {"brand": "Loom", "variants": [small, large]}).json()
    assert (stored["price"], stored["stock"], stored["aliases"]) == (9, 2, ["TEE-S"])
    assert (stored["brand"], api.ids(among="72")) == ("Loom", ["tee"])
    assert api.put("products/tee", {"variants": [large]}).json()["price"] == 11
    api.delete("products/tee")
    assert api.post("products", [{"product_id": "tee"}]).json()["created"] == 1


def test_the_documentation_fills_every_body_that_writes_with_a_real_example(api):
    document = api.client.get("/api/v1/openapi.json").json()
    schemas = document["components"]["schemas"]
    for name, path in ("NativeProduct", "products"), ("NativeCustomer", "customers"):
        assert api.post(path, schemas[name]["examples"]).json()["created"] == 1
    assert api.post("events", schemas["NativeEvent"]["examples"]).json()["stored"] == 1
    assert api.ids(among="example-mug") == []


def test_an_upsert_undoes_neither_an_unsubscribe_nor_an_erasure(api):
    Customer.objects.filter(external_id="c1").update(unsubscribed_at=timezone.now())
    assert api.put("customers/c1", {"mail_consent": True}).json()["mail_consent"] is False
    api.delete("customers/c0")
    assert fault(api.put("customers/c0", {})) == (422, "customer_id", None)
    again = [{"customer_id": "c0"}, {"customer_id": "new", "email": "C0@example.com"}]
    assert api.post("customers", again).json()["erased"] == ["c0", "new"]
    assert Customer.objects.count() == 44


def test_an_erased_customer_leaves_audiences_and_neighbours_at_once_and_the_next_snapshot(
    api, store
):
    rebuild(store, ["auto", "user-knn"])

    def named():
        audience = api.items("audience", product="jazz-1", repeats="true")
        related = api.items("related/c3", engine="user-knn", top=100)
        return [{each["customer_id"] for each in found} for found in (audience, related)]

    pk = Customer.objects.get(external_id="c0").pk
    assert all("c0" in found for found in named())
    assert api.delete("customers/c0").status_code == 204
    assert all(found and "c0" not in found for found in named())
    assert fault(api.get("customers/c0")) == (404, "customer_id", None)
    rebuild(store, ["user-knn"])
    assert pk not in store_state(store.slug).engines.get("user-knn").snapshot.keys.customer_pks


def test_the_api_loads_no_table_library_into_a_web_process():
    script = "import django, sys; django.setup(); import storefront.api.urls; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert b"polars" not in loaded.split()
