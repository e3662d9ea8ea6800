"""Products as the shop shows them. Each is read on first use, and kept until it changes."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from importlib.metadata import version
from typing import Any

from django.forms.utils import pretty_name

from storefront.catalogue.models import Product
from storefront.catalogue.money import money
from storefront.customers.bulk import look_up
from storefront.serving.runtime.cards import placeholder_path, product_path
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState
from storefront.shop.categories import CategoryNode, CategoryTree

RELEASE = version("ira-storefront")  # a new one may draw differently
MAX_DETAILS = 24
MAX_KEPT = 20_000
CREATORS = ("creator", "author", "artist", "director")  # a byline names these before the brand
MAKERS = ("make", "brand", "vendor", "publisher")
COLUMNS = ("id", "description", "price", "image_url", "brand", "attributes")


@dataclass(frozen=True, slots=True, eq=False)
class ShopProduct:
    """One revision of a product. Cached fragments are keyed by this very object."""

    pk: int
    index: int
    id: str
    name: str
    brand: str
    byline: str
    description: str
    price: str
    active: bool
    revision: int
    attributes: dict[str, Any]
    categories: list[CategoryNode]
    url: str
    placeholder: str  # the generated picture's URL
    picture: str  # its own image if it has one, otherwise the placeholder

    @property
    def details(self) -> list[tuple[str, str]]:
        """Its attributes, without the one that the byline shows."""
        texts = {name: str(value) for name, value in self.attributes.items() if value is not None}
        shown = [name for name, text in texts.items() if text not in ("", self.byline)]
        return [(pretty_name(name), texts[name]) for name in shown[:MAX_DETAILS]]


@part(Input.SETTINGS, Input.CATALOGUE)
def _kept(state: StoreState) -> dict[int, ShopProduct]:
    return {}


class ShopProducts:
    def __init__(self, state: StoreState, categories: CategoryTree) -> None:
        self.catalogue, self.store = state.catalogue, state.store
        self.revisions, self.visible = state.availability.revisions, state.availability.visible
        self.categories, self._kept = categories, _kept(state)

    def get(self, indices: Iterable[int]) -> list[ShopProduct]:
        """The products, in the order given. One statement reads all that are new or changed."""
        found = {index: self._current(index) for index in map(int, indices)}
        listings = self.catalogue.listings
        if missing := {listings[at].pk: at for at, product in found.items() if product is None}:
            if len(self._kept) > MAX_KEPT:
                self._kept.clear()
            for pk, *cells in look_up(Product, self.store.pk, COLUMNS, missing):
                found[missing[pk]] = self._kept[missing[pk]] = self._read(pk, missing[pk], *cells)
        return list(filter(None, found.values()))

    def by_pk(self, pks: Iterable[int]) -> list[ShopProduct]:
        return self.get(self.catalogue.find_pks(pks))

    def _current(self, index: int) -> ShopProduct | None:
        product = self._kept.get(index)
        return product if product and product.revision == self.revisions.item(index) else None

    def _read(
        self, pk: int, index: int, text: str, price: Any, image: str, brand: str, stated_json: str
    ) -> ShopProduct:
        amount = None if price is None else round(Decimal(str(price)), 3)
        product_id, name = self.catalogue.ids[index], self.catalogue.names[index]
        attributes = json.loads(stated_json)
        attributes = attributes if isinstance(attributes, dict) else {}
        categories = self.categories.of_product(index)
        stated = {key.casefold(): value for key, value in attributes.items()}
        bylines = [*map(stated.get, CREATORS), brand, *map(stated.get, MAKERS)]
        bylines += [category.name for category in categories]
        drawn_from = (
            RELEASE,
            product_id,
            name,
            attributes,
            [category.path for category in categories],
        )
        digest = zlib.crc32(ascii(drawn_from).encode())
        placeholder = f"{placeholder_path(self.store, index)}?v={digest:x}"
        own_image = image.lower().startswith(("http://", "https://"))
        return ShopProduct(
            pk=pk,
            index=index,
            id=product_id,
            name=name,
            brand=brand,
            byline=str(next(filter(None, bylines), "")),
            description=text,
            price=money(amount, self.store.currency),
            active=self.visible.item(index),
            revision=self.revisions.item(index),
            attributes=attributes,
            categories=categories,
            url=product_path(self.store, product_id),
            placeholder=placeholder,
            picture=image if own_image else placeholder,
        )
