"""Connecting a store to a source, and parting them."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import transaction
from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.connectors.base import Shop
from storefront.connectors.errors import UNREADABLE, SourceError
from storefront.connectors.models import Source
from storefront.connectors.platforms import connector_for
from storefront.customers.models import Event
from storefront.importing.options import Options
from storefront.importing.stores import store_to_fill

Platform = Source.Platform


def connect(slug: str, platform: str, url: str, given: Mapping[str, str], name: str = "") -> Source:
    """Tries the source, and only then saves it, with a new store if there is none of that name.

    Connecting again replaces the address and the credentials, and keeps what was read.
    """
    store = store_to_fill(slug, Options())
    old = Source.objects.filter(store__slug=slug, platform=platform).first()
    url = _checked_url(platform, url.strip())
    shops = Source.objects.filter(store__slug=slug).exclude(platform__in=[platform, Platform.FEED])
    if platform != Platform.FEED and (other := shops.first()) and (url or other.url):
        raise ValidationError(f"This store follows {other}. Disconnect that first.")
    keys = _checked_secrets(platform, url, given, old)
    trial = Source(store=store, platform=platform, url=url, secrets=keys)
    try:
        shop = connector_for(trial).describe() if url else Shop()
    except SourceError as error:
        raise ValidationError(trial.redacted(str(error))) from None
    except UNREADABLE:
        raise ValidationError(f"The answer of {trial} was not understood.") from None
    with transaction.atomic():
        store = _saved_store(store, replace(shop, name=name or shop.name))
        fresh = {"token": trial.token, "error": "", "failures": 0, "refused_at": None}
        source, _ = Source.objects.update_or_create(
            {"url": url, "secrets": keys, "sync_at": timezone.now() if url else None, **fresh},
            store=store,
            platform=platform,
        )
        if old and old.url != url:
            source.readings.all().delete()
    return source


def disconnect(source: Source) -> None:
    """Forgets the credentials. The store keeps its data."""
    if source.url:
        with suppress(SourceError):  # a platform drops a webhook that keeps being refused
            connector_for(source).unsubscribe()
    source.delete()


def _saved_store(store: Store, shop: Shop) -> Store:
    if store.pk is None:
        options = Options(name=shop.name[:100], currency=shop.currency, time_zone=shop.time_zone)
        store = store_to_fill(store.slug, options)
        store.save()
    elif shop.currency and shop.currency != store.currency:
        if store.event_set.filter(kind=Event.Kind.PURCHASE).exists():
            raise ValidationError(
                f"The shop sells in {shop.currency}, but this store's sales are in "
                f"{store.currency}. If it is the same shop, change the store's currency first."
            )
        store.currency = shop.currency
        store.save()
    return store


def _checked_url(platform: str, url: str) -> str:
    if not url:
        return ""
    url = url if "://" in url else f"https://{url}"
    try:
        URLValidator(["http", "https"])(url)
    except ValidationError:
        raise ValidationError("That is not a web address, like https://example.com.") from None
    if platform == Platform.FEED:
        return url
    parts = urlsplit(url)
    if parts.username or parts.query:
        raise ValidationError("Give the shop's plain address, without a password or a query.")
    if platform == Platform.WOOCOMMERCE:
        return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
    if parts.hostname in settings.PRIVATE_SOURCE_HOSTS:
        return f"{parts.scheme}://{parts.netloc}"
    if not (parts.hostname or "").endswith(".myshopify.com"):
        raise ValidationError("Give the shop's address at Shopify, like my-shop.myshopify.com.")
    return f"https://{parts.hostname}"


def _checked_secrets(
    platform: str, url: str, given: Mapping[str, str], old: Source | None
) -> dict[str, str]:
    keys = {name: value.strip() for name, value in given.items() if value.strip()}
    if platform == Platform.FEED:
        if not url:
            raise ValidationError("A feed needs its address.")
        return {}
    if not url:
        if "webhook_secret" not in keys:
            raise ValidationError("Give the shop's address and keys, or a webhook secret alone.")
        return {"webhook_secret": keys["webhook_secret"]}
    has_token = platform == Platform.SHOPIFY and "access_token" in keys
    if "client_secret" not in keys or not ("client_id" in keys or has_token):
        raise ValidationError("With the shop's address, give both the key and its secret.")
    kept = old.secrets.get("webhook_secret") if old else None  # its webhooks still sign with it
    return {"webhook_secret": kept or secrets.token_hex(24)} | keys
