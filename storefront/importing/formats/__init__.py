"""Tells a file's format from its header. `readers` gives the fields their meaning."""

from collections.abc import Mapping, Sequence

from django.core.exceptions import ValidationError

from storefront.importing.cells import column_key
from storefront.importing.formats.base import Columns, Format
from storefront.importing.formats.generic import CUSTOMERS, EVENTS, ORDER_LINES, PRODUCTS, RATINGS
from storefront.importing.formats.platforms import (
    MOVIE_LINKS,
    MOVIE_TAGS,
    MOVIES,
    SHOPIFY_CUSTOMERS,
    SHOPIFY_ORDERS,
    SHOPIFY_PRODUCTS,
    WOOCOMMERCE,
)
from storefront.importing.tables import listed

__all__ = [
    "CUSTOMERS",
    "EXPORTED",
    "FORMATS",
    "PRODUCTS",
    "SHOPIFY_ORDERS",
    "Columns",
    "Format",
    "fit",
    "layout",
    "recognise",
]

# Formats are tried, and files are stored, in this order: catalogues before what refers to them.
# Shopify's customers follow its orders, since they hold the later word on consent.
FORMATS = {
    each.name: each
    for each in (
        *(SHOPIFY_PRODUCTS, WOOCOMMERCE, MOVIES, PRODUCTS, MOVIE_TAGS, MOVIE_LINKS),
        *(SHOPIFY_ORDERS, SHOPIFY_CUSTOMERS, CUSTOMERS, EVENTS, RATINGS, ORDER_LINES),
    )
}
EXPORTED = {
    "products": list(PRODUCTS.fields)[:9],
    "customers": list(CUSTOMERS.fields)[:4],
    "events": list(EVENTS.fields),
}


def recognise(header: Sequence[str]) -> Format | None:
    """An export is known by its first columns, whatever its attributes are called."""
    for name, start in EXPORTED.items():
        if list(map(column_key, header[: len(start)])) == list(map(column_key, start)):
            return FORMATS[name]
    return next((each for each in FORMATS.values() if each.suits(header)), None)


def fit(header: Sequence[str]) -> int:
    """How many of these names a format knows."""
    known = any(column_key(name) in KNOWN_KEYS for name in header) and recognise(header)
    return len(set(known.columns(header).values())) if known else 0


def layout(header: Sequence[str], name: str, mapped: Mapping[str, str]) -> tuple[Format, Columns]:
    """The format and each field's column: as the header tells, except for what is given."""
    fields = {column_key(column): field for field, column in mapped.items() if column}
    renamed = [fields.get(column_key(column), column) for column in header]
    format = FORMATS[name] if name else recognise(renamed)
    if format is None:
        raise _unknown_format(header)
    columns, keys = format.columns(header), list(map(column_key, header))
    for field, column in mapped.items():
        if field not in format.fields:
            raise ValidationError(f"{format.title} have the fields {', '.join(format.fields)}.")
        if column and column_key(column) not in keys:
            raise ValidationError(f"There is no column {column!r} among {listed(header)}.")
        columns.pop(field, None)
        if column:
            exact = column in header
            columns[field] = header.index(column) if exact else keys.index(column_key(column))
    format.check(columns)
    return format, columns


def _unknown_format(header: Sequence[str]) -> ValidationError:
    return ValidationError(
        f"These columns match no known format: {listed(header)}. Products need product_id and "
        "name, customers customer_id, and events product_id and event. "
        "Rename the columns, or map them with --format NAME --column FIELD=HEADER."
    )


KNOWN_KEYS = {key for each in FORMATS.values() for keys in each.keys.values() for key in keys}
