"""Shopify's exports of products, inventory, orders and customers."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import polars as pl
from django.core.exceptions import ValidationError

from storefront.customers.models import Event
from storefront.importing import kinds
from storefront.importing.batch import Batch, as_events
from storefront.importing.formats.platforms import OPTIONS
from storefront.importing.paths import parse_paths
from storefront.importing.readers.catalogues import ADDRESS, HTML, SKU, currency_of, split_list
from storefront.importing.readers.native import PRODUCT_NAME
from storefront.importing.records import SHOPIFY, CustomerRecord, ProductRecord, VariantRecord
from storefront.importing.sheet import Sheet

Row = dict[str, Any]
CATEGORY = kinds.Kind(
    lambda cell: "|".join(parse_paths([cell])), blanks=frozenset({"uncategorized"})
)
TAG_PATHS = kinds.Kind(lambda cell: "|".join(parse_paths(split_list(cell))), dispensable=True)
COUNT = replace(kinds.UNITS, blanks=kinds.UNITS.blanks | {"not stocked"})
OPTION_KINDS = dict.fromkeys(OPTIONS, kinds.TEXT)
ORDER_FIELDS = "email", "mail_consent", "timestamp", "status", "cancelled", "total", "refunded"
VOID = ["refunded", "voided", "expired"]
# The columns that each field of a product, and of a variant, comes from.
SOURCES = {
    "product_id": {"product_id"},
    "name": {"name"},
    "description": {"description"},
    "categories": {"category", "type"},
    "default_categories": {"tags"},
    "active": {"published", "status"},
    "image_url": {"image_url"},
    "brand": {"vendor"},
    "variants": {"option1", "sku", "price", "cost", "stock"},
}
VARIANT_SOURCES = {name: {name} for name in ("sku", "price", "cost", "stock")}
VARIANT_SOURCES |= {"options": {"option1"}, "counted": {"tracker", "policy"}}


def products(sheet: Sheet) -> Batch:
    rows = sheet.read(
        "product_id",
        product_id=kinds.ID,
        name=PRODUCT_NAME,
        description=HTML,
        category=CATEGORY,
        type=CATEGORY,
        tags=TAG_PATHS,
        vendor=replace(kinds.text(200), dispensable=True),
        published=kinds.FLAG,
        status=kinds.WORD,
        sku=SKU,
        price=kinds.MONEY,
        cost=kinds.MONEY,
        tracker=kinds.WORD,
        stock=kinds.UNITS,
        policy=kinds.WORD,
        image_url=kinds.URL,
        **OPTION_KINDS,
    )
    untitled = pl.col("name").count().over("product_id") == 0
    rows = sheet.report.without(rows, untitled, "no readable row of this handle has a title")
    by_handle = _by_handle(rows.sort(pl.col("name").is_null(), maintain_order=True))
    if "stock" not in sheet.columns and rows["tracker"].count():
        sheet.report.warnings.append(
            "Stock is tracked, but the file has no column of quantities, as with several "
            "locations. Load Shopify's inventory export too, or sold-out products will be offered."
        )
    batch = Batch(sheet.report, [_product(sheet, own) for own in by_handle.values()])
    batch.platform, batch.lists_catalogue = SHOPIFY, True
    batch.lists_variants = "sku" in sheet.columns
    return batch


def inventory(sheet: Sheet) -> Batch:
    """A variant's stock is the sum of its rows, or of its columns, one for each location."""
    rows = sheet.read("product_id", product_id=kinds.ID, sku=SKU, stock=COUNT, **OPTION_KINDS)
    after = sheet.columns.get("last_detail", len(sheet.header))
    places = [] if sheet.columns.keys() & {"stock", "location"} else sheet.unused()
    counts = [sheet.read_column(at, COUNT) for at in places if at > after]
    if not counts and "stock" not in sheet.columns:
        raise ValidationError("This export of Shopify's inventory lacks the column 'Available'.")
    rows = rows.filter(~pl.col("row").is_in(sheet.report.faulty_rows.implode()))
    batch = Batch(sheet.report, platform=SHOPIFY)
    for handle, own in _by_handle(rows).items():
        variants = dict[object, VariantRecord]()
        for row in own:
            names = {"options": _options(row, own[0]), "sku": row["sku"]}
            named: Any = {name: value for name, value in names.items() if value} | {"stock": 0}
            variant = variants.setdefault((*names["options"].values(), row["sku"]), named)
            here = [row["stock"], *(column[row["row"]] for column in counts), variant["stock"]]
            variant["stock"] = min(sum(filter(None, here)), kinds.MAX_UNITS)
        batch.update_rows[len(batch.products)] = [row["row"] for row in own]
        batch.products.append({"former_ids": [handle], "variants": list(variants.values())})
    return batch


