"""What a key in a page can and cannot do."""

import hashlib
import hmac
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError

from storefront.api.models import ApiKey
from storefront.campaigns.analytics.experiments import start
from storefront.campaigns.models import Experiment
from storefront.catalogue.models import Product, Store
from storefront.customers.models import Customer, Event
from storefront.serving.models import Click, Impression
from storefront.serving.pipeline import impressions
from tests.api.calls import Caller, fault, genres, operations
from tests.stores import act

SITE = "https://shop.example.com"
ALLOW = "Access-Control-Allow-Origin"
RECENT = {"placement": "recently-viewed"}


def in_page(store, **key):
    caller = Caller(store, origins=SITE, **key)
    caller.client.defaults["HTTP_ORIGIN"] = SITE
    return caller


@pytest.fixture
def page(store):
    return in_page(store)


def signed(page, customer):
    secret = ApiKey.objects.get(public_token=page.secret).signing_secret
    signature = hmac.new(secret.encode(), customer.encode(), hashlib.sha256).hexdigest()
    return {"customer": customer, "signature": signature}


def strips(page, *placements, **body):
    wanted = [{"placement": name} for name in placements]
    response = page.post("strips", {"strips": wanted, **body})
    assert response.status_code == 200, response.content
    return response.json()["strips"]


def logged():
    impressions.flush()
    return list(Impression.objects.exclude(products="").values_list("placement", "visit_id"))


def test_the_command_prints_a_key_for_origins_as_browsers_name_them(store, client):
    printed = StringIO()
    origins = "HTTPS://Shop.Example.com:443/cart", "http://localhost:3000/", "https://bücher.de"
    call_command("apikey", "shop", "--public", "--origin", *origins, stdout=printed)
    key = {"Authorization": f"Bearer {printed.getvalue().strip()}"}
    for origin in (SITE, "http://localhost:3000", "https://xn--bcher-kva.de"):
        url = "/api/v1/stores/shop/recommendations"
        assert client.get(url, headers=key | {"Origin": origin})[ALLOW] == origin


@pytest.mark.parametrize(
    "arguments", [["--public"], ["--origin", SITE], ["--public", "--origin", "*"]]
)
def test_a_public_key_needs_a_real_origin(store, arguments):
    with pytest.raises(CommandError, match=r"go together|not a site's address"):
        call_command("apikey", "shop", *arguments)
    assert not ApiKey.objects.exists()


def test_from_its_own_origin_it_opens_only_lists_and_browsing(page):
    opened = {
        url.split("/")[5]
        for method, url in operations("shop")
        if page.client.generic(method, url).status_code != 403
    }
    assert opened == set("recommendations similar associated strips browsing events clicks".split())


@pytest.mark.parametrize(
    "origin", ["", "null", "http://shop.example.com", f"{SITE}:8443", f"{SITE}.example.org", "h"]
)
def test_from_any_other_origin_it_opens_nothing(page, origin):
    for method, url in operations("shop"):
        response = page.client.generic(method, url, HTTP_ORIGIN=origin)
        assert response.status_code == 403 and ALLOW not in response
    assert ALLOW not in page.client.options(f"{page.base}strips", HTTP_ORIGIN=origin)


def test_its_site_gets_preflights_and_can_read_refusals(page, client, settings, monkeypatch):
    asked = client.options(f"{page.base}strips", headers={"Origin": SITE})
    assert (asked.status_code, asked[ALLOW], asked["Vary"]) == (204, SITE, "Origin")
    assert "Authorization" in asked["Access-Control-Allow-Headers"]
    refusals = [
        client.get(f"{page.base}recommendations", headers={"Origin": SITE}),
        page.get("audience"),
        page.get("similar/none"),
        page.post("strips", b" " * (settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)),
        page.get("recommendations", top=49),
    ]

    def away(slug):
        raise OperationalError

    monkeypatch.setattr("storefront.serving.statements.store_revisions", away)
    refusals.append(page.get("recommendations"))
    assert [each.status_code for each in refusals] == [401, 403, 404, 413, 422, 503]
    assert {each[ALLOW] for each in refusals} == {SITE}


def test_no_page_can_read_the_answer_to_a_secret_key(page, api):
    assert ALLOW not in api.client.get(f"{api.base}recommendations", HTTP_ORIGIN=SITE)


def test_each_address_has_its_own_limit(store):
    page = in_page(store, calls_a_minute=2)

    def ask(address):
        return page.client.get(f"{page.base}recommendations", REMOTE_ADDR=address)

    *allowed, refused = (ask(f"2001:db8::{host}") for host in (1, 2, 3))
    assert [each.status_code for each in (*allowed, refused)] == [200, 200, 429]
    assert 0 < int(refused["Retry-After"]) <= 60 and refused[ALLOW] == SITE
    assert ask("192.0.2.1").status_code == 200


def test_a_customer_counts_only_with_their_own_signature(page, store, auto):
    assert genres(page.ids(top=4, **signed(page, "c2"))) == {"crime"}
    others = signed(page, "c1")["signature"], signed(in_page(store), "c2")["signature"]
    for signature in ("", "é", *others):
        who = {"customer": "c2", "signature": signature}
        for response in (
            page.get("recommendations", **who),
            page.get("similar/jazz-1", **who),
            page.post("strips", {"strips": [], **who}),
            page.post("browsing", {"viewed": ["jazz-1"], **who}),
        ):
            assert fault(response) == (403, "signature", None)


