"""Calls the API as another site would."""

import json
from collections import defaultdict

from django.test import Client

from storefront.api.models import ApiKey
from storefront.serving.training.rebuild import rebuild
from tests.stores import two_aisle_store


def plain_store():
    """With best sellers alone, which take no time to build."""
    store = two_aisle_store()
    rebuild(store, ["best-sellers"])
    return store


class Caller:
    def __init__(self, store, **key):
        self.secret = ApiKey(store=store, **key).issue()
        self.base = f"/api/v1/stores/{store.slug}/"
        self.client = Client(
            headers={"Authorization": f"Bearer {self.secret}"}, enforce_csrf_checks=True
        )

    def get(self, path, **query):
        return self.client.get(self.base + path, query)

    def send(self, method, path, body=None):
        text = body if isinstance(body, bytes) else "" if body is None else json.dumps(body)
        return self.client.generic(method, self.base + path, text, "application/json")

    def post(self, path, body=None):
        return self.send("POST", path, body)

    def put(self, path, body):
        return self.send("PUT", path, body)

    def delete(self, path):
        return self.send("DELETE", path)

    def items(self, path="recommendations", **query):
        response = self.get(path, **query)
        assert response.status_code == 200, response.content
        return response.json()["items"]

    def ids(self, path="recommendations", **query):
        return [item["product_id"] for item in self.items(path, **query)]


def fault(response):
    """(status, field, index) of a refusal's first error."""
    first = response.json()["errors"][0]
    return response.status_code, first["field"], first["index"]


def genres(product_ids):
    return {product_id.split("-")[0] for product_id in product_ids}


def operations(store):
    """The method and a URL of every call in the OpenAPI document that takes a key."""
    paths = Client().get("/api/v1/openapi.json").json()["paths"]
    assert len(paths) > 8
    return [
        (method.upper(), path.format_map(defaultdict(lambda: "c0", store=store)))
        for path, methods in paths.items()
        for method in methods
        if "security" in methods[method]
    ]
