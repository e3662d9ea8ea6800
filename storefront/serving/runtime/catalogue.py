"""A store's live catalogue as arrays, by each product's permanent index.

It has two parts. Stock and prices change all day, so they are kept apart from ids, names and
categories. Both are patched from the rows that changed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from django.db.models import BooleanField, ExpressionWrapper, FloatField, QuerySet
from django.db.models.functions import Cast

from recommender.arrays import NO_FLOATS, Floats, Ints, Mask, ints, positions
from recommender.data.lattice import Lattice
from storefront.catalogue.models import OFFERED, VISIBLE, Category, Product, Store, parent_links


class Listing(NamedTuple):
    """What a product is called, and where it is listed."""

    pk: int
    id: str
    name: str
    aliases: tuple[str, ...]
    category_pks: tuple[int, ...]


GAP = Listing(0, "", "", (), ())  # an index that no product has


@dataclass(frozen=True, eq=False)
class CatalogueIndex:
    """Ids, names and categories. A category's number is its position in `category_pks`."""

    revision: int  # the store's `catalogue_revision`
    category_pks: Ints  # sorted
    category_paths: list[str]
    category_parents: Ints  # (child, parent) pairs of primary keys
    listings: list[Listing]

    def __len__(self) -> int:
        return len(self.listings)

    @cached_property
    def pks(self) -> Ints:
        return np.array([listing.pk for listing in self.listings], np.int64)

    @cached_property
    def ids(self) -> list[str]:
        return [listing.id for listing in self.listings]

    @cached_property
    def names(self) -> list[str]:
        return [listing.name for listing in self.listings]

    @cached_property
    def by_id(self) -> dict[str, int]:
        """Each product's index by its id, and by each alias that it alone has."""
        pairs = [(code, at) for at, listing in enumerate(self.listings) for code in listing.aliases]
        uses = Counter(code for code, _ in pairs)
        aliases = {code: at for code, at in pairs if uses[code] == 1}
        return aliases | {id_: at for at, id_ in enumerate(self.ids) if id_}

    @cached_property
    def by_pk(self) -> dict[int, int]:
        return {listing.pk: at for at, listing in enumerate(self.listings) if listing.pk}

    @cached_property
    def lattice(self) -> Lattice:
        pairs = [(at, pk) for at, each in enumerate(self.listings) for pk in each.category_pks]
        members = np.array(pairs, np.int64).reshape(-1, 2)
        members[:, 1] = positions(self.category_pks, members[:, 1])
        parents = positions(self.category_pks, self.category_parents)
        # A category made between two reads is left for the next revision.
        parents, members = (links[(links >= 0).all(axis=1)] for links in (parents, members))
        return Lattice.of(self.category_paths, parents, members, len(self))

    def find_ids(self, ids: Iterable[str]) -> list[int]:
        """The indices for ids or aliases, in the order given, without the unknown ones."""
        by_id = self.by_id
        return [by_id[id_] for id_ in ids if id_ in by_id]

    def find_pks(self, pks: Iterable[int]) -> list[int]:
        """The indices for primary keys, in the order given, without the unknown ones."""
        by_pk = self.by_pk
        return [by_pk[pk] for pk in pks if pk in by_pk]

    def indices_of(self, pks: Ints) -> Ints:
        """The index for each of many primary keys, or -1."""
        in_order, indices = self._by_pk_sorted
        return indices[positions(in_order, pks)]

    @cached_property
    def _by_pk_sorted(self) -> tuple[Ints, Ints]:
        order = ints(np.argsort(self.pks))
        return self.pks[order], np.append(order, np.int32(-1))

    def find_categories(self, pks: Iterable[int]) -> list[int]:
        return [
            number for number in positions(self.category_pks, list(pks)).tolist() if number >= 0
        ]

    def in_categories(self, pks: Iterable[int]) -> Ints:
        """The products in or below these categories, in order."""
        return self.lattice.products_in(self.find_categories(pks))

    def patched(self, changed: dict[int, Listing], size: int) -> Self:
        """A copy with these listings, or itself if they are as it has them."""
        if size == len(self) and all(self.listings[at] == new for at, new in changed.items()):
            return self
        listings = self.listings + [GAP] * (size - len(self))
        for index, listing in changed.items():
            listings[index] = listing
        return replace(self, listings=listings)


@dataclass(frozen=True, eq=False)
class Availability:
    """Prices, and what may be shown. An array that no patch changed stays the same object."""

    revision: int  # the store's `product_revision`
    price: Floats  # NaN where unknown
    offered: Mask
    visible: Mask  # it has a page, though it may be sold out
    archived: Mask
    revisions: Ints  # each product's own

    def patched(self, revision: int, changed: Ints, columns: list[Any], size: int) -> Self:
        """`columns` holds the changed products' values, for each array in turn."""
        arrays = self.price, self.offered, self.visible, self.archived, self.revisions
        pairs = zip(arrays, columns, strict=True)
        return type(self)(revision, *(_patched(old, changed, new, size) for old, new in pairs))


NO_MASK = np.empty(0, bool)
NOTHING_READ = Availability(-1, NO_FLOATS, NO_MASK, NO_MASK, NO_MASK, np.empty(0, np.int64))


def read_catalogue(store: Store) -> tuple[CatalogueIndex, Availability]:
    categories = Category.objects.filter(store=store).order_by("pk")
    paths = dict(categories.values_list("pk", "path"))
    parents = np.array(parent_links(store.pk), np.int64).reshape(-1, 2)
    pks, gaps = np.array(list(paths), np.int64), [GAP] * store.next_index
    empty = CatalogueIndex(store.catalogue_revision, pks, list(paths.values()), parents, gaps)
    return read_changes(store.pk, store.product_revision, empty, NOTHING_READ)


def read_changes(
    store_pk: int, revision: int, catalogue: CatalogueIndex, availability: Availability
) -> tuple[CatalogueIndex, Availability]:
    """Brings both parts up to this revision, in three statements."""
    changed = Product.objects.filter(store=store_pk, revision__gt=availability.revision)
    conditions = (ExpressionWrapper(each, BooleanField()) for each in (OFFERED, VISIBLE))
    stock: list[Any] = [Cast("price", FloatField()), *conditions, "archived", "revision"]
    rows = list(changed.values_list("index", "pk", "external_id", "name", *stock))
    aliases, categories = _linked(changed, "aliases__code"), _linked(changed, "categories")
    listings = {
        index: Listing(pk, id_, name, aliases.get(pk, ()), categories.get(pk, ()))
        for index, pk, id_, name, *_ in rows
    }
    size = max(len(catalogue), max(listings, default=-1) + 1)
    columns = list(zip(*rows, strict=True))[-len(stock) :] or [()] * len(stock)
    return (
        catalogue.patched(listings, size),
        availability.patched(revision, ints(list(listings)), columns, size),
    )


def _linked(products: QuerySet[Product], path: str) -> dict[int, tuple[Any, ...]]:
    links = defaultdict[int, list[Any]](list)
    for pk, value in products.filter(**{f"{path}__isnull": False}).values_list("pk", path):
        links[pk].append(value)
    return {pk: tuple(sorted(values)) for pk, values in links.items()}


def _patched(old: Any, changed: Ints, values: Any, size: int) -> Any:
    new = np.full(size, np.nan if old.dtype.kind == "f" else 0, old.dtype)
    new[: len(old)] = old
    new[changed] = np.array(values, old.dtype)
    return old if new.tobytes() == old.tobytes() else new
