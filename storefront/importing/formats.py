"""Each format that can be loaded, declared by its columns. `readers` gives them their meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.core.exceptions import ValidationError

from storefront.importing.cells import column_key
from storefront.importing.tables import listed

Columns = dict[str, int]  # a field's place in the header


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    fields: Mapping[str, str]  # the headers that each goes by, best first and joined by commas
    required: tuple[str, ...]
    with_any: tuple[str, ...] = ()  # one of these fields tells it from other formats
    unless: str = ""  # headers that rule it out

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        return {field: _keys(headers) for field, headers in self.fields.items()}

    def columns(self, header: Sequence[str]) -> Columns:
        places = {column_key(name): at for at, name in reversed(list(enumerate(header)))}
        found = {field: [k for k in keys if k in places] for field, keys in self.keys.items()}
        return {field: places[keys[0]] for field, keys in found.items() if keys}

    def suits(self, header: Sequence[str]) -> bool:
        found = self.columns(header).keys()
        told = not self.with_any or not found.isdisjoint(self.with_any)
        ruled_out = not set(_keys(self.unless)).isdisjoint(map(column_key, header))
        return found >= set(self.required) and told and not ruled_out

    def check(self, columns: Columns) -> None:
        if missing := [field for field in self.required if field not in columns]:
            raise ValidationError(f"{self.title} need a column for {' and '.join(missing)}.")


def _keys(headers: str) -> list[str]:
    return [column_key(name) for name in headers.split(",") if name]


PRODUCT = (
    "product_id, SKU, StockCode, item_id, product code, item code, product number, item number, "
    "item no, article number, article no, part number, barcode, EAN, UPC, ASIN"
)
CUSTOMER = (
    "customer_id, user_id, customer no, customer number, customer code, client id, member id, "
    "member number, household id"
)
ORDER = (
    "order_id, InvoiceNo, invoice, invoice id, invoice number, order no, order number, "
    "transaction id, transaction no, receipt, receipt no, receipt number, receipt id, basket id, "
    "sale id, ticket no"
)
TIME = (
    "timestamp, InvoiceDate, order date, transaction date, sale date, purchase date, datetime, "
    "date, created at, event time, time"
)
QUANTITY = "quantity, qty, units, quantity ordered, qty sold"
EVENT = "event, event_type"
EMAIL = "email, email address, customer email"

PRODUCTS = Format(
    "products",
    "Products",
    {
        "product_id": f"{PRODUCT}, id",
        "name": "name, product name, title, item name",
        "description": "description",
        "categories": "categories, category",
        "price": "price, unit price",
        "cost": "cost",
        "stock": "stock",
        "active": "active",
        "image_url": "image_url",
        "aliases": "aliases",
        "also_under": "also_under",
    },
    required=("product_id", "name"),
    unless=f"{CUSTOMER}, {ORDER}, visit_id, {EMAIL}, timestamp, order date, sale date",
)
CUSTOMERS = Format(
    "customers",
    "Customers",
    {
        "customer_id": CUSTOMER,
        "name": "name, customer name, full name",
        "email": EMAIL,
        "mail_consent": "mail_consent",
        "personalised": "personalised",
    },
    required=("customer_id",),
    unless=f"{PRODUCT}, {ORDER}, {EVENT}, {QUANTITY}, rating, request_id",
)
EVENTS = Format(
    "events",
    "Events",
    {
        "customer_id": f"{CUSTOMER}, customer, user",
        "product_id": PRODUCT,
        "event": EVENT,
        "timestamp": TIME,
        "value": "value, rating, event_value",
        "quantity": QUANTITY,
        "price": "price, unit price",
        "order_id": ORDER,
        "visit_id": "visit_id, session id, user session",
        "event_id": "event_id",
    },
    required=("product_id", "event"),
)
ORDER_LINES = Format(
    "order-lines",
    "Order lines",
    {
        "product_id": f"{PRODUCT}, item, product, product name, item name, description",
        "order_id": f"{ORDER}, order, transaction",
        "customer_id": f"{CUSTOMER}, {EMAIL}, customer, user",
        "name": "product name, item name, description, item description, title, item, product",
        "quantity": QUANTITY,
        "price": "UnitPrice, price, item price, price each",
        "timestamp": TIME,
        "time": "time",
        "status": "order status, status",
        "category": "category, product category",
        "country": "country",
    },
    required=("product_id",),
    with_any=("order_id", "customer_id", "timestamp"),
    unless=f"value, rating, event_value, {EVENT}",
)
RATINGS = Format(
    "ratings",
    "Ratings",
    {
        "customer_id": f"{CUSTOMER}, customer, user",
        "product_id": f"movieId, {PRODUCT}, book id, ISBN, item, product",
        "value": "rating, stars",
        "timestamp": TIME,
    },
    required=("customer_id", "product_id", "value"),
    unless=f"{ORDER}, {QUANTITY}",
)
MOVIES = Format(
    "movielens-movies",
    "MovieLens films",
    {"product_id": "movieId", "name": "title", "categories": "genres"},
    required=("product_id", "name"),
    unless="userId",
)
MOVIE_TAGS = Format(
    "movielens-tags",
    "MovieLens tags",
    {"product_id": "movieId", "tag": "tag"},
    required=("product_id", "tag"),
)
MOVIE_LINKS = Format(
    "movielens-links",
    "MovieLens links",
    {"product_id": "movieId", "imdb_id": "imdbId", "tmdb_id": "tmdbId"},
    required=("product_id", "imdb_id"),
)
SHOPIFY_PRODUCTS = Format(
    "shopify-products",
    "Shopify products",
    {
        "product_id": "Handle, URL handle",
        "name": "Title",
        "description": "Body (HTML), Description",
        "category": "Product category",
        "type": "Type",
        "tags": "Tags",
        "vendor": "Vendor",
        "published": "Published, Published on online store",
        "status": "Status",
        "option": "Option1 Value",
        "sku": "Variant SKU, SKU",
        "price": "Variant Price, Price",
        "cost": "Cost per item",
        "tracker": "Variant Inventory Tracker, Inventory tracker",
        "stock": "Variant Inventory Qty, Inventory quantity",
        "policy": "Variant Inventory Policy, Continue selling when out of stock, Inventory policy",
        "image_url": "Image Src, Product image URL",
    },
    required=("product_id", "name"),
    unless="product_id",
)
SHOPIFY_ORDERS = Format(
    "shopify-orders",
    "Shopify orders",
    {
        "order_id": "Name",
        "line_name": "Lineitem name",
        "sku": "Lineitem sku",
        "quantity": "Lineitem quantity",
        "price": "Lineitem price",
        "email": "Email",
        "mail_consent": "Accepts Marketing",
        "timestamp": "Created at",
        "status": "Financial Status",
        "cancelled": "Cancelled at",
        "total": "Total",
        "refunded": "Refunded Amount",
        "currency": "Currency",
    },
    required=("order_id", "line_name"),
)
SHOPIFY_CUSTOMERS = Format(
    "shopify-customers",
    "Shopify customers",
    {
        "email": "Email",
        "first_name": "First Name",
        "last_name": "Last Name",
        "mail_consent": "Accepts Email Marketing, Accepts Marketing",
        "tags": "Tags",
    },
    required=("email",),
    with_any=("mail_consent",),
    unless=f"{PRODUCT}, Lineitem quantity",
)
WOOCOMMERCE = Format(
    "woocommerce-products",
    "WooCommerce products",
    {
        "product_id": "ID",
        "type": "Type",
        "name": "Name",
        "sku": "SKU",
        "parent": "Parent",
        "description": "Description",
        "summary": "Short description",
        "published": "Published",
        "visibility": "Visibility in catalog, Visibility in catalogue",
        "in_stock": "In stock?",
        "stock": "Stock",
        "backorders": "Backorders allowed?",
        "sale_price": "Sale price",
        "price": "Regular price",
        "categories": "Categories",
        "tags": "Tags",
        "images": "Images",
    },
    required=("product_id", "type", "name"),
    with_any=("price", "published", "in_stock"),
)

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
