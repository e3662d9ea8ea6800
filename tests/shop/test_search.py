from datetime import date
from random import Random
from string import ascii_lowercase

import pytest

from storefront.catalogue.models import Category, Product, Store
from storefront.demo.script import fixture
from storefront.importing.loading import load_files
from storefront.jobs.models import Job
from storefront.search import failures
from storefront.search.models import FailedSearch, Synonyms
from storefront.serving.runtime.state import store_state
from storefront.serving.training.reading import read_store
from storefront.shop.context import ShopContext
from storefront.shop.search import search
from tests.shop.shopping import Tab, cards, suggested

TITLES = {
    "kind": "Kind of Blue",
    "train": "Blue Train",
    "velvet": "Blue Velvet and other blue things",
    "it": "It",
    "amelie": "Amélie",
    "cells": "Spare batteries",
    "85123A": "Hanging heart",
    "hobbit": "The Hobbit, by J. R. R. Tolkien",
    "habit": "A habit of mind",
    "habits": "Habits to keep",
    "hoodie": "Grey hoodie",
    "chime": "Wind chime",
    "cookies": "Butter cookies from the movies",
    "router": "Wi-Fi router",
    "plug": "Ecosmart USB3 plug 32GB",
    "small": "Laptop with 16 GB and 1 TB SSD",
    "large": "Laptop of 1.6 kg with 16 cores, 64 GB and 2 TB SSD",
    "tower": "東京タワーの模型",
    "kyoto": "京都の東",
    "rice": "ข้าวหอมมะลิ",
}


@pytest.fixture
def tab(db):
    store = Store.objects.create(slug="records", name="Records")
    for product_id, name in TITLES.items():
        Product.objects.create(store=store, external_id=product_id, name=name)
    return Tab(store)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("kind of blue", "kind"),
        ("BLUE TRAIN", "train"),
        ("amelie", "amelie"),
        ("battery", "cells"),
        ("it", "it"),
        ("85123A", "85123A"),
        ("velv", "velvet"),
    ],
)
def test_search_finds_what_was_meant(tab, text, first):
    assert cards(tab.open("search/", q=text), "results")[0] == first


@pytest.mark.parametrize("typo", ["trian", "trin", "traain", "drain"])
def test_search_forgives_one_slip_and_says_so(tab, typo):
    page = tab.open("search/", q=f"blue {typo}")
    assert cards(page) == ["train"] and "<b>blue train</b>" in page.text


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("hoodies", "hoodie"),
        ("cookie", "cookies"),
        ("JRR Tolkien", "hobbit"),
        ("j.r.r. tolkien", "hobbit"),
        ("hobit tolkien", "hobbit"),
        ("hobit mind", "habit"),
        ("habits wind", "habit"),
        ("wifi", "router"),
        ("wi fi", "router"),
        ("eco smart", "plug"),
        ("32 gb", "plug"),
        ("1tb ssd", "small"),
        ("16gb", "small"),
        ("16 GB", "small"),
        ("buttercookies", "cookies"),
        ("東京", "tower"),
        ("タワー", "tower"),
        ("หอม", "rice"),
        ("12gb", None),
    ],
)
def test_search_finds_just_this_however_it_is_written(tab, text, found):
    assert cards(tab.open("search/", q=text), "results") == [found] * bool(found)


def test_a_correction_is_a_word_and_never_a_stem(tab):
    assert "<b>movies</b>" in tab.open("search/", q="moveis").text


@pytest.mark.parametrize("slug", ["media", "computers"])
def test_a_title_with_one_slip_is_on_the_first_page(db, slug):
    load_files(slug, [fixture(slug, "products.csv")])
    shop, rng = ShopContext(store_state(slug)), Random(0)
    names = shop.state.catalogue.names
    missed = [
        typed
        for index, name in enumerate(names)
        for typed in slips(name, rng)
        if index not in search(shop, typed).products[:24]
    ]
    assert len(missed) <= 0.02 * 4 * len(names), missed


def slips(name, rng):
    """A character dropped, added, replaced, and swapped with the next."""
    at, letter = rng.randrange(len(name) - 1), rng.choice(ascii_lowercase)
    head, tail = name[:at], name[at:]
    tails = tail[1:], letter + tail, letter + tail[1:], tail[1] + tail[0] + tail[2:]
    return [head + each for each in tails]


