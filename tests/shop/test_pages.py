"""Browsing: home, lists, products, and stores that lack something."""

import re
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from django.template.loader import render_to_string
from django.urls import reverse

from storefront.catalogue.models import Category, Product, Store
from storefront.catalogue.money import money
from storefront.customers.models import Event
from storefront.shop.stars import STARS, rating_of, stars_of
from tests.shop.shopping import Tab, cards, section, suggested
from tests.stores import act, build, product, two_aisle_store

PAGES = ["", "browse/", "categories/", "search/?q=tea", "basket/", "quiz/", "privacy/", "sign-in/"]


def test_the_landing_page_links_stores_query_forms_and_admin(store, client):
    page = client.get("/").text
    forms = [reverse(f"console:figure{number}", args=["shop"]) for number in (2, 3)]
    assert all(f'href="{url}"' in page for url in ["/shop/", "/admin/", *forms])


def test_a_site_without_stores_says_how_to_get_one(db, client):
    assert "ira demo" in client.get("/").text


def test_a_store_with_no_products_has_helpful_pages(db):
    tab = Tab(Store.objects.create(slug="bare", name="Bare"))
    assert "The shelves are still empty" in tab.open().text
    assert {tab.get(tab.url(path), follow=True).status_code for path in PAGES} == {200}


def test_a_store_with_no_events_categories_or_prices_suggests_and_sells(db):
    tab = Tab(Store.objects.create(slug="bare", name="Bare"))
    for name in ("Green tea", "Black tea", "Spade"):
        Product.objects.create(store=tab.store, external_id=name.split()[0], name=name)
    assert len(suggested(tab.open())) == 3
    assert suggested(tab.view("Green"))[0] == "Black"
    assert "Lowest price" not in tab.open("browse/").text
    assert {tab.get(tab.url(path), follow=True).status_code for path in PAGES} == {200}
    tab.add("Spade")
    assert "Thank you" in tab.order().text


def test_a_product_newer_than_the_snapshot_has_its_like_at_once(tab, store):
    Product.objects.create(store=store, external_id="new", name="Crime omnibus")
    assert {found[:5] for found in suggested(tab.view("new"), "similar")} == {"crime"}
    assert cards(tab.open("browse/", sort="newest"))[0] == "new"


def test_lists_sort_filter_and_page(tab):
    dear = cards(tab.category("Jazz", sort="-price", min_price=12, max_price=14))
    assert dear == ["jazz-4", "jazz-3", "jazz-2"]
    pages = [cards(tab.open("browse/", sort="name", page=number)) for number in (1, 2)]
    assert [len(page) for page in pages] == [24, 12]
    assert 'href="?page=2&amp;sort=name" rel="next"' in tab.open("browse/", sort="name").text
    assert pages[0][0] == "crime-0" and len({*pages[0], *pages[1]}) == 36


def test_a_category_lists_all_its_products_between_its_picks_and_its_grid(tab):
    page = tab.category("Music")
    assert len(suggested(page)) == 6
    assert len(cards(page)) == len(set(cards(page))) == 24


def test_a_page_past_the_end_is_empty(tab):
    page = tab.open("browse/", page=99)
    assert page.status_code == 200 and not cards(page) and "past the end" in page.text


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"page": -1}, "Page"),
        ({"page": 10**30}, "Page"),
        ({"min_price": "nan"}, "Lowest price"),
        ({"sort": "cost"}, "Sort"),
        ({"q": "x" * 101}, "Search"),
        ({"q": "a\0"}, "Search"),
    ],
)
def test_a_bad_list_option_is_refused_by_name(tab, query, field):
    page = tab.open("search/", **{"q": "jazz", **query})
    assert page.status_code == 400 and f"{field}: " in page.text


def test_thousands_of_categories_never_fill_a_page(tab, store):
    tags = Category.objects.bulk_create(
        Category(store=store, name=f"Tag {n}", path=f"Tag {n}") for n in range(2_000)
    )
    product(store, "jazz-0").categories.add(*tags)
    for path in ("", "browse/", "categories/", "quiz/", "products/jazz-0/"):
        assert tab.open(path).text.count("Tag ") < 100
    assert "Tag 1999" in tab.open("categories/", q="1999").text


def test_a_hidden_product_has_no_page_and_a_sold_out_one_cannot_be_bought(tab, store):
    Product.objects.filter(external_id="jazz-0").update(active=False)
    Product.objects.filter(external_id="jazz-1").update(stock=0)
    assert tab.view("jazz-0").status_code == 404
    assert "Sold out" in tab.view("jazz-1").text
    assert "no longer available" in tab.add("jazz-1").text
    assert not {"jazz-0", "jazz-1"} & set(cards(tab.category("Jazz")))


@pytest.mark.parametrize("product_id", ["a/b", "a/../b", "50% off?#", "é ü/"])
def test_any_id_leads_to_its_product(tab, store, product_id):
    Product.objects.create(store=store, external_id=product_id, name="Oddity")
    (link,) = cards(tab.open("search/", q="oddity"))
    assert "/../" not in link
    assert "<h1>Oddity</h1>" in tab.view(link).text


