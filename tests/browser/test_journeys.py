"""Whole journeys through both demo stores in Chromium, and axe on every kind of page."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.auth.models import User
from django.urls import reverse
from playwright.sync_api import expect

from storefront.catalogue.models import Product
from storefront.console.navigation import SECTIONS
from storefront.customers.models import Event
from tests.services import wait_until

PASSWORD = "a long enough phrase"
JAZZ = ["kind-of-blue", "a-love-supreme", "time-out"]
LAPTOP = "norvane-aero-13"
PHONE = {"width": 360, "height": 740}
FAVOURITE = {"media": "Jazz", "computers": "Laptops"}
in_both_stores = pytest.mark.parametrize("store", FAVOURITE)


def products_in(store, category):
    listed = Product.objects.filter(store__slug=store, categories__path__contains=category)
    return list(listed.order_by("pk").values_list("external_id", flat=True).distinct())


def suggested(page, within="main"):
    cards = page.locator(f"{within} [data-recommended]")
    return cards.evaluate_all("cards => cards.map(card => card.dataset.recommended)")


def assert_half_are_others_of(page, store, category, seen):
    strip = suggested(page, "#for-you")
    assert len(strip) == 6 and not set(strip) & set(seen)
    assert len(set(strip) & set(products_in(store, category))) >= 3
    assert len(suggested(page)) == len(set(suggested(page)))


def sign_up(page, store, email):
    page.goto(f"/{store}/sign-up/")
    page.get_by_label("Name").fill("Ada")
    page.get_by_label("E-mail address").fill(email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create my account").click()
    expect(
        page.get_by_role("heading", name="Hello, Ada").or_(page.locator("#welcome"))
    ).to_be_visible()
    page.wait_for_load_state()


def add_to_basket(page, store, product_id):
    page.goto(f"/{store}/products/{product_id}/")
    page.get_by_role("button", name="Add to basket", exact=True).click()
    expect(page.get_by_role("heading", name="Your basket", exact=True)).to_be_visible()
    page.wait_for_load_state()


def mark(page):
    """Returns a check that the browser has loaded no new document since."""
    page.evaluate("window.marked = true")
    return lambda: page.evaluate("window.marked")


def settled(page):
    expect(
        page.locator(".htmx-request, .htmx-settling, .htmx-added, [aria-busy=true]")
    ).to_have_count(0)


@in_both_stores
def test_a_guests_three_views_turn_the_home_page(page, store):
    seen = products_in(store, FAVOURITE[store])[:3]
    for product_id in seen:
        page.goto(f"/{store}/products/{product_id}/")
    page.locator(".brand").click()
    page.wait_for_url(f"/{store}/")
    expect(page.locator("#recently-viewed")).to_be_visible()
    assert_half_are_others_of(page, store, FAVOURITE[store], seen)
    before = suggested(page)
    page.reload()
    assert suggested(page) == before


def test_three_five_star_jazz_ratings_bring_a_new_customer_more_jazz(page):
    sign_up(page, "media", "jazz@example.com")
    for product_id in JAZZ:
        page.goto(f"/media/products/{product_id}/")
        five = page.locator(".your-say").get_by_role("button", name="5 of 5 stars")
        five.click()
        expect(five).to_have_attribute("aria-pressed", "true")
    page.goto("/media/")
    assert_half_are_others_of(page, "media", "Jazz", JAZZ)
    expect(page.locator("#for-you .projected").first).to_contain_text("for you")


def test_a_laptop_in_a_guests_basket_brings_its_accessories(page):
    add_to_basket(page, "computers", LAPTOP)
    accessories = {f"norvane-aero-{kind}" for kind in ("sleeve", "dock", "charger")}
    assert accessories <= set(suggested(page, "#complete-basket"))


@pytest.mark.parametrize(("store", "interest"), [("media", "Jazz"), ("computers", "Ultrabooks")])
def test_a_newcomer_takes_the_quiz_and_signs_up(page, store, interest):
    page.goto(f"/{store}/")
    page.get_by_role("link", name="Take the taste quiz").click()
    page.get_by_label(interest).check()
    page.get_by_role("button", name="Next").click()
    page.wait_for_url("**/quiz/rate/")
    page.get_by_role("button", name="5 of 5 stars").first.click()
    expect(page.get_by_text("1 rated")).to_be_visible()
    settled(page)
    page.get_by_role("button", name="Show my picks").click()
    expect(page.locator("#for-you header")).to_contain_text(interest)
    sign_up(page, store, "newcomer@example.com")
    page.get_by_role("link", name="Account", exact=True).click()
    expect(page.locator("#ratings")).to_contain_text("★ 5")


@in_both_stores
def test_rating_and_dismissing_refresh_the_strip_in_place_by_keyboard(page, store):
    page.goto(f"/{store}/")
    same_document = mark(page)
    for button in ("4 of 5 stars", "Not for me"):
        first = suggested(page, "#for-you")[0]
        page.locator("#for-you").get_by_role("button", name=button).first.press("Enter")
        expect(page.locator(f"[data-recommended='{first}']")).to_have_count(0)
        expect(page.locator("#for-you")).to_be_focused()
        assert len(suggested(page, "#for-you")) == 6
    assert same_document()


@in_both_stores
def test_basket_checkout_and_back(page, store):
    add_to_basket(page, store, products_in(store, FAVOURITE[store])[0])
    page.locator("#complete-basket .add").first.click()
    expect(page.locator(".lines li")).to_have_count(2)
    settled(page)
    page.locator(".quantity").first.fill("3")
    page.keyboard.press("Tab")
    expect(page.locator("#basket-link .count")).to_have_text("4")
    settled(page)
    page.get_by_role("button", name="Remove").last.click()
    expect(page.locator("#basket-link .count")).to_have_text("3")
    page.get_by_role("link", name="Go to checkout").click()
    expect(page.get_by_text("No payment is taken")).to_be_visible()
    page.get_by_role("button", name="Place the order").click()
    expect(page.locator("#after-checkout")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Your basket is empty")).to_be_visible()


@in_both_stores
def test_back_after_sorting_and_paging_gives_a_whole_current_page(page, store):
    page.goto(f"/{store}/browse/")
    same_document, names = mark(page), page.locator("#results .name")
    page.get_by_label("Sort by").select_option("-price")
    expect(page).to_have_url(re.compile("sort=-price"))
    settled(page)
    dearest = names.all_text_contents()
    page.get_by_role("link", name="Next", exact=True).click()
    expect(page.locator(".pager [aria-current]")).to_have_text("2")
    settled(page)
    page.locator("#results .add").first.click()
    expect(page.locator("#basket-link .count")).to_have_text("1")
    assert same_document()
    page.go_back()
    expect(names).to_have_text(dearest)
    expect(page.get_by_label("Sort by")).to_have_value("-price")
    expect(page.locator("#basket-link .count")).to_have_text("1")


def test_on_a_phone_a_dismissal_keeps_its_strip_in_place_and_can_be_undone(open_browser):
    page = open_browser(viewport=PHONE, has_touch=True)
    page.goto("/media/")
    strip, first = page.locator("#for-you"), suggested(page, "#for-you")[0]
    strip.evaluate("strip => strip.scrollIntoView()")
    second, star = (
        strip.locator(part).nth(1).bounding_box() for part in (".card", ".stars button")
    )
    assert second["x"] + 40 < PHONE["width"] < second["x"] + second["width"] - 40
    assert star["width"] >= 40 and star["height"] >= 44
    top = strip.bounding_box()["y"]
    strip.locator(".refuse").first.tap()
    expect(page.locator(f"[data-recommended='{first}']")).to_have_count(0)
    settled(page)
    assert strip.bounding_box()["y"] == pytest.approx(top, abs=1)
    page.get_by_role("button", name="Undo").tap()
    expect(page.locator(f"[data-recommended='{first}']")).to_have_count(1)


def slow_answers(page):
    """Holds back the answer to every form until the returned function is called."""
    page.evaluate("""() => {
        const send = fetch, gate = new Promise((open) => (window.letThrough = open));
        window.fetch = async (...request) => (await Promise.all([send(...request), gate]))[0];
    }""")
    return lambda: page.evaluate("letThrough()")


def test_every_tap_is_kept_while_answers_are_slow(page):
    page.goto("/media/browse/")
    let_through, cards = slow_answers(page), page.locator("#results .card")
    for at in range(4):
        cards.nth(at).get_by_role("button", name=f"{at + 2} of 5 stars").click()
        cards.nth(at).locator(".add").click()
    let_through()
    expect(page.locator("#basket-link .count")).to_have_text("4")
    settled(page), page.reload()
    pressed = page.locator("[aria-pressed=true]").evaluate_all("all => all.map(e => e.ariaLabel)")
    assert pressed == [f"{stars} of 5 stars" for stars in (2, 3, 4, 5)]


def test_taps_that_still_wait_are_kept_when_the_shopper_moves_on(page):
    page.goto("/media/browse/")
    slow_answers(page)
    before = Event.objects.filter(kind=Event.Kind.BASKET).count()
    for at in range(4):
        page.locator("#results .add").nth(at).click()
    page.get_by_role("link", name="Privacy").click()
    page.wait_for_url("**/privacy/")
    wait_until(lambda: Event.objects.filter(kind=Event.Kind.BASKET).count() == before + 4)
    page.reload()
    expect(page.locator("#basket-link .count")).to_have_text("4")


def test_search_suggests_despite_a_typo(page):
    page.goto("/media/privacy/")
    page.get_by_role("searchbox").fill("love supreem")
    expect(page.locator("#suggestions a").first).to_contain_text("A Love Supreme")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("A Love Supreme")


def test_switching_the_engine_changes_a_simulated_shoppers_list(page):
    page.goto("/media/shop-as/")
    page.locator(".personas button").first.click()
    page.wait_for_url("**/media/")
    before = suggested(page, "#for-you")
    page.get_by_text("Behind the scenes").click()
    row = page.get_by_role("row", name="For you").first
    expect(row).to_contain_text("horting")
    page.get_by_label("Engine").select_option("best-sellers")
    expect(row).to_contain_text("best-sellers")
    assert suggested(page, "#for-you") != before


def test_the_shop_works_without_javascript(open_browser):
    page = open_browser(java_script_enabled=False)
    page.goto("/media/search/?q=jazz")
    page.get_by_label("Sort by").select_option("name")
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("button", name="5 of 5 stars").first.click()
    expect(page.locator("[aria-pressed=true]")).to_have_count(1)
    add_to_basket(page, "media", JAZZ[0])
    page.locator(".quantity").fill("2")
    page.get_by_role("button", name="Update").click()
    page.get_by_role("link", name="Go to checkout").click()
    page.get_by_role("button", name="Place the order").click()
    expect(page.locator(".total")).to_contain_text("2 items")


def serious_violations(page, paths):
    found, axe = [], Axe()
    for path in paths:
        page.goto(path)
        page.evaluate("document.querySelector('.debug-panel')?.setAttribute('open', '')")
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append(f"{path} scrolls sideways")
        found += [
            f"{path} {violation['id']} {violation['nodes'][0]['html'][:150]}"
            for violation in axe.run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
    return found


@pytest.mark.parametrize(
    ("store", "options"),
    [("media", {}), ("computers", {"color_scheme": "dark", "viewport": PHONE})],
)
def test_axe_finds_nothing_serious_in_the_shop(open_browser, store, options):
    page, product_id = open_browser(**options), products_in(store, FAVOURITE[store])[0]
    found = serious_violations(page, ["/", f"/{store}/", f"/{store}/sign-up/"])
    sign_up(page, store, "axe@example.com")
    add_to_basket(page, store, product_id)
    paths = f"products/{product_id}/ search/?q=the+one categories/ basket/ checkout/ quiz/ shop-as/"
    paths += " account/ browse/?max_price=10"
    assert found + serious_violations(page, [f"/{store}/{path}" for path in paths.split()]) == []


def test_axe_finds_nothing_serious_in_the_console(page):
    User.objects.create_superuser("staff", password=PASSWORD)
    page.goto("/console/")
    page.locator("[name=username]").fill("staff")
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url("/console/")  # a glob would also match the login page's ?next=
    paths = [
        reverse(link.url_name, args=["media"]) for links in SECTIONS.values() for link in links
    ]
    assert serious_violations(page, ["/console/", *paths]) == []
