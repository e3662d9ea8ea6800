"""Filters such as `price<=20`, `brand=Acme|Zed` and `size=M`, and the products that pass them."""

import operator
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.core.exceptions import ValidationError

from recommender.arrays import Mask
from storefront.importing.cells import attribute_name
from storefront.serving.runtime.category_names import category_pk, find_category
from storefront.serving.runtime.facets import Column, Facets, Term, facets, term
from storefront.serving.runtime.state import StoreState

MAX_FILTERS = 20
LONGEST_FILTER = 1_000
PAGE = "@product"  # as a value: whatever the page's product has
SYNTAX = re.compile(r"([^=!<>]+)(!=|<=|>=|=|<|>)([^=].*)", re.DOTALL)
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
PRICE, CATEGORY = "price", "category"


class Filter(NamedTuple):
    field: str
    operator: str
    values: tuple[str, ...]  # `=` needs one of them, and `!=` none


def parse_filters(state: StoreState, texts: Iterable[str]) -> list[Filter]:
    """Raises `ValidationError` for bad syntax, and for a field or category that the store lacks."""
    filters = [_parse(text) for text in texts if text.strip()]
    if len(filters) > MAX_FILTERS:
        raise _refusal(f"A list has at most {MAX_FILTERS} filters.")
    for each in filters:
        if each.field == CATEGORY:
            for name in set(each.values) - {PAGE}:
                category_pk(state, name, "filter")
        elif each.field != PRICE and each.field not in (known := field_names(state)):
            hint = "".join(f" Try {name!r}." for name in get_close_matches(each.field, known, 1))
            raise _refusal(f"No product has the field {each.field!r}.{hint}")
    return filters


@lru_cache(1024)
def saved_filters(lines: str) -> tuple[Filter, ...]:
    """A placement's or a rule's filters. A field that has gone since is one without values."""
    return tuple(_parse(line) for line in lines.splitlines() if line.strip())


def field_names(state: StoreState) -> list[str]:
    with facets(state) as index:
        return sorted({PRICE, CATEGORY, *index.columns} - {""})


def passing(state: StoreState, filters: Iterable[Filter], page: Sequence[int] = ()) -> Mask:
    """Which products pass all the filters. `page` holds the products that `@product` means."""
    passes, by_facet = np.ones(len(state.catalogue), bool), []
    for each in filters:
        if each.field == PRICE:
            passes &= _by_price(state, each, page)
        elif each.field == CATEGORY:
            passes &= _by_category(state, each, page)
        else:
            by_facet.append(each)
    if by_facet:
        with facets(state) as index:
            passes &= _by_facets(index, by_facet, page)[: len(passes)]
    return passes


def _parse(text: str) -> Filter:
    if len(text) > LONGEST_FILTER:
        raise _refusal(f"A filter has at most {LONGEST_FILTER:,} characters.")
    match = SYNTAX.fullmatch(text.strip())
    values = tuple(value.strip() for value in match[3].split("|")) if match else ("",)
    if not match or "" in values:
        raise _refusal(f"{text!r} is not a filter. Write one like price<=20 or brand=Acme|Zed.")
    field, ordered = attribute_name(match[1]), match[2] in ORDERS
    if ordered and (field == CATEGORY or len(values) > 1):
        raise _refusal(f"{text!r} needs = or !=.")
    words = [value for value in values if value != PAGE and isinstance(term(value), str)]
    if words and (ordered or field == PRICE):
        raise _refusal(f"{text!r} needs a number such as 19.99, not {words[0]!r}.")
    return Filter(field, match[2], values)


def _refusal(message: str) -> ValidationError:
    return ValidationError({"filter": message})


def _terms(test: Filter, of_page: Iterable[Any]) -> list[Term]:
    return [each for value in test.values for each in (of_page if value == PAGE else [term(value)])]


def _by_price(state: StoreState, test: Filter, page: Sequence[int]) -> Mask:
    prices = state.availability.price
    wanted = np.array(_terms(test, prices[list(page)].tolist()), prices.dtype)
    if test.operator in ORDERS:
        return _in_order(prices, test.operator, wanted)
    return np.isin(prices, wanted, invert=test.operator == "!=")


def _by_category(state: StoreState, test: Filter, page: Sequence[int]) -> Mask:
    catalogue = state.catalogue
    pks = [pk for name in test.values if (pk := find_category(state, name))]
    if PAGE in test.values:
        pks += catalogue.category_pks[list(catalogue.lattice.lowest(page))].tolist()
    passes = np.full(len(catalogue), test.operator == "!=")
    passes[catalogue.in_categories(pks)] = test.operator == "="
    return passes


def _by_facets(index: Facets, tests: list[Filter], page: Sequence[int]) -> Mask:
    """The tests of options must all hold for one variant that can be bought."""
    passes, rows = np.ones(index.size, bool), None
    for test in tests:
        column = index.columns.get(test.field) or Column()
        by_option = column.of_variants.any()
        codes = index.row_codes(column) if by_option else index.product_codes(column)
        of_page = [row for each in page for row in index.rows_of[each]] if by_option else page
        holds = _by_code(column, test, codes[list(of_page)].tolist()).take(codes)
        if by_option:
            rows = holds & (index.row_buyable[: len(holds)] if rows is None else rows)
        else:
            passes &= holds
    if rows is not None:
        has_variant = np.zeros(len(passes), bool)
        has_variant[index.row_product[: len(rows)][rows]] = True
        passes &= has_variant
    return passes


def _by_code(column: Column, test: Filter, of_page: list[int]) -> Mask:
    """For each of the column's codes, whether its value passes."""
    terms = _terms(test, [each for code in of_page for each in column.terms[code]])
    if test.operator in ORDERS:
        numbers = np.array([each for each in terms if isinstance(each, float)])
        return _in_order(column.numbers, test.operator, numbers)
    passes = np.full(len(column.terms), test.operator == "!=")
    passes[[code for each in terms for code in column.codes_with.get(each, ())]] = (
        test.operator == "="
    )
    return passes


def _in_order(values: Any, order: str, bounds: Any) -> Mask:
    """Compares with the most lenient of the bounds. Without one, nothing passes."""
    bounds = bounds[~np.isnan(bounds)]
    if not len(bounds):
        return np.zeros(len(values), bool)
    return np.asarray(ORDERS[order](values, bounds.max() if "<" in order else bounds.min()))
