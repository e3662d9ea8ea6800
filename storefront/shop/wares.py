"""Products as the shop shows them. Each is read on first use, and kept until it changes."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from storefront.catalogue.models import Product
from storefront.customers.bulk import look_up
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState
from storefront.shop.aisles import Aisle, Aisles
from storefront.shop.money import money

RELEASE = version("ira-storefront")  # a new one may draw differently
MAX_KEPT = 20_000
BYLINES = ("creator", "author", "artist", "director", "make", "brand", "vendor", "publisher")
COLUMNS = ("id", "description", "price", "image_url", "attributes")


@dataclass(frozen=True, slots=True)
class Ware:
    pk: int
    index: int
    id: str
    name: str
    byline: str
    description: str
    price: str
    active: bool
    revision: int
    attributes: dict[str, Any]
    aisles: list[Aisle]
    url: str
    drawing: str  # the generated picture's URL
    picture: str  # its own image if it has one, otherwise the drawing


def in_url(product_id: str) -> str:
    """Browsers fold away a path's "." and ".." parts, so such an id has its slashes escaped."""
    dotted = not {".", ".."}.isdisjoint(product_id.split("/"))
    return quote(product_id, safe="" if dotted else "/")


@part(Input.SETTINGS, Input.CATALOGUE)
def _kept(state: StoreState) -> dict[int, Ware]:
    return {}


class Wares:
    def __init__(self, state: StoreState, aisles: Aisles, base_url: str) -> None:
        self.catalogue, self.store = state.catalogue, state.store
        self.revisions, self.visible = state.availability.revisions, state.availability.visible
        self.aisles, self.base_url, self._kept = aisles, base_url, _kept(state)

    def get(self, products: Iterable[int]) -> list[Ware]:
        """In the order given. One statement reads those that are new here or have changed."""
        found = {product: self._current(product) for product in map(int, products)}
        listings = self.catalogue.listings
        if missing := {listings[at].pk: at for at, ware in found.items() if ware is None}:
            if len(self._kept) > MAX_KEPT:
                self._kept.clear()
            for pk, *cells in look_up(Product, self.store.pk, COLUMNS, missing):
                found[missing[pk]] = self._kept[missing[pk]] = self._ware(pk, missing[pk], *cells)
        return list(filter(None, found.values()))

    def by_pk(self, pks: Iterable[int]) -> list[Ware]:
        return self.get(self.catalogue.find_pks(pks))

    def _current(self, product: int) -> Ware | None:
        ware = self._kept.get(product)
        return ware if ware and ware.revision == self.revisions.item(product) else None

    def _ware(
        self, pk: int, index: int, text: str, price: Any, image: str, stated_json: str
    ) -> Ware:
        amount = None if price is None else round(Decimal(str(price)), 3)
        product_id, name = self.catalogue.ids[index], self.catalogue.names[index]
        attributes = json.loads(stated_json)
        attributes = attributes if isinstance(attributes, dict) else {}
        aisles = self.aisles.of_product(index)
        stated = {key.casefold(): value for key, value in attributes.items()}
        bylines = [*map(stated.get, BYLINES), *(aisle.name for aisle in aisles)]
        drawn_from = RELEASE, product_id, name, attributes, [aisle.path for aisle in aisles]
        digest = zlib.crc32(ascii(drawn_from).encode())
        drawing = f"{self.base_url}pictures/{index}.svg?v={digest:x}"
        own_image = image.lower().startswith(("http://", "https://"))
        return Ware(
            pk=pk,
            index=index,
            id=product_id,
            name=name,
            byline=str(next(filter(None, bylines), "")),
            description=text,
            price=money(amount, self.store.currency),
            active=self.visible.item(index),
            revision=self.revisions.item(index),
            attributes=attributes,
            aisles=aisles,
            url=f"{self.base_url}products/{in_url(product_id)}/",
            drawing=drawing,
            picture=image if own_image else drawing,
        )
