"""Shopify's exports of products, orders and customers."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import polars as pl

from storefront.customers.models import Event
from storefront.importing import kinds
from storefront.importing.batch import Batch, as_events
from storefront.importing.paths import parse_paths
from storefront.importing.readers.catalogues import HTML, SKU, Variant, combined, split_list
from storefront.importing.readers.native import PRODUCT_NAME
from storefront.importing.sheet import Sheet
from storefront.importing.writers.records import Record

Row = dict[str, Any]
ADDRESS = kinds.Kind(lambda cell: kinds.parse_id(kinds.EMAIL.parse(cell).lower()))
CATEGORY = kinds.Kind(
    lambda cell: "|".join(parse_paths([cell])), blanks=frozenset({"uncategorized"})
)
TAG_PATHS = kinds.Kind(lambda cell: "|".join(parse_paths(split_list(cell))), dispensable=True)
ORDER_FIELDS = "email", "mail_consent", "timestamp", "status", "cancelled", "total", "refunded"
# The columns that each field of a product comes from.
SOURCES = {
    "name": {"name"},
    "description": {"description"},
    "categories": {"category", "type", "tags"},
    "price": {"price"},
    "cost": {"cost"},
    "stock": {"stock"},
    "active": {"published", "status"},
    "image_url": {"image_url"},
    "aliases": {"sku"},
    "attributes": {"vendor", "type", "tags"},
}


def products(sheet: Sheet) -> Batch:
    rows = sheet.read(
        "product_id",
        product_id=kinds.ID,
        name=PRODUCT_NAME,
        description=HTML,
        category=CATEGORY,
        type=CATEGORY,
        tags=TAG_PATHS,
        vendor=kinds.TEXT,
        published=kinds.FLAG,
        status=kinds.WORD,
        option=kinds.TEXT,
        sku=SKU,
        price=kinds.MONEY,
        cost=kinds.MONEY,
        tracker=kinds.WORD,
        stock=kinds.UNITS,
        policy=kinds.WORD,
        image_url=kinds.URL,
    )
    untitled = pl.col("name").count().over("product_id") == 0
    rows = sheet.report.without(rows, untitled, "no readable row of this handle has a title")
    by_handle = defaultdict[str, list[Row]](list)
    for row in rows.sort(pl.col("name").is_null(), maintain_order=True).iter_rows(named=True):
        by_handle[row["product_id"]].append(row)
    records = {handle: sheet.stated(_product(own), SOURCES) for handle, own in by_handle.items()}
    return Batch(sheet.report, products=records)


def _product(rows: list[Row]) -> Record:
    """The first row holds the product. Later ones are variants, or only images."""
    first = rows[0]
    variants = [row for row in rows if row["option"] or row["sku"] or row["price"] is not None]
    paths = first["category"] or first["type"] or first["tags"]
    tags = (first["tags"] or "").replace("|", ", ")
    return combined(list(map(_variant, variants or [first]))) | {
        "name": first["name"],
        "description": first["description"] or "",
        "categories": paths.split("|") if paths else [],
        "active": first["published"] is not False and first["status"] in (None, "active"),
        "image_url": next((row["image_url"] for row in rows if row["image_url"]), ""),
        "attributes": {"brand": first["vendor"], "type": first["type"], "tags": tags},
    }


def _variant(row: Row) -> Variant:
    runs_out = row["tracker"] and row["policy"] in (None, "deny", "false")
    return Variant(row["sku"], row["price"], row["stock"] if runs_out else None, row["cost"])


def orders(sheet: Sheet) -> Batch:
    sheet.inherit(ORDER_FIELDS, within="order_id")
    lines = sheet.read(
        "order_id",
        "line_name",
        order_id=kinds.REFERENCE,
        line_name=PRODUCT_NAME,
        sku=SKU,
        quantity=kinds.UNITS,
        price=kinds.MONEY,
        email=replace(ADDRESS, dispensable=True),
        mail_consent=kinds.FLAG,
        timestamp=kinds.time(sheet.options.time_zone),
        status=kinds.WORD,
        cancelled=kinds.TEXT,
        total=replace(kinds.AMOUNT, dispensable=True),
        refunded=kinds.AMOUNT,
        currency=kinds.TEXT,
    )
    refunded = (pl.col("total") > 0) & (pl.col("refunded") >= pl.col("total"))
    void = pl.col("cancelled").is_not_null() | pl.col("status").is_in(["refunded", "voided"])
    sales = sheet.report.without(
        lines, void | refunded, "the order was cancelled, voided or refunded", fault=False
    )
    sales = sheet.report.without(sales, pl.col("quantity") <= 0, "no sale", fault=False)
    latest = lines.sort("timestamp", maintain_order=True).unique("email", keep="last")
    consents = latest.select("email", "mail_consent").drop_nulls("email")
    events = sales.rename({"email": "customer_id", "sku": "product_id"})
    unsold = lines.join(sales, "order_id", "anti")
    currencies = lines["currency"].drop_nulls().mode().sort()
    return Batch(
        sheet.report,
        events=as_events(events.with_columns(event=Event.Kind.PURCHASE.value), "line_name"),
        customer_sketches={email: _contact(email, agreed) for email, agreed in consents.rows()},
        void_lines=as_events(unsold.rename({"email": "customer_id"})),
        refunds=dict(unsold.filter(void | refunded).select("order_id", "timestamp").rows()),
        currency=next((code for code in currencies if re.fullmatch("[A-Z]{3}", code)), ""),
    )


def customers(sheet: Sheet) -> Batch:
    rows = sheet.read(
        "email",
        email=ADDRESS,
        first_name=kinds.text(99),
        last_name=kinds.text(99),
        mail_consent=kinds.FLAG,
        tags=kinds.TEXT,
    )
    sources = {"name": {"first_name", "last_name"}, "demographics": {"tags"}}
    batch = Batch(sheet.report)
    for row, email, first, last, agreed, tags in rows.iter_rows():
        details = {"name": " ".join(filter(None, [first, last])), "demographics": {"tags": tags}}
        batch.customers[email] = _contact(email, agreed) | sheet.stated(details, sources)
        batch.customer_rows[email] = row
    return batch


def _contact(email: str, agreed: bool | None) -> Record:
    return {"email": email} | ({} if agreed is None else {"mail_consent": agreed})
