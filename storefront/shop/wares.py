"""Products as the shop shows them. Each is read on first use, and then kept."""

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
from storefront.serving.runtime.state import StoreState
from storefront.shop.aisles import Aisle, Aisles
from storefront.shop.money import money

RELEASE = version("ira-storefront")  # a new one may draw differently
MAX_KEPT = 20_000
BYLINES = ("creator", "author", "artist", "director", "make", "brand", "vendor", "publisher")
COLUMNS = ("id", "description", "price", "active", "image_url", "attributes")


@dataclass(frozen=True, slots=True)
class Ware:
    pk: int
    place: int
    id: str
    name: str
    byline: str
    description: str
    price: str
    active: bool
    attributes: dict[str, Any]
    aisles: list[Aisle]
    url: str
    drawing: str  # the generated picture's URL
    picture: str  # its own image if it has one, otherwise the drawing


def in_url(product_id: str) -> str:
    """Browsers fold away a path's "." and ".." parts, so such an id has its slashes escaped."""
    dotted = not {".", ".."}.isdisjoint(product_id.split("/"))
    return quote(product_id, safe="" if dotted else "/")


class Wares:
    def __init__(self, state: StoreState, aisles: Aisles, base_url: str) -> None:
        self.shelf, self.store = state.shelf, state.store
        self.aisles, self.base_url = aisles, base_url
        self._kept: dict[int, Ware] = {}

    def get(self, pks: Iterable[int]) -> list[Ware]:
        """In the order given, without those that are gone. At most one statement."""
        if len(self._kept) > MAX_KEPT:
            self._kept = {}
        kept, pks = self._kept, list(pks)
        if missing := [pk for pk in pks if pk not in kept]:
            found = self.shelf.find(missing)
            places = dict(zip(self.shelf.pks.take(found).tolist(), found.tolist(), strict=True))
            for pk, *cells in look_up(Product, self.store.pk, COLUMNS, places):
                kept[pk] = self._ware(pk, places[pk], *cells)
        return [kept[pk] for pk in pks if pk in kept]

    def at(self, places: Any) -> list[Ware]:
        return self.get(self.shelf.pks[places].tolist())

    def _ware(
        self, pk: int, place: int, text: str, price: Any, active: Any, image: str, stated_json: str
    ) -> Ware:
        amount = None if price is None else round(Decimal(str(price)), 3)
        product_id, name = self.shelf.ids[place], self.shelf.names[place]
        attributes = json.loads(stated_json)
        attributes = attributes if isinstance(attributes, dict) else {}
        aisles = self.aisles.of_product(place)
        stated = {key.casefold(): value for key, value in attributes.items()}
        bylines = [*map(stated.get, BYLINES), *(aisle.name for aisle in aisles)]
        drawn_from = RELEASE, product_id, name, attributes, [aisle.path for aisle in aisles]
        digest = zlib.crc32(ascii(drawn_from).encode())
        drawing = f"{self.base_url}pictures/{pk}.svg?v={digest:x}"
        own_image = image.lower().startswith(("http://", "https://"))
        return Ware(
            pk=pk,
            place=place,
            id=product_id,
            name=name,
            byline=str(next(filter(None, bylines), "")),
            description=text,
            price=money(amount, self.store.currency),
            active=bool(active),
            attributes=attributes,
            aisles=aisles,
            url=f"{self.base_url}products/{in_url(product_id)}/",
            drawing=drawing,
            picture=image if own_image else drawing,
        )
