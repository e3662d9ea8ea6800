"""The calls that ask."""

import pytest

from storefront.catalogue.models import Product, Store
from storefront.customers.models import Customer
from storefront.jobs.queue import run_due
from storefront.serving.models import Impression, Placement
from storefront.serving.pipeline import impressions
from storefront.serving.runtime.state import store_state
from storefront.serving.training.prestore import prestore
from storefront.serving.training.rebuild import rebuild
from tests.api.calls import Caller, fault, genres
from tests.stores import sell_together


def test_a_customer_gets_a_logged_list_of_their_taste(api, auto):
    answer = api.get("recommendations", customer="c2", top=4).json()
    assert list(answer) == ["id", "items"]
    fields = "product_id name score engine reason price currency url image_url"
    assert list(answer["items"][0]) == fields.split()
    assert genres(item["product_id"] for item in answer["items"]) == {"crime"}
    impressions.flush()
    logged = Impression.objects.get(key=answer["id"])
    assert (logged.placement, logged.customer.external_id) == ("api", "c2")


def test_an_item_is_a_card_that_follows_its_product(api, store):
    def card():
        (item,) = api.items(among="jazz-1")
        return item["price"], item["currency"], item["url"], item["image_url"]

    *money, url, image_url = card()
    assert money == [11, "USD"]
    assert [api.client.get(each).status_code for each in (url, image_url)] == [200, 200]
    own = {"url": "https://shop.example/j", "image_url": "https://shop.example/j.jpg"}
    Product.objects.filter(external_id="jazz-1").update(price="1234567.89", **own)
    assert card() == (1234567.89, "USD", *own.values())


def test_a_card_never_points_at_a_shop_that_is_off(api, store):
    assert api.items()[0]["url"]
    Store.objects.update(shop_enabled=False)
    items = api.items()
    assert {item["url"] for item in items} == {""}
    assert api.client.get(items[0]["image_url"])["Content-Type"] == "image/svg+xml"


def test_a_placement_of_staffs_own_is_served_and_logged_under_its_name(api, auto, store):
    Placement.objects.create(store=store, name="pdp", kind="similar", title="More", length=3)
    answer = api.get("recommendations", placement="pdp", product="rock-1").json()
    found = [item["product_id"] for item in answer["items"]]
    assert len(found) == 3 and genres(found) == {"rock"} and "rock-1" not in found
    impressions.flush()
    assert Impression.objects.get(key=answer["id"]).placement == "pdp"
    assert api.ids(placement="pdp") == api.ids(placement="pdp", product="unknown") == []


def test_the_pages_product_steers_a_general_list_and_is_left_out(api, auto):
    found = api.ids(product="crime-1", top=36)
    assert genres(found[:4]) == {"crime"} and len(found) == 35


def test_a_list_has_ten_products_unless_told(api):
    assert len(api.ids()) == 10


def test_an_unknown_customer_gets_a_fallback_that_says_so(api, auto):
    assert {item["engine"] for item in api.items(customer="nobody")} == {"best-sellers"}


def test_views_and_basket_steer_the_list_and_are_left_out_of_it(api, auto):
    found = api.ids(viewed=["rock-1", "unknown"], basket=["rock-2", "rock-3"], top=36)
    assert genres(found[:4]) == {"rock"}
    assert len(found) == 33 and not {"rock-1", "rock-2", "rock-3"} & set(found)


def test_a_blank_basket_overrides_the_visits_own(api):
    api.post("events", [{"product_id": "rock-1", "event": "basket", "visit_id": "v"}])
    assert api.ids(visit="v", among="rock-1") == []
    assert api.ids(visit="v", among="rock-1", basket="") == ["rock-1"]


def test_a_promotion_list_of_unknown_products_is_not_the_whole_store(api):
    assert api.ids(among=["gone", "crime-1"]) == ["crime-1"]
    assert api.ids(among="gone") == api.ids(among="") == []


@pytest.mark.parametrize("context", ["Music > Rock", "music>rock", "Rock"])
def test_the_context_is_a_category(api, context):
    assert genres(api.ids(customer="c2", context=context, top=12)) == {"rock"}


