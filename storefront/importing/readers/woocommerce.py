"""WooCommerce's export of products, and its plugins' exports of orders."""

import html
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import polars as pl

from storefront.importing import kinds
from storefront.importing.batch import Batch, as_events
from storefront.importing.dates import moment_at
from storefront.importing.paths import parse_paths
from storefront.importing.readers.catalogues import (
    ADDRESS,
    SKU,
    currency_of,
    plain_text,
    split_list,
)
from storefront.importing.readers.native import PRODUCT_NAME
from storefront.importing.readers.order_lines import STATUS, sales_among, unit_price
from storefront.importing.records import WOOCOMMERCE, ProductRecord
from storefront.importing.sheet import Sheet

Row = dict[str, Any]
STATES = {"false": 0, "true": 1, "notify": 1, "backorder": 2}
BUILT_IN = "caption|gallery|audio|video|embed|playlist|products?|button|contact-form-7"
SHORTCODE = re.compile(rf"\[/?(?:[a-z]+_\w+|(?:{BUILT_IN})\b|[a-z-]+ \w+=)[^\[\]]*\]|\[/[a-z-]+\]")
ATTRIBUTE_COLUMN = re.compile(r"(?i).*(?:attribut|atributo)\w* ([0-9]+)\b.*")
PARTS = {"name": r"(?i)\b(name|nom|nombre)\b", "value": r"(?i)\b(value|valeur|wert|valor)"}
NO_CATEGORY = {"uncategorized", "uncategorised", "non classé", "unkategorisiert", "sin categorizar"}
NAME = kinds.Kind(lambda cell: PRODUCT_NAME.parse(html.unescape(cell)))
LIST = kinds.Kind(lambda cell: ", ".join(split_list(html.unescape(cell))))
# The columns that each field of a product, and of a variant, comes from.
SOURCES = {
    "product_id": {"product_id"},
    "name": {"name"},
    "description": {"description", "summary"},
    "categories": {"categories"},
    "active": {"published", "visibility"},
    "image_url": {"images"},
    "brand": {"brand"},
    "aliases": {"sku"},
    "attributes": {"tags"},
}
VARIANT_SOURCES = {n: {n} for n in ("sku", "price", "sale_price", "sale_starts", "sale_ends")}
VARIANT_SOURCES |= {"external_id": {"product_id"}, "stock": {"stock", "in_stock"}}
VARIANT_SOURCES |= {"counted": {"in_stock", "backorders"}}


def products(sheet: Sheet) -> Batch:
    frame = _read(sheet)
    is_variation = pl.col("type").cast(pl.String).str.contains("variation")
    is_variation = is_variation.fill_null(pl.col("parent").is_not_null())
    nameless = ~is_variation & pl.col("name").is_null()
    frame = sheet.report.without(frame, nameless, f"{sheet.title('name')} is blank")
    options = _options(sheet)
    parents = {row["product_id"]: row for row in frame.filter(~is_variation).iter_rows(named=True)}
    named = {row["sku"]: row for row in parents.values() if row["sku"]}
    named |= {f"id:{id_}": row for id_, row in parents.items()}
    variations, strays = defaultdict[str, list[Row]](list), list[Row]()
    for row in frame.filter(is_variation).iter_rows(named=True):
        row["options"] = options.get(row["row"], {})
        parent = named.get(row["parent"])
        (variations[parent["product_id"]] if parent else strays).append(row)
    batch = Batch(sheet.report, platform=WOOCOMMERCE, lists_catalogue=True)
    batch.lists_variants = sheet.columns.keys() >= {"sku", "parent"}
    batch.products = [_product(sheet, row, variations[id_]) for id_, row in parents.items()]
    for record, row in zip(batch.products, parents.values(), strict=True):
        members = [named[name] for name in split_list(row["members"]) if name in named]
        if prices := [each["price"] for each in members if each["price"] is not None]:
            record["price"] = min(prices)
    for row in strays:
        batch.update_rows[len(batch.products)] = [row["row"]]
        batch.products.append(_update_of_parent(sheet, row))
    return batch


def orders(sheet: Sheet) -> Batch:
    sheet.inherit(("status", "timestamp", "email"), within="order_id")
    number = replace(kinds.ID, blanks=frozenset({"0"}))
    lines = sheet.read(
        "order_id",
        "line_name",
        order_id=kinds.REFERENCE,
        status=STATUS,
        timestamp=kinds.time(sheet.options.time_zone),
        email=replace(ADDRESS, dispensable=True, blanks=frozenset({"deleted@site.invalid"})),
        product_id=number,
        variant_id=number,
        sku=SKU,
        line_name=NAME,
        quantity=kinds.UNITS,
        price=kinds.MONEY,
        total=kinds.AMOUNT,
        currency=kinds.TEXT,
    )
    batch = sales_among(sheet, lines.with_columns(customer_id="email", price=unit_price()))
    reason = "no sale: it was refunded"
    sales = sheet.report.without(batch.events, pl.col("quantity") <= 0, reason, fault=False)
    emptied = as_events(batch.events.join(sales, "order_id", "anti"))
    batch.events = as_events(sales, "variant_id", "sku", "line_name")
    batch.void_lines = pl.concat([batch.void_lines, emptied])
    batch.customer_sketches = {email: {"email": email} for email in sales["email"].drop_nulls()}
    batch.platform, batch.currency = WOOCOMMERCE, currency_of(lines["currency"])
    batch.before_returns = True
    return batch