def _by_handle(rows: pl.DataFrame) -> dict[str, list[Row]]:
    by_handle = defaultdict[str, list[Row]](list)
    for row in rows.iter_rows(named=True):
        by_handle[row["product_id"]].append(row)
    return by_handle


def _product(sheet: Sheet, rows: list[Row]) -> ProductRecord:
    """The first row holds the product. Later ones are variants, or only images."""
    first = rows[0]
    variants = [row for row in rows if row["option1"] or row["sku"] or row["price"] is not None]
    paths = first["category"] or first["type"] or first["tags"]
    traits = {"type": first["type"], "tags": (first["tags"] or "").replace("|", ", ")}
    record = first | {
        "description": first["description"] or "",
        **dict.fromkeys(("categories", "default_categories"), paths.split("|") if paths else []),
        "active": first["published"] is not False and first["status"] in (None, "active"),
        "image_url": next((row["image_url"] for row in rows if row["image_url"]), ""),
        "brand": first["vendor"] or "",
        "variants": [_variant(sheet, row, first) for row in variants or [first]],
    }
    stated: ProductRecord = sheet.stated(record, SOURCES)
    stated["attributes"] = sheet.stated(traits, {name: {name} for name in traits})
    return stated


def _variant(sheet: Sheet, row: Row, first: Row) -> Any:
    tracked = bool(row["tracker"]) or "tracker" not in sheet.columns
    counted = tracked and row["policy"] in (None, "deny", "false")
    variant = row | {"sku": row["sku"] or "", "options": _options(row, first), "counted": counted}
    return sheet.stated(variant, VARIANT_SOURCES)


def _options(row: Row, first: Row) -> dict[str, str]:
    """Only a product's first row names its options."""
    values = ((first[f"option{n}_name"] or f"Option {n}", row[f"option{n}"]) for n in "123")
    return {name: value for name, value in values if value not in (None, "Default Title")}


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
    void = pl.col("cancelled").is_not_null() | pl.col("status").is_in(VOID)
    sales = sheet.report.without(
        lines, void | refunded, "the order was cancelled, voided or refunded", fault=False
    )
    sales = sheet.report.without(sales, pl.col("quantity") <= 0, "no sale", fault=False)
    latest = lines.sort("timestamp", maintain_order=True).unique("email", keep="last")
    consents = latest.select("email", "mail_consent").drop_nulls("email")
    events = sales.rename({"email": "customer_id"}).with_columns(event=Event.Kind.PURCHASE.value)
    unsold = lines.join(sales, "order_id", "anti")
    return Batch(
        sheet.report,
        events=as_events(events, "sku", "line_name"),
        customer_sketches={email: _contact(email, agreed) for email, agreed in consents.rows()},
        void_lines=as_events(unsold.rename({"email": "customer_id"})),
        refunds=dict(unsold.filter(void | refunded).select("order_id", "timestamp").rows()),
        final_refunds=True,
        before_returns=True,
        platform=SHOPIFY,
        currency=currency_of(lines["currency"]),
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


def _contact(email: str, agreed: bool | None) -> CustomerRecord:
    record: CustomerRecord = {"customer_id": email, "email": email}
    return record if agreed is None else record | {"mail_consent": agreed}