def test_markup_in_the_catalogue_stays_text(demo):
    tab, text = Tab(demo), '"><script>alert(1)</script>\n=1+1'
    named = {"name": text, "description": text, "attributes": {text: text, "author": text}}
    odd = Product.objects.create(store=demo, external_id='"><script>', **named)
    odd.categories.add(Category.objects.create(store=demo, name="<script"))
    pages = [tab.view("%22%3E%3Cscript%3E"), tab.open(), tab.open("search/", q=text)]
    pages += [tab.open("suggest/", q="alert"), tab.category("<script"), tab.add(odd.external_id)]
    for page in [*pages, tab.open("checkout/"), tab.order()]:
        assert "&lt;script&gt;" in page.text
        assert not re.search("<script(?! src=)", page.text)
    picture = ElementTree.fromstring(tab.open(f"pictures/{odd.index}.svg").text)
    assert not [node for node in picture.iter() if node.tag.endswith("script")]


def test_a_picture_is_cached_until_its_product_changes(tab, store):
    def picture_url():
        return re.search(r'class="tile"><img src="([^"]+)"', tab.view("jazz-0").text)[1]

    before = picture_url()
    response = tab.get(before)
    assert "immutable" in response["Cache-Control"] and not response.cookies
    renamed = product(store, "jazz-0")
    renamed.name = "Another title"
    renamed.save()
    assert picture_url() != before


def test_back_after_an_htmx_navigation_gets_a_whole_page_that_is_never_cached(tab):
    response = tab.get(tab.url("browse/?sort=name"), headers={"HX-Request": "true"})
    assert response.text.startswith("<!doctype html>")
    assert "no-store" in response["Cache-Control"] and "HX-Request" in response["Vary"]


@pytest.mark.parametrize(
    "path", ["pictures/{}.svg", "categories/{}/", "products/{}/", "orders/{}/"]
)
def test_an_unknown_number_is_not_found(tab, path):
    assert {tab.open(path.format(number)).status_code for number in (10**6, 10**30)} == {404}


def test_error_pages_need_no_store(db, client):
    assert "There is no such page" in client.get("/nowhere/").text
    assert "on our side" in render_to_string("500.html")
    assert "not open to you" in render_to_string("403.html")


def test_a_product_page_costs_few_statements_and_no_session(tab, django_assert_max_num_queries):
    tab.open("browse/", page=2), tab.open("browse/"), tab.view("jazz-0", "rock-0")
    with django_assert_max_num_queries(5):  # store, visit, and the view within its transaction
        page = tab.view("jazz-1")
    assert len(suggested(page)) >= 12 and "sessionid" not in tab.cookies
    tab.sign_up(), tab.view("rock-1")
    with django_assert_max_num_queries(8):  # and visitor, customer, and their revision
        tab.view("jazz-2")
    assert Event.objects.filter(kind=Event.Kind.VIEW).count() == 5


@pytest.mark.parametrize(
    ("amount", "currency", "shown"),
    [("1299.5", "USD", "$1,299.50"), ("0.001", "GBP", "£0.001"), ("500", "JPY", "¥500")],
)
def test_money_is_never_rounded(amount, currency, shown):
    assert money(Decimal(amount), currency) == shown


@pytest.mark.parametrize("scale", [(1, 5), (0.5, 5), (0, 10), (1, 7), (-10, 10), (0, 1)])
def test_five_stars_fit_any_scale(scale):
    ratings = [rating_of(stars, scale) for stars in STARS]
    assert scale[0] <= ratings[0] and ratings[-1] == pytest.approx(scale[1])
    assert [stars_of(rating, scale) for rating in ratings] == pytest.approx(list(STARS))


def test_a_site_changes_its_cards_with_a_template_of_its_own(tab, settings, tmp_path):
    (tmp_path / "shop").mkdir()
    card = "<li>{{ product.name|upper }} by {{ product.byline }}, 100% {{ product.price }}</li>"
    (tmp_path / "shop" / "card.html").write_text(card)
    (engine,) = settings.TEMPLATES
    assert engine["DIRS"][0] == settings.IRA_HOME / "templates"
    settings.TEMPLATES = [engine | {"DIRS": [tmp_path, *engine["DIRS"]]}]
    Product.objects.filter(external_id="jazz-1").update(brand="%(loading)s & Co")
    assert "<li>JAZZ TITLE 1 by %(loading)s &amp; Co, 100% $11.00</li>" in tab.category("Jazz").text


def test_a_new_price_renders_that_card_alone_again(tab):
    tab.open("browse/", sort="name")
    Product.objects.filter(external_id="crime-0").update(price=99)
    page = tab.open("browse/", sort="name")
    assert "$99.00" in page.text
    assert [template.name for template in page.templates].count("shop/card.html") == 1


def test_a_reason_that_a_whole_strip_shares_is_said_once(tab):
    assert section(tab.open(), "for-you").count("Popular with shoppers lately") == 1


def test_undoing_a_dismissal_brings_the_product_back_and_spares_a_rating(tab, store):
    first = suggested(tab.open())[0]
    page = tab.press("dislike", first)
    assert f'name="undo" value="{product(store, first).pk}"' in page.text
    assert first not in suggested(page) and first in suggested(tab.press("undo", first))
    tab.press("rate", first, 4), tab.press("dislike", first), tab.press("undo", first)
    assert Event.objects.get(kind__gte=Event.Kind.RATING).value == 4


def test_four_stars_and_up_holds_every_card_that_says_so(db):
    store = two_aisle_store(customers=0)
    for product_id, last in {"jazz-0": 3.85, "jazz-1": 3.7}.items():  # 3.96 and 3.93
        for at, value in enumerate([4, 4, 4, last]):
            act(store, "rating", product_id, f"c{at}", value=value)
    build(store, "best-sellers")
    page = Tab(store).open("browse/", stars=4)
    assert cards(page) == ["jazz-0"] and "★ 4.0" in page.text
