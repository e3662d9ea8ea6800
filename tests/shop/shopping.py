"""A browser without JavaScript, for tests that go through HTTP."""

import re
from html import unescape

from django.test import Client

from storefront.catalogue.models import Category
from tests.stores import product

PASSWORD = "a long enough phrase"


class Tab(Client):
    def __init__(self, store):
        super().__init__()
        self.store = store

    def url(self, path=""):
        return f"/{self.store.slug}/{path}"

    def open(self, path="", **query):
        return self.get(self.url(path), query, follow=True)

    def send(self, path, **fields):
        return self.post(self.url(path), fields, follow=True)

    def view(self, *product_ids):
        return [self.open(f"products/{product_id}/") for product_id in product_ids][-1]

    def category(self, name, **query):
        pk = Category.objects.get(store=self.store, name=name).pk
        return self.open(f"categories/{pk}/", **query)

    def press(self, button, product_id, stars="", **fields):
        value = f"{product(self.store, product_id).pk}{stars and f':{stars}'}"
        return self.send("feedback/", **{button: value}, **fields)

    def add(self, product_id, quantity=1):
        return self.press("add", product_id, quantity=quantity, next=self.url("basket/"))

    def checkout_form(self):
        page = self.open("checkout/").text
        return dict(re.findall(r'name="(stamp|total|shopper)" value="([^"]*)"', page))

    def order(self):
        return self.send("checkout/", **self.checkout_form())

    def sign_up(self, email="ada@example.com"):
        return self.send("sign-up/", name="Ada", email=email, password=PASSWORD)

    def sign_in(self, email="ada@example.com", password=PASSWORD, **fields):
        return self.send("sign-in/", email=email, password=password, **fields)

    def signed_in(self):
        return self.get(self.url("account/")).status_code == 200


def section(response, anchor):
    found = re.search(rf'<section[^>]* id="{anchor}".*?</section>', response.text, re.S)
    return found[0] if found else ""


def suggested(response, anchor=None):
    markup = section(response, anchor) if anchor else response.text
    return [unescape(found) for found in re.findall(r'data-recommended="([^"]*)"', markup)]


def cards(response, anchor=None):
    markup = section(response, anchor) if anchor else response.text
    return re.findall(r'<li class="card"[^>]*><a href="/[^/]+/products/([^"?]+)/', markup)


def basket(response):
    return [(row["product"].id, row["line"].quantity) for row in response.context["lines"]]
