import re

import pytest
from django import forms
from django.http import QueryDict
from django.urls import reverse

from storefront.catalogue.models import Category, Product, Store
from storefront.console.pickers import (
    CategoriesField,
    CategoryField,
    CustomerField,
    ProductsField,
    StoreForm,
)
from storefront.customers.models import Customer
from tests.stores import product, two_aisle_store


class Question(StoreForm, forms.Form):
    customer = CustomerField(required=False)
    products = ProductsField()


class CategoryForm(StoreForm, forms.ModelForm):
    class Meta:
        model = Category
        fields = ["parent", "also_under"]
        field_classes = {"parent": CategoryField, "also_under": CategoriesField}


@pytest.fixture
def store(db):
    return two_aisle_store(customers=15)


def offered(client, store, kind, text):
    address = reverse("console:pick", args=[store.slug, kind])
    return client.get(address, {"field": "who", "who": text})


def keys(response):
    return re.findall('data-key="(.*?)"', response.text)


def test_ticked_and_typed_ids_are_chosen_in_order(store):
    given = QueryDict("customer=c1&customer=c2&products=rock-3&products=jazz-1+|+rock-3|jazz-0")
    form = Question(given, store=store)
    assert form.is_valid()
    assert form.cleaned_data["customer"].external_id == "c2"
    assert [p.external_id for p in form.cleaned_data["products"]] == ["rock-3", "jazz-1", "jazz-0"]


def test_an_unknown_id_is_named_and_nothing_typed_is_lost(store):
    form = Question(QueryDict("products=jazz-1|polka-9"), store=store)
    assert "no product “polka-9”" in form.errors["products"][0]
    assert 'value="jazz-1" checked' in str(form) and 'value="polka-9"' in str(form)


def test_a_required_picker_needs_a_choice(store):
    assert list(Question(QueryDict("products=&customer="), store=store).errors) == ["products"]


def test_another_stores_rows_are_neither_offered_nor_accepted(store, admin_client):
    other = Store.objects.create(slug="other", name="Other")
    Customer.objects.create(store=other, external_id="stranger")
    assert "No customer matches" in offered(admin_client, store, "customer", "stranger").text
    assert "customer" in Question({"customer": "stranger"}, store=store).errors


def test_search_needs_every_word_and_puts_an_exact_id_first(store, admin_client):
    Customer.objects.filter(external_id="c1").update(name="Zed")
    assert keys(offered(admin_client, store, "customer", "c1"))[:2] == ["c1", "c10"]
    assert keys(offered(admin_client, store, "product", "11 JAZZ")) == ["jazz-11"]


def test_a_name_with_markup_stays_text(store, admin_client):
    Product.objects.filter(pk=product(store, "jazz-0").pk).update(name="<script>x</script>")
    assert "&lt;script&gt;x" in offered(admin_client, store, "product", "script").text
    assert "<script>" not in str(Question({"products": "jazz-0"}, store=store))


def test_only_staff_may_search(store, client):
    assert offered(client, store, "customer", "c").status_code == 302


def test_a_model_form_shows_and_saves_its_links(store):
    jazz = Category.objects.get(name="Jazz")
    assert 'value="Music" checked' in str(CategoryForm(instance=jazz, store=store))
    form = CategoryForm({"parent": "Music", "also_under": ["Books"]}, instance=jazz, store=store)
    assert form.changed_data == ["also_under"]
    assert [str(parent) for parent in form.save().also_under.all()] == ["Books"]
