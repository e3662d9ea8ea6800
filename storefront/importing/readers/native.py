"""The files that `ira export` writes, and plain tables of ratings."""

from contextlib import suppress
from typing import Any

import polars as pl

from storefront.customers.models import Event
from storefront.importing import extras, kinds
from storefront.importing.batch import Batch, as_events
from storefront.importing.cells import Unreadable, column_key
from storefront.importing.paths import parse_links, parse_paths
from storefront.importing.sheet import Sheet

PRODUCT_NAME = kinds.text(500)
CUSTOMER_NAME = kinds.text(200)
PATHS = kinds.Kind(lambda cell: "|".join(parse_paths(cell.split("|"))))


def products(sheet: Sheet) -> Batch:
    frame = sheet.read(
        "product_id",
        "name",
        product_id=sheet.product_ids(one_a_row=True),
        name=PRODUCT_NAME,
        description=kinds.TEXT,
        categories=PATHS,
        price=kinds.MONEY,
        cost=kinds.MONEY,
        stock=kinds.UNITS,
        active=kinds.FLAG,
        image_url=kinds.URL,
        url=kinds.TEXT,
        ira_status=kinds.Kind(kinds.one_of(extras.STATUSES, "is neither archived nor undescribed")),
        ira_ids=kinds.Kind(extras.checked(extras.parse_ids)),
        ira_variants=kinds.Kind(extras.checked(extras.parse_variants)),
        aliases=kinds.Kind(_aliases),
        also_under=kinds.Kind(_links),
        empty_categories=PATHS,
    )
    batch = Batch(sheet.report, lists_catalogue=True)
    for cell in frame["also_under"].drop_nulls().unique(maintain_order=True):
        batch.further_parents += parse_links(cell)
    for cell in filter(None, frame["empty_categories"].unique(maintain_order=True)):
        batch.empty_categories += cell.split("|")
    frame = frame.drop("also_under", "empty_categories")
    batch.products = list(
        map(_product, _records(sheet, frame, "product_id", "attributes").values())
    )
    return batch


def _product(cells: dict[str, Any]) -> Any:
    for field in cells.keys() & {"categories", "aliases"}:
        cells[field] = cells[field].split("|") if cells[field] else []
    if url := cells.pop("url", None):
        cells["attributes"]["url"] = url  # if it is no web address, as in an older store
        with suppress(Unreadable):
            cells["url"], cells["attributes"]["url"] = kinds.parse_url(url), ""
    elif url is not None:
        cells["url"] = cells["attributes"]["url"] = ""
    return cells | extras.read(cells)


def customers(sheet: Sheet) -> Batch:
    frame = sheet.read(
        "customer_id",
        customer_id=kinds.ID,
        name=CUSTOMER_NAME,
        email=kinds.EMAIL,
        mail_consent=kinds.FLAG,
        personalised=kinds.FLAG,
    )
    records = _records(sheet, frame, "customer_id", "demographics")
    rows = dict(frame.select("customer_id", "row").iter_rows())
    return Batch(sheet.report, customers=records, customer_rows=rows)


def events(sheet: Sheet) -> Batch:
    frame = sheet.read(
        "product_id",
        "event",
        customer_id=kinds.ID,
        product_id=sheet.product_ids(),
        event=kinds.EVENT,
        timestamp=kinds.time(sheet.options.time_zone),
        value=kinds.NUMBER,
        quantity=kinds.UNITS,
        price=kinds.MONEY,
        order_id=kinds.REFERENCE,
        visit_id=kinds.REFERENCE,
        event_id=kinds.REFERENCE,
    )
    event = pl.col("event")
    unrated = (event == Event.Kind.RATING.value) & pl.col("value").is_null()
    frame = sheet.report.without(frame, unrated, "a rating without a value")
    negative = (event != Event.Kind.PURCHASE.value) & (pl.col("quantity") < 0)
    frame = sheet.report.without(frame, negative, f"{sheet.title('quantity')} is negative")
    sheet.note_unused()
    return Batch(sheet.report, events=as_events(frame), by_sku=names_skus(sheet))


def ratings(sheet: Sheet) -> Batch:
    frame = sheet.read(
        "customer_id",
        "product_id",
        "value",
        customer_id=kinds.ID,
        product_id=sheet.product_ids(),
        value=kinds.NUMBER,
        timestamp=kinds.time(sheet.options.time_zone),
    )
    sheet.note_unused()
    events = as_events(frame.with_columns(event=Event.Kind.RATING.value))
    return Batch(sheet.report, events=events, by_sku=names_skus(sheet))


def names_skus(sheet: Sheet) -> bool:
    return "sku" in column_key(sheet.title("product_id"))


def _records(sheet: Sheet, frame: pl.DataFrame, key: str, others_as: str) -> dict[str, Any]:
    """A blank cell clears its field, except that a blank yes-or-no says nothing."""
    overruled = ~pl.col(key).is_last_distinct()
    frame = sheet.report.without(frame, overruled, f"a later row has the same {sheet.title(key)}")
    fields = [name for name in frame.columns if name in sheet.columns and name != key]
    frame = frame.with_columns(pl.col(pl.Categorical).cast(pl.String).fill_null(""))
    flags = {name for name in fields if frame.schema[name] == pl.Boolean}
    others = sheet.others()
    return {
        id_: {key: id_, others_as: others[row]}
        | {f: v for f, v in zip(fields, values, strict=True) if v is not None or f not in flags}
        for id_, row, *values in frame.select(key, "row", *fields).iter_rows()
    }


def _aliases(cell: str) -> str:
    return "|".join(kinds.parse_id(code.strip()) for code in cell.split("|") if code.strip())


def _links(cell: str) -> str:
    if not parse_links(cell):
        raise Unreadable("is not written as Child path >> Parent path")
    return cell
