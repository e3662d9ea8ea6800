"""The engine lab and the engines' options, through HTTP."""

import re
from xml.etree import ElementTree

import pytest

from recommender.registry import ENGINES, config_type
from storefront.catalogue.models import Product
from storefront.customers.models import Customer
from storefront.customers.privacy import erase
from storefront.jobs.models import Job
from storefront.jobs.queue import run_due
from storefront.serving.models import EngineOptions
from storefront.serving.runtime.state import store_state
from storefront.serving.training.rebuild import rebuild
from tests.stores import two_aisle_store

TITLES = {
    "horting": ["Shortest paths to a rater"],
    "product-peers": ["The closest clusters", "The closest past orders"],
    "content-peers": ["branch of the customer taxonomy"],
    "demographic": ["Who prefers"],
    "user-knn": ["nearest neighbours"],
    "item-knn": ["Its neighbours"],
    "rules": ["The rules that lead to it"],
    "content-profile": ["The words of the shopper"],
    "factors": ["Added to the mean rating"],
}


def pictures(response):
    """Parsed as XML, so markup that a name smuggled in would fail or show as an element."""
    return [
        ElementTree.fromstring(svg)
        for svg in re.findall("<svg viewBox.*?</svg>", response.text, re.S)
    ]


def text_of(response):
    return {text for svg in pictures(response) for text in svg.itertext()}


def shown_values(client, address):
    form = client.get(address).context["form"]
    return {field.name: field.value() for field in form if field.value() is not False}


def test_each_engine_lists_and_draws_its_own_evidence_with_names_as_text(admin_client):
    store = two_aisle_store(rated=True, customers=90)
    for product in Product.objects.all():
        Product.objects.filter(pk=product.pk).update(name=f"<script>{product.name}\n&")
    for number, customer in enumerate(Customer.objects.order_by("pk")):
        customer.name, customer.demographics = f"<b>{number}", {"<i>": number % 3}
        customer.save()
    rebuild(store, list(TITLES))
    for engine, titles in TITLES.items():
        response = admin_client.get("/console/shop/lab/", {"customer": "c0", "engine": engine})
        assert response.context["opened"].product_id.startswith("jazz"), engine
        drawn = pictures(response)
        assert len(drawn) == len(titles), engine
        for svg, title in zip(drawn, titles, strict=True):
            assert title in svg.get("aria-label")
            assert not {"script", "b", "i"} & {element.tag for element in svg.iter()}
        assert "<script>Jazz" not in response.text and " style=" not in response.text
        assert not re.search(r'"-?(nan|inf)', response.text)


@pytest.mark.parametrize("engine", ["user-knn", "horting"])
def test_an_erased_customer_is_gone_from_the_pictures_at_once(admin_client, engine):
    store = two_aisle_store(rated=True, customers=90)
    rebuild(store, [engine])
    asked = {"customer": "c0", "engine": engine}
    before = text_of(admin_client.get("/console/shop/lab/", asked))
    others = Customer.objects.filter(external_id__in=before - {"c0"})
    gone = {customer.external_id for customer in others}
    erase(*others)
    assert gone and not gone & text_of(admin_client.get("/console/shop/lab/", asked))


def test_it_opens_on_an_example_and_says_why_an_engine_is_silent(admin_client, store):
    rebuild(store, ["rules", "demographic"])
    response = admin_client.get("/console/shop/lab/")
    notes = {column.engine: column.note for column in response.context["columns"]}
    assert response.context["customer"] and pictures(response)
    assert "demographics" in notes["demographic"]
    assert (notes["rules"], notes["user-knn"]) == ("", "Not built yet.")


def test_a_guests_basket_is_a_question_too(admin_client, store):
    rebuild(store, ["item-knn"])
    asked = {"basket": "rock-1", "engine": "item-knn"}
    response = admin_client.get("/console/shop/lab/", asked, headers={"HX-Request": "true"})
    assert "Rock title 1" in text_of(response) and "<html" not in response.text


@pytest.mark.parametrize(
    "asked", [{"customer": "nobody"}, {"engine": "nothing"}, {"engine": "auto", "product": "none"}]
)
def test_unknown_names_give_a_page_without_evidence(admin_client, store, asked):
    response = admin_client.get("/console/shop/lab/", asked)
    assert response.status_code == 200 and not pictures(response)


def test_a_store_that_was_never_built_has_a_lab(admin_client):
    two_aisle_store(customers=0)
    assert "Not built yet" in admin_client.get("/console/shop/lab/").text
    assert "Not built yet" in admin_client.get("/console/shop/engines/").text


def test_every_engines_form_has_help_and_accepts_its_own_defaults(admin_client):
    two_aisle_store(customers=0)
    for name, engine in ENGINES.items():
        address = f"/console/shop/engines/{name}/"
        page = admin_client.get(address).text
        assert page.count("Default: ") == len(config_type(engine).model_fields)
        assert admin_client.post(address, shown_values(admin_client, address)).status_code == 302
        assert EngineOptions.objects.get(engine=name).options == {}
    assert admin_client.get("/console/shop/engines/nothing/").status_code == 404


def test_saved_options_reach_the_rebuilt_engine_of_that_store_alone(admin_client, store):
    other, address = two_aisle_store("other", customers=6), "/console/shop/engines/user-knn/"
    changes = {"similarity": "spearman", "neighbours": 7}
    response = admin_client.post(
        address, shown_values(admin_client, address) | changes, follow=True
    )
    assert "Building…" in response.text
    run_due()
    rebuild(other, ["user-knn"])
    assert store_state("shop").engines.get("user-knn").engine.config.neighbours == 7
    assert store_state("other").engines.get("user-knn").engine.config.neighbours == 100
    assert "similarity = spearman" in admin_client.get("/console/shop/engines/").text
    admin_client.post(address, {"reset": ""})
    assert EngineOptions.objects.get().options == {}


@pytest.mark.parametrize(
    "fault", [{"support": 0}, {"support": "nan"}, {"largest": 99}, {"liked": "x"}, {"lift": ""}]
)
def test_a_bad_option_is_named_and_nothing_is_saved(admin_client, fault):
    two_aisle_store(customers=0)
    address = "/console/shop/engines/rules/"
    response = admin_client.post(address, shown_values(admin_client, address) | fault)
    assert list(response.context["form"].errors) == list(fault)
    assert not EngineOptions.objects.exists() and not Job.objects.filter(kind="rebuild").exists()


def test_a_failed_build_is_shown_until_a_later_one_succeeds(admin_client, store):
    failed = {"state": Job.State.FAILED, "message": "Out of memory"}
    Job.objects.create(kind="build", store="shop", arguments={"engine": "rules"}, **failed)
    assert "Out of memory" in admin_client.get("/console/shop/engines/rules/").text
    rebuild(store, ["rules"])
    assert "Out of memory" not in admin_client.get("/console/shop/engines/rules/").text
