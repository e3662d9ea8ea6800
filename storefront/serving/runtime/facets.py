"""Attributes, brands and variants' options as columns, for filters.

The index is read when a store first filters, and then patched from the products that changed.
"""

import math
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import BooleanField, ExpressionWrapper, QuerySet

from recommender.arrays import NO_INTS, Ints, Mask, ints
from storefront.catalogue.models import BUYABLE, Product, Variant
from storefront.importing.cells import attribute_name, attribute_text, tidy
from storefront.serving.runtime.parts import part
from storefront.serving.runtime.state import StoreState

LONGEST_VALUE = 2_000  # anything longer is prose
NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
LIST_SEPARATOR = re.compile(r"\||, ")

Term = str | float


@lru_cache(4096)
def term(text: str) -> Term:
    """A value as it is compared: `M` is `m`, and `10.0` is `10`."""
    text = tidy(text).casefold()
    return float(text) if NUMBER.fullmatch(text) else text


class Column:
    """One field. Each distinct value has a code, and 0 stands for none."""

    def __init__(self) -> None:
        self.of_products: Ints = NO_INTS
        self.of_variants: Ints = NO_INTS
        self.codes: dict[str, int] = {"": 0}
        self.terms: list[tuple[Term, ...]] = [()]  # by code: the value, or a list's members
        self.numbers = np.full(1, math.nan)  # by code
        self.codes_with = defaultdict[Term, list[int]](list)

    def code(self, value: object) -> int:
        text = attribute_text(value)
        if len(text) > LONGEST_VALUE:
            return 0
        if text not in self.codes:
            code = self.codes[text] = len(self.terms)
            whole = term(text)
            self.terms.append(tuple({whole, *map(term, LIST_SEPARATOR.split(text))} - {""}))
            self.numbers = _grown(self.numbers, code + 1)
            self.numbers[code] = whole if isinstance(whole, float) else math.nan
            for each in self.terms[code]:
                self.codes_with[each].append(code)
        return self.codes[text]


class Facets:
    """A store's columns. Each product has a row for each variant, or one row if it has none."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.revisions: Ints = np.empty(0, np.int64)  # of the products, as they were read
        self.columns = defaultdict[str, Column](Column, brand=Column())
        self.rows_of = defaultdict[int, list[int]](list)
        self.size = self.row_count = 0
        self.row_product: Ints = NO_INTS
        self.row_buyable: Mask = np.empty(0, bool)

    def product_codes(self, column: Column) -> Ints:
        column.of_products = _grown(column.of_products, self.size)
        return ints(column.of_products[: self.size])

    def row_codes(self, column: Column) -> Ints:
        """A variant's own option, or else its product's attribute of that name."""
        column.of_variants = _grown(column.of_variants, self.row_count)
        own = column.of_variants[: self.row_count]
        inherited = self.product_codes(column).take(self.row_product[: len(own)])
        return ints(np.where(own, own, inherited))

    def update(self, state: StoreState) -> None:
        """Reads the products that changed, in two statements."""
        revisions, known = state.availability.revisions, len(self.revisions)
        if revisions is self.revisions:
            return
        self.size = max(self.size, len(revisions))
        held = np.pad(self.revisions, (0, self.size - known), constant_values=-1)
        if len(changed := revisions[revisions != held[: len(revisions)]]):
            products = Product.objects.filter(store=state.store, index__lt=self.size)
            self._read(products.filter(revision__gte=changed.min()))
        self.revisions = revisions

    def _read(self, products: QuerySet[Product]) -> None:
        stated = list(products.values_list("index", "brand", "attributes"))
        variants = defaultdict[int, list[tuple[Any, bool]]](list)
        rows = Variant.objects.filter(product__in=products).values_list(
            "product__index", "options", ExpressionWrapper(BUYABLE, BooleanField())
        )
        for product, options, buyable in rows:
            variants[product].append((options, buyable))
        self._clear([product for product, *_ in stated])
        for product, brand, attributes in stated:
            for column, code in [*self._coded(attributes), *self._coded({"brand": brand})]:
                column.of_products = _grown(column.of_products, product + 1)
                column.of_products[product] = code
            self._set_variants(product, variants[product] or [({}, True)])

    def _clear(self, products: list[int]) -> None:
        indices = np.array(products, np.int64)
        rows = np.array([row for product in products for row in self.rows_of[product]], np.int64)
        self.row_buyable[rows] = False
        for column in self.columns.values():
            column.of_products[indices[indices < len(column.of_products)]] = 0
            column.of_variants[rows[rows < len(column.of_variants)]] = 0

    def _set_variants(self, product: int, variants: list[tuple[Any, bool]]) -> None:
        rows = self.rows_of[product]
        while len(rows) < len(variants):
            rows.append(self.row_count)
            self.row_count += 1
        self.row_product = _grown(self.row_product, self.row_count)
        self.row_buyable = _grown(self.row_buyable, self.row_count)
        for row, (options, buyable) in zip(rows, variants, strict=False):
            self.row_product[row], self.row_buyable[row] = product, buyable
            for column, code in self._coded(options):
                column.of_variants = _grown(column.of_variants, row + 1)
                column.of_variants[row] = code

    def _coded(self, values: object) -> Iterator[tuple[Column, int]]:
        for name, value in values.items() if isinstance(values, Mapping) else ():
            column = self.columns[attribute_name(name)]
            if code := column.code(value):
                yield column, code


@part()
def _facets(state: StoreState) -> Facets:
    return Facets()


@contextmanager
def facets(state: StoreState) -> Iterator[Facets]:
    """The index, at least as new as the state. It is patched in place, so its users take turns."""
    index = _facets(state)
    with index.lock:
        index.update(state.runtime.state or state)  # the latest, so that it never steps back
        yield index


def _grown(array: Any, size: int) -> Any:
    """The array, or a copy with room to spare, so that appending stays cheap."""
    return array if len(array) >= size else np.pad(array, (0, size + size // 4 - len(array)))
