"""The query forms tell the truth: about owners, peers, arithmetic, order and empty answers."""

import re
from itertools import pairwise

import pytest

from storefront.campaigns.models import PromotionList
from storefront.catalogue.models import Category, Product
from storefront.customers.models import Customer
from storefront.serving.models import Rule
from tests.console.test_queries import list_of, owned
from tests.stores import act, build, product, two_aisle_store

pytestmark = pytest.mark.django_db
SUM = re.compile(r"(\([-\d.+× ]+\) ÷ [\d.]+) = (-?\d+\.\d+)(?:, and the scale ends at (\d+\.\d+))?")


@pytest.fixture
def ask(admin_client):
    def get(page="purchases", **given):
        return admin_client.get(f"/console/shop/{page}/", given)

    return get


def result(response):
    return response.context["result"]


@pytest.mark.parametrize("engine", ["product-peers", "content-peers", "auto"])
def test_owners_are_left_out_unless_asked_for(ask, engine):
    store = two_aisle_store()
    build(store, engine)

    def owners(**given):
        rows = result(ask(engine=engine, length=6, **given)).customers
        assert len(rows) == 6
        return [match for match, _ in rows if "jazz-10" in owned(store, match.customer.external_id)]

    assert owners(query="customers", products="jazz-10", owners="on")
    assert not owners(query="customers", products="jazz-10")
    assert not owners(query="customers", products=["jazz-10", "jazz-2"])
    assert not owners(query="keyword-customers", keywords="jazz title 10")


def test_peers_who_only_looked_are_not_called_buyers(ask):
    store = two_aisle_store()
    Product.objects.create(store=store, external_id="sax", name="Saxophone")
    for kind, customers in ("view", (3, 6, 9, 12, 15)), ("purchase", (3, 6)):
        for number in customers:
            act(store, kind, "sax", f"c{number}")
    build(store, "product-peers")
    said = "2 bought it, 3 only looked at it"
    assert said in ask(customer="c0", products="sax").text
    assert said in ask("lab", customer="c0", engine="product-peers", product="sax").text


def test_the_arithmetic_shown_gives_the_figure_shown(ask):
    store = two_aisle_store(rated=True)
    build(store, "horting")
    rows = []
    for customer in "c0", "c1", "c2":
        found = result(ask("ratings", customer=customer, length=30)).products
        rows += [(item.rating, evidence) for item, evidence in found if evidence.paths]
    for products in ["jazz-1"], ["jazz-1", "rock-2", "crime-3"]:
        found = result(ask("ratings", query="customers", products=products, length=30)).customers
        rows += [(match.score, evidence) for match, evidence in found]
    assert any(len(evidence.working) > 1 for _, evidence in rows)
    for figure, evidence in rows:
        sums = SUM.findall(" ".join(evidence.working))
        for terms, total, _ in sums:
            worked = eval(terms.replace("×", "*").replace("÷", "/"))
            assert worked == pytest.approx(float(total), abs=0.0052)
        assert (sums[0][2] or sums[0][1]) == f"{figure:.2f}"


def test_rows_stand_in_the_order_of_their_figure_or_say_why_not(ask):
    store = two_aisle_store(rated=True)
    build(store, "horting", "product-peers", "auto")

    def why(page="ratings", **given):
        response = ask(page, customer="c0", length=15, **given)
        figures = map(float, re.findall(r"<b>([\d.]+)</b> (?:score|projected)", response.text))
        in_order = all(above >= below for above, below in pairwise(figures))
        assert in_order != bool(result(response).order)
        return " ".join(result(response).order)

    why(engine="horting")
    assert not why(engine="auto")
    assert "nearer to the chosen category" in why(engine="auto", context="Music > Rock")
    assert "more of the words" in why(
        "purchases", engine="auto", query="search", keywords="crime title"
    )


def test_an_empty_answer_names_its_cause(ask):
    store = two_aisle_store()
    build(store, "product-peers", "auto")
    Product.objects.filter(external_id="rock-5").update(active=False)
    Product.objects.create(store=store, external_id="new", name="Zither")
    rule = Rule.objects.create(store=store, name="No", action=Rule.Action.BLOCK)
    rule.products.add(product(store, "rock-6"))
    Customer.objects.create(store=store, external_id="newcomer")
    act(store, "dislike", "rock-7", "c0")
    causes = {
        "no product that is on sale": {"products": "rock-5"},
        "already bought": {"products": min(owned(store, "c0"))},
        "turned down": {"products": "rock-7"},
        "rules keep": {"products": "rock-6", "rules": "on"},
        "Nothing reaches the threshold of 1. The best is 0.": {"threshold": 1},
        "No product on sale matches “xylophone”": {"query": "search", "keywords": "xylophone"},
        "No product matches": {"query": "keyword-customers", "keywords": "xylophone"},
        "newer than the last rebuild": {"query": "customers", "products": "new"},
        "Nobody reaches": {"query": "customers", "products": "jazz-1", "threshold": 1},
        "goes with these": {"query": "associated", "products": "new"},
    }
    for cause, given in causes.items():
        assert cause in ask(customer="c0", **given).text, cause
    assert "has not bought" in ask("ratings", query="related", customer="newcomer").text


def test_a_saved_address_says_what_is_gone_instead_of_answering_something_else(ask):
    store = two_aisle_store(rated=True)
    books, music = list_of(store, "Books"), list_of(store, "Music")
    saved = PromotionList.objects.create(store=store, name="Spring").pk
    PromotionList.objects.all().delete()
    Category.objects.filter(name="Crime").delete()
    Category.objects.filter(name="Books").delete()
    addresses = {
        "names a category that is gone": {books: "|all"},
        "no product “jazz-99”": {music: "jazz-99"},
        "no category “Books”": {"context": "Books"},
        "list that no longer exists": {"saved": saved},
    }
    for message, given in addresses.items():
        response = ask("ratings", customer="c0", **given)
        assert message in response.text and result(response) is None
        assert result(ask("ratings", customer="c0", query="related", **given))  # it reads none