def test_a_visits_id_reveals_neither_a_servers_visit_nor_a_customers_events(page, api, store):
    act(store, "view", "jazz-1", visit_id="1001")
    assert api.ids(visit="1001", **RECENT) == ["jazz-1"]
    assert page.ids(visit="1001", **RECENT) == []
    page.post("browsing", {"visit": "web-a", "viewed": ["rock-1"], **signed(page, "c0")})
    assert page.ids(visit="web-a", **RECENT, **signed(page, "c0")) == ["rock-1"]
    assert page.ids(visit="web-a", **RECENT) == []
    assert page.ids(visit="web-a", **RECENT, **signed(page, "c1")) == []


def test_a_guests_visit_joins_the_customer_who_signs_in(page):
    page.post("browsing", {"visit": "web-a", "viewed": ["rock-1"], "added": ["rock-2"]})
    page.post("browsing", {"visit": "web-a", **signed(page, "c0")})
    events = Event.objects.filter(visit_id="web-a")
    assert list(events.values_list("customer__external_id", flat=True)) == ["c0", "c0"]


def test_nothing_is_kept_of_a_customer_who_opted_out(page):
    Customer.objects.filter(external_id="c0").update(personalised=False)
    page.post("browsing", {"visit": "web-a", "viewed": ["rock-1"], **signed(page, "c0")})
    assert not Event.objects.filter(visit_id="web-a").exists()


def test_it_creates_no_product_and_no_customer(page):
    before = Product.objects.count(), Customer.objects.count()
    page.post("browsing", {"visit": "a", "viewed": ["new", "jazz-1"], **signed(page, "stranger")})
    events = [{"event": "view", "product_id": id_, "visit_id": "a"} for id_ in ("new", "jazz-2")]
    assert page.post("events", events).json() == {"stored": 1, "skipped": 1}
    assert (Product.objects.count(), Customer.objects.count()) == before
    assert page.ids(visit="a", **RECENT) == ["jazz-2", "jazz-1"]


@pytest.mark.parametrize(
    "sent",
    [{"event": "purchase"}, {"event": "rating"}, {"event": "dislike"}, {"customer_id": "c0"}],
)
def test_it_reports_no_purchase_no_rating_and_no_unsigned_customer(page, sent):
    view, before = {"event": "view", "product_id": "jazz-1"}, Event.objects.count()
    assert fault(page.post("events", [view, view | sent])) == (403, *sent, 1)
    assert Event.objects.count() == before


def test_its_events_cannot_stand_in_for_a_servers(page, api):
    event = {"product_id": "jazz-1", "event_id": "e1", "order_id": "1001"}
    page.post("events", [event | {"event": "basket"}])
    assert api.post("events", [event | {"event": "purchase"}]).json()["stored"] == 1
    assert Event.objects.filter(order_id="1001").count() == 1


def test_its_click_belongs_to_a_browsers_visit(page):
    answer = page.get("recommendations").json()
    click = {"id": answer["id"], "product_id": answer["items"][0]["product_id"], "visit_id": "1001"}
    assert page.post("clicks", click).status_code == 204
    impressions.flush()
    assert Click.objects.get().visit_id == "web-1001"


def test_a_page_has_no_product_twice_and_takes_two_statements(
    page, auto, django_assert_max_num_queries
):
    body = {"product": "jazz-1", "basket": ["jazz-2"], "shown": ["jazz-3"], "visit": "a"}
    strips(page, "similar", "for-you", "api", **body)
    with django_assert_max_num_queries(2):
        served = strips(page, "similar", "for-you", "api", **body)
    found = [item["product_id"] for strip in served for item in strip["items"]]
    assert all(strip["items"] for strip in served)
    assert strips(page, "api", "similar", **body)[1]["items"] == served[0]["items"]
    assert len(found) == len(set(found) - {"jazz-1", "jazz-2", "jazz-3"})


@pytest.mark.parametrize(
    "bad", [{"placement": "nowhere"}, {"filter": ["hue=red"]}, {"category": "None"}, {"top": 0}]
)
def test_a_refusal_names_the_strip_at_fault(page, bad):
    good = {"placement": "for-you"}
    assert fault(page.post("strips", {"strips": [good, good | bad]})) == (422, *bad, 1)


def test_a_strip_counts_once_and_only_when_seen(page):
    seen, _ = strips(page, "for-you", "api", visit="web-a")
    assert logged() == []
    report = {"seen": [{"token": seen["token"], "clicked": [seen["items"][0]["product_id"]]}]}
    assert [page.post("browsing", report).status_code for _ in range(2)] == [204, 204]
    assert logged() == [("for-you", "web-a")]
    assert Click.objects.get().impression.placement == "for-you"
    assert ApiKey.objects.get().first_view_at


def test_both_arms_of_an_experiment_are_joined_whether_or_not_the_strip_is_seen(page, store):
    start(Experiment.objects.create(store=store, name="E", setting_b="hidden", measure="ordered"))
    filled = {bool(strips(page, "for-you", visit=at)[0]["items"]) for at in range(30)}
    assert filled == {True, False} and logged() == []
    assert Impression.objects.exclude(tag="").values("visit_id").distinct().count() == 30


def test_a_token_that_is_changed_or_of_another_store_counts_nothing(page):
    token = strips(page, "for-you")[0]["token"]
    page.post("browsing", {"seen": [{"token": token[1:]}]})
    other = in_page(Store.objects.create(slug="other", name="Other"))
    other.post("browsing", {"seen": [{"token": token}]})
    assert logged() == []
