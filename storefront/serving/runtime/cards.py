"""What another site needs to draw a product. A card is read on first use, and kept until the
product changes."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from django.conf import settings

from storefront.catalogue.models import Product, Store
from storefront.customers.bulk import look_up
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

MAX_KEPT = 50_000
COLUMNS = "id", "price", "url", "image_url"


class Card(NamedTuple):
    price: float | None
    url: str  # blank if the product has no page anywhere
    image_url: str
    revision: int  # the product's


UNREAD = Card(None, "", "", -1)


@part(Input.SETTINGS, Input.CATALOGUE)
def _kept(state: StoreState) -> dict[int, Card]:
    return {}


def cards(state: StoreState, products: Sequence[int]) -> list[Card]:
    """In the order given. One statement reads those that are new here or have changed."""
    kept, revisions, listings = _kept(state), state.availability.revisions, state.catalogue.listings
    found = {product: kept.get(product, UNREAD) for product in products}
    stale = {listings[at].pk: at for at in found if found[at].revision != revisions.item(at)}
    if len(kept) > MAX_KEPT:
        kept.clear()
    for pk, *cells in look_up(Product, state.store.pk, COLUMNS, stale):
        found[stale[pk]] = kept[stale[pk]] = _card(state, stale[pk], *cells)
    return [found[product] for product in products]


def _card(state: StoreState, product: int, price: Any, url: str, image_url: str) -> Card:
    """A drawing stands in for a missing picture, and the built-in shop, if on, for a page."""
    url, site, store = _web_address(url), settings.SITE_URL, state.store
    if store.shop_enabled and not url:
        url = site + product_path(store, state.catalogue.ids[product])
    image_url = _web_address(image_url) or site + placeholder_path(store, product)
    amount = None if price is None else round(float(price), 3)
    return Card(amount, url, image_url, state.availability.revisions.item(product))


def product_path(store: Store, product_id: str) -> str:
    """The product's page in the built-in shop.

    Browsers fold away a path's "." and ".." parts, so such an id has its slashes escaped.
    """
    dotted = not {".", ".."}.isdisjoint(product_id.split("/"))
    return f"/{store.slug}/products/{quote(product_id, safe='' if dotted else '/')}/"


def placeholder_path(store: Store, product: int) -> str:
    return f"/{store.slug}/pictures/{product}.svg"


def _web_address(url: str) -> str:
    return url if url.lower().startswith(("http://", "https://")) else ""
