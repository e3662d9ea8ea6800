"""A store's catalogue in memory, as arrays. Products are numbered by their place in it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from django.db.models import ExpressionWrapper, FloatField
from django.db.models.fields import BooleanField
from django.db.models.functions import Cast

from recommender.arrays import NO_INTS, Floats, Ints, Mask, floats, ints, positions, row
from recommender.data.catalogue import Catalogue
from recommender.data.lattice import Lattice
from recommender.data.words import Words
from storefront.catalogue.models import OFFERED, Alias, Category, Product, parent_links


@dataclass(frozen=True)
class CatalogueIndex:
    store_id: int
    pks: Ints  # sorted
    ids: list[str]
    names: list[str]
    price: Floats
    offered: Mask
    category_pks: Ints  # sorted
    lattice: Lattice
    places: dict[str, int]  # by id, and by each alias that names one product

    @classmethod
    def read(cls, store_id: int) -> Self:
        products = Product.objects.filter(store=store_id).order_by("pk")
        offered = ExpressionWrapper(OFFERED, BooleanField())
        rows = products.values_list(
            "pk", "external_id", "name", Cast("price", FloatField()), offered
        )
        keys, ids, names, price, on_offer = list(map(list, zip(*rows, strict=True))) or [[]] * 5
        pks = np.array(keys, np.int64)
        category_pks, lattice = _read_lattice(store_id, pks)
        places = _read_aliases(store_id, pks) | {id_: place for place, id_ in enumerate(ids)}
        mask = np.array(on_offer, bool)
        return cls(store_id, pks, ids, names, floats(price), mask, category_pks, lattice, places)

    def __len__(self) -> int:
        return len(self.pks)

    def find(self, pks: Iterable[int]) -> Ints:
        """The places of these products, in the order given, without those that are gone."""
        place_of = self._place_of
        found = [place_of[pk] for pk in pks if pk in place_of]
        return ints(found) if found else NO_INTS

    def pks_of(self, ids: Iterable[str]) -> list[int]:
        """The primary keys for ids or aliases, without the unknown ones."""
        return [self.pks.item(self.places[id_]) for id_ in ids if id_ in self.places]

    @cached_property
    def _place_of(self) -> dict[int, int]:
        return {pk: place for place, pk in enumerate(self.pks.tolist())}

    @cached_property
    def offered_or_gone(self) -> Mask:
        """`offered` and a last, false cell, which a deleted product's place of -1 finds."""
        return np.append(self.offered, False)

    def find_categories(self, pks: Iterable[int]) -> Ints:
        found = positions(self.category_pks, list(pks))
        return found[found >= 0]

    @cached_property
    def words(self) -> Words:
        """The name counts twice. Read on first use, since most requests need no text."""
        rows = Product.objects.filter(store=self.store_id).values_list(
            "pk", "description", "attributes"
        )
        details = {pk: " ".join([text, *map(str, more.values())]) for pk, text, more in rows}
        paths, listed = self.lattice.paths, self.lattice.product_categories
        return Words.of(
            " ".join([name, name, details.get(pk, ""), *(paths[c] for c in row(listed, place)[0])])
            for place, (pk, name) in enumerate(zip(self.pks.tolist(), self.names, strict=True))
        )

    def catalogue(self) -> Catalogue:
        return Catalogue(self.price, self.offered, self.lattice, self.words, self.ids, self.names)


def _read_lattice(store_id: int, product_pks: Ints) -> tuple[Ints, Lattice]:
    paths = dict(Category.objects.filter(store=store_id).order_by("pk").values_list("pk", "path"))
    pks = np.array(list(paths), np.int64)
    listings = Product.categories.through.objects.filter(category__store=store_id)
    pairs = np.array(listings.values_list("product", "category"), np.int64).reshape(-1, 2)
    members = np.c_[positions(product_pks, pairs[:, 0]), positions(pks, pairs[:, 1])]
    parents = positions(pks, np.array(parent_links(store_id), np.int64).reshape(-1, 2))
    # A row written between these reads is left for the next revision.
    parents, members = (links[(links >= 0).all(axis=1)] for links in (parents, members))
    return pks, Lattice.of(list(paths.values()), parents, members, len(product_pks))


def _read_aliases(store_id: int, product_pks: Ints) -> dict[str, int]:
    aliases = list(Alias.objects.filter(store=store_id).values_list("code", "product"))
    uses = Counter(code for code, _ in aliases)
    places = positions(product_pks, [pk for _, pk in aliases]).tolist()
    pairs = zip(aliases, places, strict=True)
    return {code: place for (code, _), place in pairs if uses[code] == 1 and place >= 0}
