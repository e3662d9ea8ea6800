"""Addresses that leave this app: a product's page, and signed links under /go/."""

from typing import Any
from urllib.parse import quote

from django.core import signing
from django.http import Http404
from django.urls import reverse

from storefront.catalogue.models import Product


def product_path(product: Product) -> str:
    return f"/{product.store.slug}/products/{quote(product.external_id)}/"


def signed_path(name: str, *facts: object) -> str:
    return reverse(f"campaigns:{name}", args=[signing.Signer(salt=name).sign_object(facts)])


def signed_facts(name: str, token: str) -> list[Any]:
    try:
        return list(signing.Signer(salt=name).unsign_object(token))
    except signing.BadSignature as error:
        raise Http404 from error
