import re

import pytest
from django.urls import reverse

from storefront.campaigns.models import PromotionList
from storefront.catalogue.models import Category, Product, Store
from storefront.customers.models import Customer
from storefront.serving.models import Rule
from storefront.serving.training.rebuild import rebuild
from tests.stores import act, product, two_aisle_store


@pytest.fixture
def rated(db):
    store = two_aisle_store("rated", rated=True)
    rebuild(store, ["horting", "product-peers"])
    return store


@pytest.fixture
def bought(db):
    store = two_aisle_store("bought")
    rebuild(store, ["horting", "product-peers", "content-peers"])
    return store


@pytest.fixture
def figure2(admin_client, rated):
    return lambda **given: admin_client.get(reverse("console:figure2", args=["rated"]), given)


@pytest.fixture
def figure3(admin_client, bought):
    return lambda **given: admin_client.get(reverse("console:figure3", args=["bought"]), given)


def items(response):
    return [item for item, _ in response.context["result"].products]


def genres(response):
    return {item.product_id.split("-")[0] for item in items(response)}


def tastes(response):
    """0 for the jazz lovers, 1 for rock and 2 for crime."""
    matches = response.context["result"].customers
    return {int(match.customer.external_id[1:]) % 3 for match, _ in matches}


def list_of(store, name):
    return f"list-{Category.objects.get(store=store, name=name).pk}"


def owned(store, customer_id):
    mine = Product.objects.filter(store=store, event__customer__external_id=customer_id)
    return set(mine.values_list("external_id", flat=True))


def test_figure_2_opens_with_a_list_for_each_top_category_and_an_answer(figure2):
    response = figure2()
    assert re.findall(r"ALL \((\d+)\)", response.text) == ["24", "12"]
    assert items(response)


def test_promotions_show_the_projected_rating_and_its_path(figure2):
    response = figure2(customer="c0", length=3)
    assert genres(response) == {"jazz"}
    for item, grounds in response.context["result"].products:
        assert item.engine == "horting" and item.rating == pytest.approx(grounds.paths.rating)
        assert f"<b>{item.rating:.2f}</b> projected" in response.text
        predictor, step = grounds.named[0].steps[0]
        assert f"{predictor} rated it" in response.text and step.formula in response.text


def test_all_and_single_products_make_one_promotion_list(figure2, rated):
    lists = {list_of(rated, "Books"): "|all", list_of(rated, "Music"): ["jazz-1", "rock-2"]}
    response = figure2(customer="c0", products="rock-3", length=50, repeats="on", **lists)
    expected = {"jazz-1", "rock-2", "rock-3", *(f"crime-{number}" for number in range(12))}
    assert {item.product_id for item in items(response)} == expected
    assert 'value="rock-2" selected' in response.text


def test_the_context_climbs_until_the_threshold_is_met(figure2):
    response = figure2(customer="c0", context="Music > Rock", threshold=3.2, length=2)
    assert response.context["result"].climb == [["Music > Rock"], ["Music"]]
    assert genres(response) == {"jazz"} and all(item.rating >= 3.2 for item in items(response))


def test_customers_for_a_product_have_not_rated_it_and_come_with_paths(figure2, rated):
    response = figure2(query="customers", products="jazz-1", length=3)
    assert tastes(response) == {0}
    for match, grounds in response.context["result"].customers:
        assert "jazz-1" not in owned(rated, match.customer.external_id)
        assert match.score == pytest.approx(grounds.paths.rating, abs=1e-3)


def test_customers_for_a_whole_list_say_what_stands_for_it(figure2, rated):
    response = figure2(query="customers", **{list_of(rated, "Music"): "|all"})
    assert "20 most rated" in response.text and "Best for them" in response.text


def test_a_rating_threshold_is_not_applied_to_scores(figure2):
    given = {"query": "customers", "products": "jazz-1", "threshold": 5}
    assert not tastes(figure2(**given))
    response = figure2(engine="product-peers", **given)
    assert tastes(response) and "threshold is not applied" in response.text


def test_related_customers_show_their_maps(figure2):
    response = figure2(query="related", customer="c1", length=3)
    assert tastes(response) == {1}
    assert response.text.count("products in common") == 3


def test_an_erased_customer_is_gone_from_paths_and_neighbours_at_once(figure2):
    gone = figure2(customer="c0").context["result"].products[0][1].named[0].steps[0][0]
    name = f">{gone} rated it"
    assert name in figure2(customer="c0").text
    gone.delete()
    assert name not in figure2(customer="c0").text
    assert f">{gone}<" not in figure2(query="related", customer="c0", length=100).text


