"""The Shopify section, rendered by a Liquid library and run in a browser on a simulated theme."""

import hmac
import json

import liquid
import pytest

from storefront.api.models import ApiKey
from storefront.connectors.themes import ThemeSettings, liquid_section

SETTINGS = ThemeSettings("https://ira.example/api/v1/ira.js", "outdoor", "pub_1", "hush")
SHOPIFY = """<script>window.Shopify = {
  routes: {root: "/fr/"},
  loadFeatures: (features, loaded) => loaded(),
  customerPrivacy: {
    analyticsProcessingAllowed: () => !!window.agreed, preferencesProcessingAllowed: () => true,
  },
}</script>"""


def rendered(page_type, **objects):
    environment = liquid.Environment()
    environment.add_filter(
        "hmac_sha256", lambda text, key: hmac.digest(key.encode(), text.encode(), "sha256").hex()
    )
    template = environment.from_string(liquid_section(SETTINGS))
    return template.render(request={"page_type": page_type}, **objects)


def test_each_page_gets_its_strips_and_a_guest_no_signature():
    html = rendered("product", product={"handle": "mug"})
    assert '<ira-strip placement="similar" product="mug"' in html and 'data-signature=""' in html
    assert 'placement="complete-basket"' in rendered("cart")
    assert "<ira-strip" not in rendered("blog") and "hush" not in html


@pytest.fixture
def theme(browser):
    """A product page of a signed-in customer. Every request is answered here."""
    page = browser.new_page()
    page.posted = []
    cart = {"items": [{"product": {"handle": "cap"}}], "attributes": {}}
    html = SHOPIFY + rendered("product", customer={"email": 'A"</script>@Example.com'}, cart=cart)

    def answer(route):
        path = route.request.url.split(".example")[1]
        if route.request.method == "POST":
            page.posted.append((path, route.request.post_data_json))
        variants = {"/fr/products/mug.js": [{"id": 11}], "/fr/products/shirt.js": [{}, {}]}
        if path == "/":
            route.fulfill(body=html, content_type="text/html")
        else:
            route.fulfill(body=json.dumps({"variants": variants[path]}) if path in variants else "")

    page.route("**/*", answer)
    page.goto("https://shop.example/")
    yield page
    page.close()


def told(page, expression):
    return page.evaluate(f"Object.assign({{}}, ...window.ira).{expression}")


def test_it_signs_the_customer_heeds_consent_and_puts_the_visit_on_the_cart(theme):
    customer = 'a"</script>@example.com'
    assert (told(theme, "customer"), told(theme, "basket")) == (customer, ["cap"])
    assert told(theme, "signature") == ApiKey(signing_secret="hush").signature(customer)
    assert told(theme, "consent") is False
    theme.evaluate("agreed = true; document.dispatchEvent(new Event('visitorConsentCollected'))")
    assert told(theme, "consent") is True
    with theme.expect_response("**/cart/update.js"):
        told(theme, "onVisit('web-1')")
    assert theme.posted == [("/fr/cart/update.js", {"attributes": {"_ira_visit": "web-1"}})]


@pytest.mark.parametrize(("handle", "lands_on"), [("mug", "cart"), ("shirt", "products/shirt")])
def test_it_adds_an_only_variant_and_leaves_a_choice_to_the_products_page(theme, handle, lands_on):
    told(theme, f"addToBasket({{product_id: '{handle}', url: ''}}) && null")
    theme.wait_for_url(f"**/fr/{lands_on}")
    added = [("/fr/cart/add.js", {"items": [{"id": 11, "quantity": 1}]})]
    assert theme.posted == (added if handle == "mug" else [])
