"""Placements, rules and "Connect your site" in the console, and the command that serves them."""

import csv
import html
import io
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import CommandError, call_command

from storefront.api.models import ApiKey
from storefront.campaigns.models import PromotionList
from storefront.campaigns.roles import GROUP
from storefront.catalogue.models import Product, Store
from storefront.serving.models import Impression, Placement
from storefront.serving.models.rules import Rule, today
from storefront.serving.pipeline import impressions
from tests.api.calls import Caller, plain_store

SETTINGS = {"title": "T", "engine": "auto", "length": 6, "most_visits": 0, "rest_hours": 0}
PIN = {"name": "Cheap", "action": "pin", "factor": 2, "enabled": "on"}


@pytest.fixture
def store(db):
    return plain_store()


@pytest.fixture
def post(store, admin_client):
    def send(path, **data):
        return html.unescape(admin_client.post(f"/console/shop/{path}/", data, follow=True).text)

    return send


@pytest.fixture
def get(store, admin_client):
    return lambda path, **query: admin_client.get(f"/console/shop/{path}/", query).text


@pytest.fixture
def recommend(store, capsys):
    def run(*words):
        call_command("recommend", "shop", *map(str, words))
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    return run


def test_staff_make_a_placement_with_its_own_filters_and_rules(post, store):
    text = post("placements/new", title="More like this", kind="similar")
    assert '<ira-strip placement="more-like-this" product="PRODUCT_ID">' in text
    made = Placement.objects.get()
    assert (made.title, made.engine, made.most_visits) == ("More like this", "similar", 0)
    post("placements/more-like-this", **SETTINGS, enabled="on", filters=" price<=@product\r\n")
    post("rules/new", **PIN, products="crime-0", placement="more-like-this")
    api = Caller(store)
    found = api.items(placement="more-like-this", product="jazz-1")
    assert found[0]["product_id"] == "crime-0" and max(item["price"] for item in found) <= 11
    assert "Featured" not in api.items()[0]["reason"]
    assert "still used by “Cheap”" in post("placements/more-like-this/delete")
    Rule.objects.all().delete()
    post("placements/more-like-this/delete")
    assert not Placement.objects.exists()


@pytest.mark.parametrize(
    ("path", "data", "message"),
    [
        ("placements/new", {"title": "Similar", "kind": "api"}, "is taken"),
        ("placements/new", {"title": "New", "kind": "api"}, "is taken"),
        ("placements/new", {"title": "新着", "kind": "api"}, "Give it a name"),
        ("placements/for-you", SETTINGS | {"threshold": 4}, "Scores in this store end at 1"),
        ("placements/for-you", SETTINGS | {"filters": "price<1"}, "would be empty"),
        ("placements/for-you", SETTINGS | {"filters": "hue=red"}, "the field 'hue'"),
        ("rules/new", PIN | {"filters": "price"}, "not a filter"),
        ("rules/new", PIN | {"action": "restrict", "filters": "price<1"}, "would be empty"),
        ("connect", {"origins": "not an address"}, "not a site's address"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(post, path, data, message):
    assert message in post(path, **data)
    assert not (Placement.objects.exists() or Rule.objects.exists() or ApiKey.objects.exists())


def test_a_rating_stores_threshold_is_a_rating(rated_store, admin_client):
    url = "/console/rated/placements/for-you/"
    assert "end at 5" in admin_client.post(url, SETTINGS | {"threshold": 6}).text
    assert admin_client.post(url, SETTINGS | {"threshold": 4}).status_code == 302


def test_a_rule_pauses_in_one_click_and_says_when_it_has_expired(post, get, store):
    assert ">active<" in post("rules/new", **PIN, filters="price=10")
    api, pk = Caller(store), Rule.objects.get().pk
    assert [item["price"] for item in api.items(top=3)] == [10] * 3
    assert ">paused<" in post(f"rules/{pk}/pause")
    assert "Featured" not in api.items()[0]["reason"]
    assert ">active<" in post(f"rules/{pk}/resume")
    Rule.objects.update(ends_on=today(store) - timedelta(days=1))
    assert ">expired<" in get("rules")


def test_a_promotion_list_is_not_showing_while_its_placement_is_off(post, get, store):
    PromotionList.objects.create(store=store, name="Sale")
    assert ">showing<" in get("promotions")
    post("placements/promotions", **SETTINGS)
    assert ">its placement is off<" in get("promotions")


def test_the_connect_page_gives_a_working_key_and_notices_its_first_view(post, get, client):
    text = post("connect", origins="Shop.Example.com/products/1")
    assert "No view has arrived" in text
    key = re.search('data-key="(.+?)"', text)[1]
    headers = {"Authorization": f"Bearer {key}", "Origin": "https://shop.example.com"}

    def view():
        url, body = "/api/v1/stores/shop/browsing", {"visit": "a", "viewed": ["jazz-1"]}
        return client.post(url, body, "application/json", headers=headers).status_code

    assert view() == 204 and "The first view arrived" in get("connect/status")
    pk = ApiKey.objects.get().pk
    post(f"connect/keys/{pk}", origins="other.example.com", calls_a_minute=10)
    assert view() == 403
    post(f"connect/keys/{pk}/revoke")
    assert view() == 401


def test_a_secret_key_is_shown_once(post, get, client):
    secret = re.search("ira_[0-9a-f]{48}", post("connect/keys", name="Orders"))[0]
    assert secret not in get(f"connect/keys/{ApiKey.objects.get().pk}") + get("connect")
    headers = {"Authorization": f"Bearer {secret}"}
    assert client.get("/api/v1/stores/shop/rebuild", headers=headers).status_code == 200


def test_the_preview_logs_nothing_and_the_shop_switches_off(post, get):
    assert (
        get("connect", placement="similar", product="jazz-1").count("Similar to Jazz title 1") == 6
    )
    impressions.flush()
    assert not Impression.objects.exists()
    assert "36 products have no" in post("connect/shop", shop="off")
    assert not Store.objects.get().shop_enabled


def test_keys_are_not_for_every_merchandiser(store, client):
    user = User.objects.create_user("merchandiser", is_staff=True)
    user.groups.add(Group.objects.get(name=GROUP))
    client.force_login(user)
    for path in ("connect/", "connect/keys/", "connect/shop/", "connect/keys/1/revoke/"):
        assert client.post(f"/console/shop/{path}").status_code == 403


def test_the_command_gives_cards_for_a_placement_and_logs_nothing(recommend, store, tmp_path):
    Placement.objects.create(
        store=store, name="mail-1", kind="for-you", title="M", filters="category=@product"
    )
    Product.objects.filter(external_id="rock-0").update(name="=1+1", url="https://shop.example/0")
    (tmp_path / "ask.csv").write_text("request_id,product\na,rock-1\n")
    options = "--placement", "mail-1", "--filter", "price<=11", "--cards"
    (row,) = recommend("--requests", tmp_path / "ask.csv", *options)
    assert list(row)[-4:] == ["name", "price", "url", "image_url"]
    assert (row["name"], row["price"], row["url"]) == ("'=1+1", "10.00", "https://shop.example/0")
    impressions.flush()
    assert not Impression.objects.exists()


def test_the_commands_default_list_belongs_to_no_placement(recommend, store):
    Placement.objects.create(store=store, name="api", title="API", enabled=False)
    assert len(recommend("--customer", "c0")) == 10


@pytest.mark.parametrize("bad", [("--placement", "nowhere"), ("--filter", "nowhere=1")])
def test_the_command_names_an_unknown_placement_or_field(recommend, bad):
    with pytest.raises(CommandError, match="nowhere"):
        recommend("--customer", "c0", *bad)
