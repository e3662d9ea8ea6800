import pytest

from storefront.catalogue.models import Category, Product, Store
from tests.shop.shopping import Tab, cards, suggested

TITLES = {
    "kind": "Kind of Blue",
    "train": "Blue Train",
    "velvet": "Blue Velvet and other blue things",
    "it": "It",
    "amelie": "Amélie",
    "cells": "Spare batteries",
    "85123A": "Hanging heart",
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