def test_a_change_of_language_stems_the_catalogue_and_the_engines_anew(tab, admin_client):
    store = tab.store
    Product.objects.create(store=store, external_id="horse", name="Cheval à bascule")
    assert not cards(tab.open("search/", q="chevaux"), "results")
    url = f"/admin/catalogue/store/{store.pk}/change/"
    form = admin_client.get(url).context["adminform"].form.initial
    assert "valid choice" in admin_client.post(url, form | {"language": "klingon"}).text
    admin_client.post(url, form | {"language": "french"})
    assert cards(tab.open("search/", q="chevaux"), "results") == ["horse"]
    assert Job.objects.filter(kind="rebuild", store=store.slug).exists()
    store.refresh_from_db()
    assert len(read_store(store)[0].catalogue.words.known("chevaux")) == 1


def test_a_stock_update_rebuilds_no_part_of_the_index(tab):
    before = store_state("records").text
    Product.objects.filter(external_id="it").update(stock=0, price=3)
    after = store_state("records").text
    assert all(getattr(after, n) is getattr(before, n) for n in ("words", "titles", "forms"))
    assert not cards(tab.open("search/", q="it"), "results")


def test_staff_see_what_found_nothing_and_mend_it_with_a_synonym(tab, admin_client):
    console = "/console/records/search/"
    for text in ("Sweat shirt", "sweat  shirt", "ada@example.com", "+44 20 7946 0000", "<b>x"):
        tab.open("search/", q=text)
    assert list(FailedSearch.objects.values_list("text", "times")) == [
        ("sweat shirt", 2),
        ("<b>x", 1),
    ]
    assert "&lt;b&gt;x" in admin_client.get(console).text
    assert "with commas" in admin_client.post(console, {"terms": "hoodie, HOODIE"}).text
    page = admin_client.post(console, {"terms": "sweat shirt, hoodie"}, follow=True)
    assert "Finds 1<" in page.text
    assert cards(tab.open("search/", q="grey sweat shirts"), "results") == ["hoodie"]
    admin_client.post(f"{console}delete/", {"synonyms": Synonyms.objects.get().pk})
    assert not cards(tab.open("search/", q="sweat shirt"), "results")


def test_failed_searches_are_bounded_in_number_and_in_age(tab, monkeypatch):
    monkeypatch.setattr(failures, "MAX_KEPT", 3)
    for text in ("often", "often", "one", "two", "three"):
        failures.count_failure(tab.store, text)
    assert [each.text for each in FailedSearch.objects.all()] == ["often", "three", "two"]
    FailedSearch.objects.exclude(text="two").update(last_day=date(2020, 1, 1))
    failures.prune()
    assert FailedSearch.objects.get().text == "two"


def test_newest_goes_by_a_products_own_year_before_the_order_of_loading(db):
    tab = Tab(Store.objects.create(slug="books", name="Books"))
    stated = {
        "new": {"year": 2019},
        "film (1995)": {},
        "mid": {"Year": "1965"},
        "old": {"year": 1818},
    }
    for name, attributes in stated.items():
        Product.objects.create(
            store=tab.store, external_id=name[:3], name=name, attributes=attributes
        )
    assert cards(tab.open("browse/", sort="newest")) == ["new", "fil", "mid", "old"]


def test_suggestions_complete_the_last_word(tab):
    page = tab.open("suggest/", q="blue tr").text
    assert "Blue Train" in page and "Kind of Blue" not in page


def test_a_search_that_finds_nothing_offers_what_comes_closest(tab):
    page = tab.open("search/", q="heart transplant")
    assert "Nothing matches" in page.text and suggested(page, "no-results") == ["85123A"]
    assert len(suggested(tab.open("search/", q="?!"), "no-results")) == 6


def test_a_category_of_that_name_comes_before_products_that_mention_it(tab):
    hearts = Category.objects.create(store=tab.store, name="Hearts")
    hearts.products.add(Product.objects.get(external_id="cells"))
    assert cards(tab.open("search/", q="heart")) == ["cells", "85123A"]