def _read(sheet: Sheet) -> pl.DataFrame:
    text, state = kinds.Kind(_description), kinds.Kind(_state, pl.Int32)
    time = kinds.time(sheet.options.time_zone)
    return sheet.read(
        "product_id",
        product_id=kinds.ID,
        type=kinds.WORD,
        name=NAME,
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
        sale_starts=time,
        sale_ends=replace(time, parse=lambda cell, first: _end(time, cell, first)),
        price=kinds.MONEY,
        categories=kinds.Kind(_categories),
        tags=LIST,
        brand=LIST,
        members=kinds.TEXT,
        url=kinds.URL,
        images=replace(kinds.URL, parse=lambda cell: kinds.URL.parse(cell.split(", ")[0])),
    )


def _options(sheet: Sheet) -> dict[int, dict[str, str]]:
    """By row number, from each attribute's column of names and its column of values."""
    places, options = defaultdict[str, dict[str, int]](dict), defaultdict[int, dict[str, str]](dict)
    for at, name in sheet.unused().items():
        if found := ATTRIBUTE_COLUMN.fullmatch(name):
            places[found[1]] |= {part: at for part in PARTS if re.search(PARTS[part], name)}
    for _, own in sorted(places.items()):
        if own.keys() == PARTS.keys():
            names, values = (sheet.read_column(own[part], LIST) for part in PARTS)
            for row, name in names.items():
                options[row] |= {name: values[row]} if name and values[row] else {}
    return options


def _state(cell: str) -> int:
    word = cell.lower()
    return STATES[word] if word in STATES else int(kinds.UNITS.parse(cell, "."))


def _end(time: kinds.Kind, cell: str, first: str) -> int:
    """The first moment after a sale, whose last day or last second is given."""
    has_clock = re.search(r":|^[0-9]+[.,][0-9]+$|[0-9]{9}", cell)
    return int(time.parse(cell, first)) + (1 if has_clock else 86_400) * 10**6


def _categories(cell: str) -> str:
    paths = parse_paths(split_list(html.unescape(cell)))
    return "|".join(path for path in paths if path.casefold() not in NO_CATEGORY)


def _description(cell: str) -> str:
    r"""WooCommerce writes a line break as `\n`, and a written `\n` as `\\n`."""
    unescaped = re.sub(r"\\(\\?)n", lambda found: r"\n" if found[1] else "\n", cell)
    return plain_text(SHORTCODE.sub(" ", unescaped))


def _product(sheet: Sheet, row: Row, variations: list[Row]) -> ProductRecord:
    listed = _is_published(row) and row["visibility"] not in ("hidden", "search")
    fields = row | {
        "description": row["description"] or row["summary"] or "",
        "categories": row["categories"].split("|") if row["categories"] else [],
        "active": listed,
        "image_url": row["images"] or "",
        "brand": (row["brand"] or "")[:200],
        "aliases": [row["sku"]] if row["sku"] else [],
        "attributes": {"tags": row["tags"]},
    }
    record: ProductRecord = sheet.stated(fields, SOURCES)
    record |= {"url": row["url"]} if row["url"] else {}
    kind, priceless = row["type"] or "", row["price"] is None and row["sale_price"] is None
    if variations or "variable" in kind or "grouped" in kind or (priceless and not kind):
        record["variants"] = [_variation(sheet, each) for each in variations]
        shares = not variations or any(
            e["stock"] is None and e["in_stock"] != 0 for e in variations
        )
        if row["in_stock"] == 0 or (shares and _stock(row) is not None):
            record["stock"] = _stock(row)
        if variations and not any(each.get("active", True) for each in record["variants"]):
            record["active"] = False
        return record
    record["variants"] = [_variant(sheet, row)]
    if priceless and "price" in sheet.columns and "external" not in kind:
        record["active"] = False  # WooCommerce does not sell it
    return record


def _update_of_parent(sheet: Sheet, row: Row) -> ProductRecord:
    record: ProductRecord = {"variants": [_variation(sheet, row)]}
    if (parent := row["parent"] or "").startswith("id:"):
        record["former_ids"] = [parent.removeprefix("id:")]
    else:
        record["aliases"] = [parent]
    return record


def _variation(sheet: Sheet, row: Row) -> Any:
    sold = _is_published(row) and (row["price"] is not None or "price" not in sheet.columns)
    variant = _variant(sheet, row) | ({"options": row["options"]} if row["options"] else {})
    return variant | sheet.stated({"active": sold}, {"active": {"published"}})


def _variant(sheet: Sheet, row: Row) -> Any:
    fields = row | {"external_id": row["product_id"], "sku": row["sku"] or ""}
    fields |= {name: moment_at(row[name]) for name in ("sale_starts", "sale_ends")}
    return sheet.stated(fields | {"stock": _stock(row), "counted": _runs_out(row)}, VARIANT_SOURCES)


def _is_published(row: Row) -> bool:
    return row["published"] in (None, 1)


def _runs_out(row: Row) -> bool:
    endless = row["in_stock"] == STATES["backorder"] or row["backorders"] == 1
    return row["in_stock"] == 0 or not endless


def _stock(row: Row) -> int | None:
    return 0 if row["in_stock"] == 0 else row["stock"] if _runs_out(row) else None
