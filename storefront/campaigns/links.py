"""Addresses that leave this app: a product's page, and signed links under /go/."""

from typing import Any

from django.core import signing
from django.http import Http404
from django.urls import reverse

from storefront.catalogue.models import Product, Store
from storefront.serving.runtime.cards import placeholder_path, product_path


def product_url(store: Store, product: Product, impression_key: str = "") -> str:
    """Its page on the store's own site, or else in the built-in shop. Blank if it has neither."""
    if product.url or not store.shop_enabled:
        return product.url
    query = f"?from={impression_key}" if impression_key else ""  # the shop ties it to the visit
    return product_path(store, product.external_id) + query


def picture_url(store: Store, product: Product) -> str:
    """Its own picture, or else the one that the built-in shop draws."""
    if product.image_url or not store.shop_enabled:
        return product.image_url
    return placeholder_path(store, product.index)


def signed_path(name: str, *facts: object) -> str:
    return reverse(f"campaigns:{name}", args=[signing.Signer(salt=name).sign_object(facts)])


def signed_facts(name: str, token: str) -> list[Any]:
    try:
        return list(signing.Signer(salt=name).unsign_object(token))
    except signing.BadSignature as error:
        raise Http404 from error
