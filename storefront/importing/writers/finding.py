"""Finds stored products by any of their names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from storefront.catalogue.models import Alias, Product, Store
from storefront.importing.cells import match_key
from storefront.importing.records import FROM_ORDER, PROVISIONAL, WOOCOMMERCE, LineRecord
from storefront.importing.writers.base import in_chunks

SKU, PLATFORM, VARIANT, FORMER = map(str, Alias.Kind)
VARIANT_MARK = " - "
FIELDS = "pk", "external_id", "name", "source", "described", "archived"


class Found(NamedTuple):
    pk: int
    id: str
    name: str
    source: str
    described: bool
    archived: bool

    @property
    def provisional(self) -> bool:
        return self.source in PROVISIONAL or not self.described


class Finder:
    """Reads the products that have one of `codes`, or all. Titles are read when they are needed.

    A search gives every product that fits best: several if the name is ambiguous.
    """

    def __init__(
        self, store: Store, codes: Iterable[str] | None = None, provisional: bool = True
    ) -> None:
        self.products, self.provisional = Product.objects.filter(store=store), provisional
        self.ids: dict[str, Found] = {}
        self.aliases = defaultdict[tuple[str, str], set[Found]](set)
        aliases = Alias.objects.filter(store=store)
        chunks = [None] if codes is None else in_chunks(sorted(set(codes) - {""}))
        for chunk in chunks:
            products = self.products.filter(external_id__in=chunk) if chunk else self.products
            self.ids |= {found.id: found for found in self._wanted(products.values_list(*FIELDS))}
            named = aliases.filter(code__in=chunk) if chunk else aliases
            for kind, code, *row in named.values_list(
                "kind", "code", *(f"product__{name}" for name in FIELDS)
            ):
                self.aliases[kind, code].update(self._wanted([row]))

    def by_alias(self, code: str, *kinds: str) -> set[Found]:
        """By the first of these kinds of name that any product has."""
        return _best(next(filter(None, (self.aliases.get((k, code)) for k in kinds)), set()))

    def by_code(self, code: str) -> set[Found]:
        """By a code of any kind: the id first."""
        found = self.ids.get(code)
        return {found} if found else self.by_alias(code, SKU, PLATFORM, VARIANT, FORMER)

    def by_sku(self, sku: str) -> set[Found]:
        """Many catalogues use SKUs as ids, but WooCommerce's ids are its own numbers."""
        found = self.ids.get(sku)
        as_id = {found} if found and found.source != WOOCOMMERCE else set()
        if found and as_id and not found.source:
            return as_id
        return self.by_alias(sku, SKU) or as_id

    def by_line(self, line: LineRecord) -> set[Found]:
        """By its ids, else its SKU, its whole name, or the longest part before a ` - `."""
        named = self.by_alias(line.platform_id, PLATFORM)
        if not named and line.product_id in self.ids:
            named = {self.ids[line.product_id]}
        named = named or self.by_alias(line.product_id, FORMER, VARIANT)
        if named := named or self.by_alias(line.variant_id, VARIANT):
            return named
        by_sku = {
            found
            for found in self.by_sku(line.sku)
            if found.source != FROM_ORDER or share_a_word(found.name, line.name)
        }
        if len(by_sku) == 1:
            return by_sku
        whole, *shorter = (self._titles.get(title, set()) for title in _titles(line.name))
        catalogued = ({found for found in each if not found.provisional} for each in shorter)
        return _best(_narrowed(by_sku, whole, *catalogued))

    def by_title(self, title: str) -> set[Found]:
        return self._titles.get(match_key(title), set())

    def add(self, found: Found, sku: str) -> None:
        """Takes in a product that was created since."""
        self.ids[found.id] = found
        self._titles.setdefault(match_key(found.name), set()).add(found)
        if sku:
            self.aliases[SKU, sku].add(found)

    @cached_property
    def _titles(self) -> dict[str, set[Found]]:
        titles = defaultdict[str, set[Found]](set)
        for found in self._wanted(self.products.values_list(*FIELDS)):
            titles[match_key(found.name)].add(found)
        return dict(titles)

    def _wanted(self, rows: Iterable[Iterable[object]]) -> Iterator[Found]:
        return (f for f in map(Found._make, rows) if self.provisional or not f.provisional)


def only(found: set[Found]) -> Found | None:
    return next(iter(found)) if len(found) == 1 else None


def share_a_word(first: str, second: str) -> bool:
    words = (set(re.findall(r"\w{2,}", name.casefold())) for name in (first, second))
    return bool(set.intersection(*words))


def _best(found: set[Found]) -> set[Found]:
    """A catalogue's products come before stand-ins, and present ones before the archived."""
    if len(found) < 2:
        return found
    best = min((each.provisional, each.archived) for each in found)
    return {each for each in found if (each.provisional, each.archived) == best}


def _narrowed(*clues: set[Found]) -> set[Found]:
    """The first clue that matches decides, and later ones choose among its products."""
    found = set[Found]()
    for clue in filter(None, clues):
        found = (found & clue or found) if found else clue
    return found


def _titles(name: str) -> list[str]:
    parts = match_key(name).split(VARIANT_MARK)
    return [VARIANT_MARK.join(parts[:end]) for end in range(len(parts), 0, -1)]