def test_keywords_repeats_engine_and_threshold_are_passed_on(api):
    assert genres(api.ids(customer="c0", keywords="crime")) == {"crime"}
    assert len(api.ids(customer="c0", top=99)) == 30
    assert len(api.ids(customer="c0", top=99, repeats="true")) == 36
    assert api.items(customer="c0", engine="best-sellers")[0]["engine"] == "best-sellers"
    assert api.ids(customer="c0", threshold=2) == []


def test_lists_rotate_between_visits_and_not_on_a_reload(api, store):
    Placement.objects.create(store=store, name="api", title="API", rest_hours=24, length=2)
    first = api.ids(customer="c0", visit="v1")
    impressions.flush()
    assert api.ids(customer="c0", visit="v1") == first
    assert not set(api.ids(customer="c0", visit="v2")) & set(first)


@pytest.mark.parametrize(
    "bad",
    [
        {"top": -1},
        {"top": 10**30},
        {"top": "many"},
        {"engine": "magic"},
        {"placement": "nowhere"},
        {"threshold": "nan"},
        {"context": "Nowhere"},
        {"customer": "a\0b"},
        {"viewed": "a|b"},
    ],
)
def test_a_bad_length_or_other_parameter_gets_a_4xx_that_names_it(api, bad):
    assert fault(api.get("recommendations", **bad))[:2] == (422, *bad)


def test_too_many_parameters_are_refused(api):
    assert fault(api.get("recommendations", among=["x"] * 20_000))[:2] == (422, "query")


def test_a_prestored_list_takes_three_statements(api, auto, store, django_assert_max_num_queries):
    prestore(store_state(store.slug), list(Customer.objects.values_list("pk", flat=True)))
    api.ids(top=36)  # reads the cards
    with django_assert_max_num_queries(3):
        assert api.ids(customer="c0")


def test_similar_products_are_found_by_an_id_with_a_slash(api, store):
    Product.objects.create(store=store, external_id="A/B 1", name="Fresh jazz")
    assert genres(api.ids("similar/A/B 1", top=3)) == {"jazz"}
    assert fault(api.get("similar/none")) == (404, "product_id", None)


def test_associated_products_are_bought_together_and_never_padded(api, store):
    sell_together(store, "jazz-1", "rock-4")
    rebuild(store, ["bought-together"])
    Product.objects.create(store=store, external_id="new", name="Fresh jazz")
    assert api.ids("associated/jazz-1", top=30) == ["rock-4"]
    assert api.ids("associated/new") == []


def test_a_placement_that_staff_turned_off_is_empty(api, store):
    Placement.objects.create(store=store, name="api", title="API", enabled=False)
    assert api.get("recommendations").json() == {"id": "", "items": []}


def test_an_audience_is_those_who_buy_the_like(api, auto):
    for offer in ({"product": "crime-1"}, {"keywords": "crime"}):
        audience = api.items("audience", top=5, **offer)
        assert [int(each["customer_id"][1:]) % 3 for each in audience] == [2] * 5


def test_predictions_cover_unknown_products_too(rated_store):
    asked = ["jazz-1", "crime-1", "unknown"]
    items = Caller(rated_store).items("predictions", customer="c0", product=asked)
    assert [item["product_id"] for item in items] == asked
    assert all(1 <= item["prediction"] <= 5 for item in items)
    assert items[-1]["engine"] == "best-sellers"


def test_an_audience_needs_known_products_or_keywords(api):
    assert fault(api.get("audience")) == (422, "product", None)
    assert fault(api.get("audience", product="none")) == (404, "product", None)
    assert fault(api.get("related/nobody")) == (404, "customer_id", None)


def test_a_rebuild_is_queued_once_and_its_state_can_be_read(api, monkeypatch):
    monkeypatch.setattr(
        "storefront.serving.training.rebuild.build_order", lambda *_: ["best-sellers"]
    )
    before = api.get("rebuild").json()
    assert before["state"] == "idle"
    started = [api.post("rebuild") for _ in range(2)]
    assert [(each.status_code, each.json()["state"]) for each in started] == [(202, "waiting")] * 2
    run_due()
    after = api.get("rebuild").json()
    assert after["state"] == "done"
    assert after["engines"] != before["engines"]
