"""A Google Merchant feed. Items that share an `item_group_id` are the variants of one product."""

from collections import defaultdict
from dataclasses import replace
from itertools import takewhile
from typing import Any

import polars as pl

from storefront.importing import kinds
from storefront.importing.batch import Batch
from storefront.importing.cells import Unreadable
from storefront.importing.dates import DAY_FIRST, moment_at
from storefront.importing.paths import parse_paths
from storefront.importing.readers.catalogues import HTML, currency_of
from storefront.importing.readers.native import PRODUCT_NAME
from storefront.importing.records import FEED, ProductRecord
from storefront.importing.sheet import Sheet

Row = dict[str, Any]
OPTIONS = "color", "size", "material", "pattern"
TAKES_ORDERS = dict.fromkeys("instock preorder backorder availablefororder".split(), True)
TAKES_ORDERS |= dict.fromkeys(["limitedavailability", "buildtoorder"], True)
TAKES_ORDERS |= dict.fromkeys(["outofstock", "discontinued"], False)
AVAILABILITY = kinds.Kind(kinds.one_of(TAKES_ORDERS, "is not one that Google knows"), pl.Boolean)
PATH = kinds.Kind(lambda cell: "".join(parse_paths([] if cell.isdigit() else [cell])))
# The columns that each field of a product, and of a variant, comes from.
SOURCES = {name: {name} for name in ("product_id", "name", "description", "url", "image_url")}
SOURCES |= {"brand": {"brand"}, "categories": {"type", "category"}}
VARIANT_SOURCES = {name: {"product_id"} for name in ("external_id", "sku", "options")}
VARIANT_SOURCES |= {name: {"price"} for name in ("price", "sale_price", "sale_starts", "sale_ends")}
VARIANT_SOURCES |= {"stock": {"availability"}, "cost": {"cost"}}


def products(sheet: Sheet) -> Batch:
    time = kinds.time(sheet.options.time_zone)
    rows = sheet.read(
        "product_id",
        "name",
        product_id=sheet.product_ids(one_a_row=True),
        name=PRODUCT_NAME,
        description=HTML,
        group=kinds.ID,
        url=kinds.URL,
        image_url=kinds.URL,
        availability=AVAILABILITY,
        price=kinds.MONEY,
        sale_price=kinds.MONEY,
        sale_days=kinds.Kind(lambda cell: _sale_days(time, cell)),
        cost=kinds.MONEY,
        type=PATH,
        category=PATH,
        brand=replace(kinds.text(200), dispensable=True),
        **dict.fromkeys(OPTIONS, kinds.TEXT),
    )
    again = ~pl.col("product_id").is_first_distinct()
    rows = sheet.report.without(rows, again, "an earlier item has the same id")
    groups = defaultdict[str, list[Row]](list)
    for row in rows.iter_rows(named=True):
        groups[row["group"] or row["product_id"]].append(row)
    batch = Batch(sheet.report, [_product(sheet, id_, items) for id_, items in groups.items()])
    batch.platform, batch.lists_catalogue, batch.lists_variants = FEED, True, True
    if "price" in sheet.columns:
        batch.currency = currency_of(sheet.cells[str(sheet.columns["price"])])
    return batch


def _sale_days(time: kinds.Kind, cell: str) -> str:
    """`START/END` as two counts of microseconds. An end without a time is that day's end."""
    start, slash, end = (part.strip() for part in cell.partition("/"))
    if not slash:
        raise Unreadable("is not written as START/END")
    whole_day = 0 if ":" in end else 86_400 * 10**6
    return f"{time.parse(start, DAY_FIRST)}/{time.parse(end, DAY_FIRST) + whole_day}"


def _product(sheet: Sheet, id_: str, items: list[Row]) -> ProductRecord:
    first = items[0]
    fields = {name: first[name] or "" for name in ("description", "url", "image_url", "brand")}
    path = first["type"] or first["category"]
    fields |= {"product_id": id_, "name": _title(items), "categories": [path] if path else []}
    record: ProductRecord = sheet.stated(fields, SOURCES)
    record["variants"] = [_variant(sheet, item) for item in items]
    return record


def _title(items: list[Row]) -> str:
    """The words with which the titles of all its variants start."""
    words = zip(*(item["name"].split() for item in items), strict=False)
    shared = (same[0] for same in takewhile(lambda same: len(set(same)) == 1, words))
    return " ".join(shared).rstrip(" -–,/(:") or items[0]["name"]


def _variant(sheet: Sheet, item: Row) -> Any:
    days = [int(time) for time in item["sale_days"].split("/")] if item["sale_days"] else [None] * 2
    fields = item | {
        "external_id": item["product_id"],
        "sku": item["product_id"] if item["group"] else "",
        "options": {name.title(): item[name] for name in OPTIONS if item[name]},
        "sale_starts": moment_at(days[0]),
        "sale_ends": moment_at(days[1]),
        "stock": 0 if item["availability"] is False else None,
    }
    return sheet.stated(fields, VARIANT_SOURCES)
