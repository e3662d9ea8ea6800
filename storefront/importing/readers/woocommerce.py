"""WooCommerce's export of products."""

import html
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import polars as pl

from storefront.importing import kinds
from storefront.importing.batch import Batch
from storefront.importing.paths import parse_paths
from storefront.importing.readers.catalogues import SKU, Variant, combined, plain_text, split_list
from storefront.importing.readers.native import PRODUCT_NAME
from storefront.importing.sheet import Sheet
from storefront.importing.writers.records import Record

Row = dict[str, Any]
STATES = {"false": 0, "true": 1, "notify": 1, "backorder": 2}
SHORTCODE = re.compile(r"\[/?[a-z]+_\w+[^\[\]]*\]")  # page builders' markup, such as [vc_row]
# The columns that each field of a product comes from.
SOURCES = {
    "name": {"name"},
    "description": {"description", "summary"},
    "categories": {"categories"},
    "price": {"price", "sale_price"},
    "stock": {"stock", "in_stock"},
    "active": {"published", "visibility"},
    "image_url": {"images"},
    "aliases": {"sku"},
    "attributes": {"tags"},
}


def products(sheet: Sheet) -> Batch:
    rows = _read(sheet)
    is_variation = pl.col("type").cast(pl.String).str.contains("variation").fill_null(False)
    nameless = ~is_variation & pl.col("name").is_null()
    rows = sheet.report.without(rows, nameless, f"{sheet.title('name')} is blank")
    parents = {row["product_id"]: row for row in rows.filter(~is_variation).iter_rows(named=True)}
    named = {row["sku"]: id_ for id_, row in parents.items() if row["sku"]}
    named |= {f"id:{id_}": id_ for id_ in parents}
    orphan = is_variation & ~pl.col("parent").is_in(list(named)).fill_null(False)
    rows = sheet.report.without(rows, orphan, "the variation's parent is not in the file")
    variations = defaultdict[str, list[Row]](list)
    for row in rows.filter(is_variation).iter_rows(named=True):
        variations[named[row["parent"]]].append(row)
    records = {
        id_: sheet.stated(_product(row, variations[id_]), SOURCES) for id_, row in parents.items()
    }
    return Batch(sheet.report, products=records)


def _read(sheet: Sheet) -> pl.DataFrame:
    text, state = kinds.Kind(_description), kinds.Kind(_state, pl.Int32)
    return sheet.read(
        "product_id",
        product_id=kinds.ID,
        type=kinds.WORD,
        name=kinds.Kind(lambda cell: PRODUCT_NAME.parse(html.unescape(cell))),
        sku=SKU,
        parent=SKU,
        description=text,
        summary=text,
        published=state,
        visibility=kinds.WORD,
        in_stock=state,
        stock=replace(kinds.UNITS, blanks=kinds.UNITS.blanks | {"parent"}),
        backorders=state,
        sale_price=kinds.MONEY,
        price=kinds.MONEY,
        categories=kinds.Kind(lambda cell: "|".join(parse_paths(split_list(html.unescape(cell))))),
        tags=kinds.Kind(lambda cell: ", ".join(split_list(html.unescape(cell)))),
        images=replace(kinds.URL, parse=lambda cell: kinds.URL.parse(cell.split(", ")[0])),
    )


def _state(cell: str) -> int:
    word = cell.lower()
    return STATES[word] if word in STATES else int(kinds.UNITS.parse(cell, "."))


def _description(cell: str) -> str:
    r"""WooCommerce writes a line break as `\n`, and a written `\n` as `\\n`."""
    unescaped = re.sub(r"\\(\\?)n", lambda found: r"\n" if found[1] else "\n", cell)
    return plain_text(SHORTCODE.sub(" ", unescaped))


def _product(row: Row, variations: list[Row]) -> Record:
    variants = [_variant(each) for each in variations if _is_published(each)]
    all_disabled = bool(variations) and not variants
    return combined(variants or [_variant(row)]) | {
        "name": row["name"],
        "description": row["description"] or row["summary"] or "",
        "categories": row["categories"].split("|") if row["categories"] else [],
        "active": _is_published(row) and row["visibility"] != "hidden" and not all_disabled,
        "image_url": row["images"] or "",
        "aliases": [each["sku"] for each in (row, *variations) if each["sku"]],
        "attributes": {"tags": row["tags"]},
    }


def _is_published(row: Row) -> bool:
    return row["published"] in (None, 1)


def _variant(row: Row) -> Variant:
    price = row["price"] if row["sale_price"] is None else row["sale_price"]
    if row["in_stock"] == 0:
        return Variant(row["sku"], price, 0)
    endless = row["in_stock"] == STATES["backorder"] or row["backorders"] == 1
    return Variant(row["sku"], price, None if endless else row["stock"])
