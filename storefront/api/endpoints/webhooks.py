"""Deliveries from Shopify and WooCommerce. A signature stands in for the key."""

import re

from django.http import HttpRequest, HttpResponse
from ninja import Router

from storefront.api.errors import refusal
from storefront.connectors.deliveries import receive

router = Router(tags=["Webhooks"], auth=None)
PING = re.compile(rb"webhook_id=\d+")


@router.post("/webhooks/shopify", response={200: None})
def shopify_webhook(request: HttpRequest) -> HttpResponse:
    """Takes a delivery that is signed in `X-Shopify-Hmac-Sha256`, and applies it soon after."""
    return _take(request, "shopify")


@router.post("/webhooks/woocommerce", response={200: None})
def woocommerce_webhook(request: HttpRequest) -> HttpResponse:
    """Takes a delivery that is signed in `X-WC-Webhook-Signature`, and applies it soon after.

    WooCommerce's unsigned ping gets 200, and does nothing.
    """
    return HttpResponse() if PING.fullmatch(request.body) else _take(request, "woocommerce")


def _take(request: HttpRequest, platform: str) -> HttpResponse:
    """An unknown store looks like a wrong signature, so that a stranger learns nothing."""
    assert request.resolver_match
    if receive(request.resolver_match.kwargs["store"], platform, request.headers, request.body):
        return HttpResponse()
    return refusal(401, "The signature is not that of a source connected to this store.")
