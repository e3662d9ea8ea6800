"""The script, in Chromium, on pages of another origin."""

import gzip
import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from storefront.campaigns.analytics.daily_stats import count_stats
from storefront.campaigns.models import DailyStats
from storefront.catalogue.models import Product, Store
from storefront.customers.models import Event
from storefront.demo import example
from storefront.serving.models import Impression
from storefront.serving.pipeline import impressions

PICKS = '<ira-strip placement="for-you"></ira-strip>'
SIMILAR = '<ira-strip placement="similar" product="jazz-1"></ira-strip>'
STORED = "[localStorage.length, sessionStorage.length, document.cookie]"


def names(page, placement):
    return page.locator(f"[placement={placement}] .name")


def reporting(page, word):
    """Waits for the answer to a report that holds the word."""
    return page.expect_response(
        lambda got: got.url.endswith("browsing") and word in (got.request.post_data or "")
    )


def test_the_script_is_small_and_cached(client):
    response = client.get("/api/v1/ira.js", headers={"Accept-Encoding": "gzip"})
    assert len(response.content) < 8_000 and b"ira-strip" in gzip.decompress(response.content)
    again = client.get("/api/v1/ira.js", headers={"If-None-Match": response["ETag"]})
    assert again.status_code == 304


def test_the_example_follows_a_visit_and_its_order_is_credited(page, store, live_server):
    Store.objects.update(is_demo=True)
    address = example.connect(store, live_server.url)
    assert not address.startswith(live_server.url)
    page.goto(f"{address}?product=crime-1")
    expect(names(page, "example-similar")).to_have_count(6)
    assert page.evaluate(STORED) == [0, 0, ""] and page.context.cookies() == []
    with page.expect_response("**/strips"), reporting(page, "crime-1"):
        page.get_by_label("Remember").check()
    page.get_by_role("link", name="An example site").click()
    first = names(page, "example-picks").first
    expect(first).to_contain_text("Crime")
    bought = Product.objects.get(name=first.inner_text())
    with reporting(page, f'"added":["{bought.external_id}"]'):
        page.get_by_role("button", name=f"Add to basket: {bought.name}", exact=True).click()
    expect(first).to_have_text(bought.name)  # the strip in use stays as it is
    page.get_by_role("button", name="Order").click()
    expect(page.get_by_role("status")).to_contain_text("Thank you")
    impressions.flush()
    count_stats(store)
    credited = DailyStats.objects.filter(clicks__gt=0, placement__startswith="example")
    assert list(credited.values_list("placement", "clicks", "basket_adds", "revenue")) == [
        ("example-picks", 1, 1, bought.price)
    ]


def test_no_identifier_is_sent_or_stored_before_consent_or_after_it_is_withdrawn(host, page):
    who = {"customer": "c1", "signature": host.key.signature("c1")}
    with reporting(page, "token"):
        host.open(SIMILAR, json.dumps(who))
    assert page.evaluate(STORED) == [0, 0, ""]
    with reporting(page, "token"), reporting(page, "jazz-1"):
        before = len(host.calls)
        page.evaluate("ira.push({consent: true, onVisit: (id) => (window.visit = id)})")
    event = Event.objects.get(visit_id=page.evaluate("visit"))
    assert (event.customer.external_id, event.product.external_id) == ("c1", "jazz-1")
    with reporting(page, "token"):
        during = len(host.calls)
        page.evaluate("ira.push({consent: false})")
    assert page.evaluate(STORED) == [0, 0, ""] and page.evaluate("visit") == ""
    for call in host.calls[:before] + host.calls[during:]:
        assert not {"visit", "customer", "signature"} & call.post_data_json.keys()


def test_signing_in_keeps_the_visit_and_signing_out_ends_it(host, page):
    tell = "consent: true, onVisit: (id) => (window.visit = id)"
    with reporting(page, "jazz-1"):
        host.open(SIMILAR, f"{{{tell}, customer: ''}}")
    visit = page.evaluate("visit")
    with reporting(page, '"viewed":[]'):
        host.open(PICKS, f"{{{tell}, customer: 'c5', signature: '{host.key.signature('c5')}'}}")
    assert Event.objects.get(visit_id=visit).customer.external_id == "c5"
    with page.expect_response("**/strips"):
        host.open(PICKS, f"{{{tell}, customer: ''}}")
    assert page.evaluate("visit") != visit