@pytest.mark.parametrize("engine", ["product-peers", "content-peers"])
def test_figure_3_answers_its_five_queries(figure3, engine):
    def ask(query, **given):
        response = figure3(query=query, engine=engine, length=4, **given)
        assert "badge warn" not in response.text  # no row is a fallback's
        return response

    promotions = ask("promotions", customer="c1", categories="Music")
    assert genres(promotions) == {"rock"}
    assert re.search(r"Of \d+ similar customers with [\w ]+, [1-9]\d* bought it<", promotions.text)
    assert "The most similar customers are known for" in promotions.text
    assert genres(ask("search", keywords="crime")) == {"crime"}
    assert tastes(ask("customers", products=["rock-1", "rock-2"], owners="on")) == {1}
    assert tastes(ask("keyword-customers", keywords="crime")) == {2}
    associated = ask("associated", products=["jazz-1", "jazz-2"])
    assert genres(associated) == {"jazz"}
    assert not {"jazz-1", "jazz-2"} & {item.product_id for item in items(associated)}


def test_a_promotion_list_of_two_with_one_bought_gives_one(figure3, bought):
    saved = PromotionList.objects.create(store=bought, name="Spring")
    saved.products.set([product(bought, "rock-0"), product(bought, "rock-1")])
    act(bought, "purchase", "rock-0", "c0")
    response = figure3(customer="c0", saved=saved.pk, length=5)
    assert [item.product_id for item in items(response)] == ["rock-1"]


def test_a_product_with_no_companions_gets_no_filler(figure3, bought):
    Product.objects.create(store=bought, external_id="new", name="Zither")
    assert not items(figure3(query="associated", products="new"))


def test_an_engine_that_cannot_answer_says_why_and_the_fallback_shows(figure3):
    response = figure3(customer="c0", engine="horting")
    assert "“Rating predictors” does not suit this store. It needs" in response.text
    assert "from Best sellers" in response.text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"length": -1}, "List length</a>: Ensure"),
        ({"length": 10**9}, "List length</a>: Ensure"),
        ({"threshold": "nan"}, "threshold</a>: Enter a number"),
        ({"engine": "oracle"}, "Engine</a>: Select a valid choice"),
        ({"customer": "nobody\0"}, "no customer “nobody”"),
        ({"customer": ""}, "needs a customer"),
        ({"query": "customers"}, "needs at least one product"),
        ({"query": "search"}, "needs a word"),
    ],
)
def test_bad_input_names_its_field(admin_client, given, message):
    store = Store.objects.create(slug="bare", name="Bare")
    Customer.objects.create(store=store, external_id="c0")
    address = reverse("console:figure3", args=["bare"])
    assert message in admin_client.get(address, {"customer": "c0"} | given).text


@pytest.mark.parametrize("name", ["figure2", "figure3"])
def test_an_empty_store_has_a_helpful_page(admin_client, name):
    store = Store.objects.create(slug="bare", name="Bare")
    Customer.objects.create(store=store, external_id="c0")
    response = admin_client.get(reverse(f"console:{name}", args=["bare"]), {"customer": "c0"})
    assert "not built for this store yet" in response.text and "Nothing was found" in response.text


def test_names_stay_text(figure2, rated):
    Product.objects.update(name="<script>alert(1)</script>")
    Customer.objects.update(name="<script>alert(2)</script>")
    text = figure2(customer="c0").text
    assert "<script>alert" not in text and "&lt;script&gt;alert(2)&lt;/script&gt; rated it" in text


def test_htmx_gets_the_answer_alone_and_going_back_gets_the_page(admin_client, rated):
    address = reverse("console:figure2", args=["rated"]) + "?customer=c0"
    headers = {"HX-Request": "true"}
    fragment = admin_client.get(address, headers=headers)
    assert "<form" not in fragment.text and "Promotions for c0" in fragment.text
    assert "HX-Request" in fragment["Vary"]
    restored = admin_client.get(address, headers=headers | {"HX-History-Restore-Request": "true"})
    assert "<form" in restored.text


def test_statements_do_not_grow_with_the_answer(figure2, django_assert_max_num_queries):
    figure2(customer="c0")
    with django_assert_max_num_queries(9):
        assert len(items(figure2(customer="c0", length=15))) == 15


def test_rules_apply_only_when_asked_and_are_named(figure3, bought):
    rule = Rule.objects.create(store=bought, name="Push crime", action=Rule.Action.PIN)
    rule.products.add(product(bought, "crime-0"))
    assert genres(figure3(customer="c0", length=3)) == {"jazz"}
    response = figure3(customer="c0", length=3, rules="on")
    assert items(response)[0].product_id == "crime-0" and "rule: Push crime" in response.text
