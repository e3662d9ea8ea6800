from playwright.sync_api import expect

from storefront.serving.training.rebuild import rebuild
from tests.console.test_overview import evaluated
from tests.stores import two_aisle_store


def signed_in(browser, live_server, admin_client, **options):
    context = browser.new_context(base_url=live_server.url, **options)
    session = admin_client.cookies["sessionid"].value
    context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    return context.new_page()


def pick(page, field, text, label):
    page.fill(f"#id_{field}", text)
    expect(page.locator(f"#id_{field}_options [aria-selected=true]")).to_contain_text(label)
    page.keyboard.press("Enter")


def test_figure_2_answers_by_keyboard_and_each_answer_has_a_url(browser, live_server, admin_client):
    rebuild(two_aisle_store(rated=True), ["horting"])
    page = signed_in(browser, live_server, admin_client)
    page.goto("/console/shop/ratings/")
    title = page.locator("#answer h2")
    pick(page, "customer", "c13", "c13")
    expect(title).to_have_text("Promotions for c13")
    expect(page.locator(".ranking .name").first).to_contain_text("Rock")
    pick(page, "products", "title 3 crime", "Crime title 3")
    pick(page, "products", "jazz-7", "Jazz title 7")
    page.get_by_label("Customers for the chosen products").check()
    expect(title).to_have_text("Customers for Jazz title 7 and Crime title 3")
    page.locator("#id_products").press("Backspace")
    expect(title).to_have_text("Customers for Crime title 3")
    page.get_by_label("Customers with related behaviour").check()
    expect(title).to_have_text("Customers related to c13")
    page.go_back()
    expect(title).to_have_text("Customers for Crime title 3")
    expect(page.get_by_label("Customers for the chosen products")).to_be_checked()
    page.context.close()


def test_figure_3_works_on_a_phone_without_javascript(browser, live_server, admin_client):
    rebuild(two_aisle_store(), ["product-peers"])
    phone = {"viewport": {"width": 375, "height": 700}, "java_script_enabled": False}
    page = signed_in(browser, live_server, admin_client, **phone)
    page.goto("/console/")
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("navigation").get_by_role("link", name="Shop", exact=True).click()
    page.get_by_role("button", name="Shop").click()
    page.get_by_role("link", name="Who will buy what").click()
    page.fill("#id_products", "jazz-1 | jazz-2")
    page.get_by_label("Products closely associated").check()
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("#answer h2")).to_have_text("Associated with Jazz title 1 and Jazz title 2")
    expect(page.locator(".ranking li").first).to_contain_text("Bought together with Jazz")
    page.context.close()


def test_a_phone_shows_every_column_and_only_the_chosen_querys_steps(
    browser, live_server, admin_client
):
    store = two_aisle_store()
    evaluated(store, auto=0.3, best_sellers=0.1)
    page = signed_in(browser, live_server, admin_client, viewport={"width": 360, "height": 700})
    page.goto("/console/shop/accuracy/")
    page.get_by_text("Every engine's figures").click()
    last = page.locator(".bars td:last-child").first
    expect(last).to_have_attribute("data-label", "Build")
    box = last.bounding_box()
    assert box["x"] + box["width"] <= 360
    page.set_viewport_size({"width": 1280, "height": 700})
    expect(page.get_by_role("columnheader", name="Build")).to_be_visible()
    page.goto("/console/shop/purchases/")
    expect(page.locator("#id_keywords")).to_be_hidden()
    page.get_by_label("Customers for the keywords").check()
    expect(page.locator("#id_keywords")).to_be_visible()
    expect(page.locator("#id_customer")).to_be_hidden()
    page.select_option("#id_engine", "buy-again")
    expect(page.locator(".engine-use")).to_contain_text("things that run out")
    expect(page.locator("#answer.htmx-request")).to_have_count(0)
    page.context.close()
