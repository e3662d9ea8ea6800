"""Tells a file's format from its header. `readers` gives the fields their meaning."""

from collections.abc import Mapping, Sequence

from django.core.exceptions import ValidationError

from storefront.importing.cells import column_key
from storefront.importing.formats.base import Columns, Format, has_any
from storefront.importing.formats.generic import CUSTOMERS, EVENTS, ORDER_LINES, PRODUCTS, RATINGS
from storefront.importing.formats.platforms import (
    ETSY,
    GOOGLE_FEED,
    MOVIE_LINKS,
    MOVIE_TAGS,
    MOVIES,
    SHOPIFY_CUSTOMERS,
    SHOPIFY_INVENTORY,
    SHOPIFY_ORDERS,
    SHOPIFY_PRODUCTS,
    SQUARE,
    UNREAD,
)
from storefront.importing.formats.woocommerce import WOOCOMMERCE, WOOCOMMERCE_ORDERS
from storefront.importing.tables import Table, listed

__all__ = [
    "CUSTOMERS",
    "EXPORTED",
    "FORMATS",
    "PRODUCTS",
    "Columns",
    "Format",
    "fit",
    "layout",
    "recognise",
]

# Files are stored in this order: catalogues before what refers to them.
# Shopify's customers follow its orders, since they hold the later word on consent.
FORMATS = {
    each.name: each
    for each in (
        *(SHOPIFY_PRODUCTS, SHOPIFY_INVENTORY, WOOCOMMERCE, GOOGLE_FEED, MOVIES, PRODUCTS),
        *(MOVIE_TAGS, MOVIE_LINKS, SHOPIFY_ORDERS, SHOPIFY_CUSTOMERS, CUSTOMERS),
        *(WOOCOMMERCE_ORDERS, SQUARE, ETSY, EVENTS, RATINGS, ORDER_LINES),
    )
}
# A platform's export is tried before the plain table that it may also resemble.
PLAIN = PRODUCTS, CUSTOMERS, EVENTS, RATINGS, ORDER_LINES
TRIED = [SHOPIFY_INVENTORY, *(each for each in FORMATS.values() if each not in PLAIN), *PLAIN]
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
    if _unread_platform(header):
        return None
    return next((each for each in TRIED if each.suits(header)), None)


def fit(header: Sequence[str]) -> int:
    """How many of these names a format knows."""
    known = any(column_key(name) in KNOWN_KEYS for name in header) and recognise(header)
    return len(set(known.columns(header).values())) if known else 0


def layout(table: Table, name: str, mapped: Mapping[str, str]) -> tuple[Format, Columns]:
    """The format and each field's column: as the header tells, except for what is given."""
    header = table.header
    fields = {column_key(column): field for field, column in mapped.items() if column}
    renamed = [fields.get(column_key(column), column) for column in header]
    format = FORMATS[name] if name else recognise(renamed)
    if format is None:
        raise _unknown_format(table)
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


def _unread_platform(header: Sequence[str]) -> str:
    return next((name for name, signs in UNREAD.items() if has_any(header, signs)), "")


def _unknown_format(table: Table) -> ValidationError:
    header, cells = table.header, (cell for row in table.grid.top for cell in row)
    if table.seems_headerless:
        return ValidationError(
            "The file seems to have no header. Add a first row of column names, "
            "or say which row holds them with --header-row NUMBER."
        )
    if platform := _unread_platform(header):
        return ValidationError(
            f"This is an export of {platform}, whose hidden products, variants and special prices "
            "would be misread. Load the shop's Google Merchant feed instead, or keep one row for "
            "each product and map the columns with --format products --column FIELD=HEADER."
        )
    if has_any(header, "ID") and {"simple", "variable"} & set(cells):
        return ValidationError(
            "This seems to be an export of WooCommerce in another language. Export it in English, "
            "or map its columns with --format woocommerce-products --column FIELD=HEADER."
        )
    return ValidationError(
        f"These columns match no known format: {listed(header)}. Products need product_id and "
        "name, customers customer_id, and events product_id and event. "
        "Rename the columns, or map them with --format NAME --column FIELD=HEADER."
    )


KNOWN_KEYS = {key for each in FORMATS.values() for keys in each.keys.values() for key in keys}