def test_one_request_fills_the_page_and_a_strip_counts_when_it_is_seen(host, page):
    told = "{consent: true, onVisit: (id) => (window.visit = id)}"
    with reporting(page, "token"):
        host.open(f'{SIMILAR}<div style="height: 200vh"></div>{PICKS}', told)
    # An earlier page's report may still arrive, so only this visit's count.
    logged = Impression.objects.filter(visit_id=page.evaluate("visit"))
    shown = page.locator(".name").all_inner_texts()
    assert len(set(shown)) == 12 and len(host.sent("strips")) == 1
    impressions.flush()
    assert [each.placement for each in logged.all()] == ["similar"]
    with reporting(page, "token"):
        page.locator("#end").scroll_into_view_if_needed()
    impressions.flush()
    assert logged.count() == 2
    assert Axe().run(page).violations_count == 0


def test_a_click_on_a_card_outlives_the_page(host, page, store):
    host.open(SIMILAR, "{link: (item) => `/${item.product_id}`}")
    clicks = store.click_set.count()
    names(page, "similar").first.click()
    page.wait_for_url(f"{host.url}/jazz-*")
    for _ in range(400):
        if store.click_set.count() == clicks:
            page.wait_for_timeout(50)
    assert store.click_set.count() == clicks + 1


def test_strips_follow_navigation_within_a_page(host, page):
    host.open(SIMILAR, "{consent: true}")
    expect(names(page, "similar").first).to_contain_text("Jazz")
    with reporting(page, '"viewed":["rock-1"]'):
        page.evaluate(
            """history.pushState(null, "", "/rock-1");
            document.querySelector("ira-strip").setAttribute("product", "rock-1")"""
        )
    expect(names(page, "similar").first).to_contain_text("Rock")
    page.evaluate(f"document.body.insertAdjacentHTML('beforeend', {PICKS!r})")
    expect(page.locator(".name")).to_have_count(12)
    assert len(set(page.locator(".name").all_inner_texts())) == 12


def test_markup_stays_text_in_the_standard_card_and_in_a_template(host, page):
    markup = '<img src=x onerror="window.ran = 1"><b>Bold</b>'
    Product.objects.filter(external_id="rock-11").update(name=markup, url="javascript:ran=1")
    only = 'placement="for-you" filter="price=21; category=Rock"'
    template = '<template><p><a data-ira="link"><i data-ira="name"></i></a></p></template>'
    for inside in ("", template):
        host.open(f"<ira-strip {only}>{inside}</ira-strip>")
        expect(page.locator("[data-ira=name]")).to_have_text(markup)
        assert page.get_by_role("link").get_attribute("href").startswith(host.api)
        assert page.locator("b").count() == 0 and page.evaluate("window.ran") is None


def test_a_misnamed_placement_or_a_wrong_signature_spoils_no_other_strip(host, page):
    host.open(
        f'<ira-strip placement="typo"></ira-strip>{PICKS}',
        "{consent: true, customer: 'c2', signature: 'wrong'}",
    )
    expect(names(page, "for-you")).to_have_count(6)
    expect(page.locator("[placement=typo]")).to_be_hidden()


@pytest.mark.parametrize("width", [360, 1280])
def test_a_late_answer_moves_nothing(host, page, width):
    page.set_viewport_size({"width": width, "height": 900})
    with page.expect_request("**/strips"):
        held = []
        page.route("**/strips", lambda route: held.append(route))
        host.open(SIMILAR, "{addToBasket() {}}")
    before = page.locator("#end").bounding_box()
    page.unroute("**/strips")  # lets the held request go on
    expect(names(page, "similar")).to_have_count(6)
    assert page.locator("#end").bounding_box() == before
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize(
    ("address", "answer"),
    [
        ("**/strips", lambda route: route.abort()),
        ("**/strips", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>")),
        ("**/strips", lambda route: None),
        ("**/ira.js", lambda route: route.abort()),
    ],
    ids=["away", "failing", "silent", "no script"],
)
def test_without_an_answer_the_page_goes_on_without_the_strip(host, page, address, answer):
    page.route(address, answer)
    host.open(PICKS)
    expect(page.locator("ira-strip")).to_be_hidden()
    expect(page.locator("#end")).to_be_in_viewport()
