"""Order lines from any till or ERP, Square and Etsy. They also give products and customers."""

import re
from dataclasses import replace

import polars as pl
from django.core.exceptions import ValidationError

from storefront.catalogue.ids import customer_key
from storefront.customers.models import Event
from storefront.importing import kinds
from storefront.importing.batch import IS_RETURN, Batch, as_events
from storefront.importing.cells import NO_VALUE, column_key
from storefront.importing.charges import is_charge
from storefront.importing.dates import MONTH_FIRST
from storefront.importing.readers.catalogues import currency_of
from storefront.importing.readers.native import PATHS, PRODUCT_NAME, names_skus
from storefront.importing.records import FROM_TILL, CustomerRecord, ProductRecord
from storefront.importing.sheet import Sheet

NOBODY = NO_VALUE | {"0", "0.0", "guest", "anonymous", "unknown", "walk-in", "walk in", "cash"}
NOBODY |= {"undefined"}
VOID = "cancelled canceled void voided refunded expired returned trash deleted".split()
UNPAID = """pending pendingpayment onhold failed draft checkoutdraft autodraft unpaid declined
    awaitingpayment abandoned quote""".split()
SOLD = """paid completed complete processing shipped delivered fulfilled unfulfilled closed open ok
    dispatched sent sold sale success successful settled authorized authorised captured confirmed
    approved invoiced done partiallypaid partiallyrefunded partiallyshipped partiallyfulfilled
    intransit received accepted active finished posted""".split()
STATUS = kinds.Kind(lambda cell: column_key(cell.lower().removeprefix("wc-")), blanks=NO_VALUE)
# Square names time zones as Ruby on Rails does.
SQUARE_ZONES = {
    "Eastern Time (US & Canada)": "America/New_York",
    "Central Time (US & Canada)": "America/Chicago",
    "Mountain Time (US & Canada)": "America/Denver",
    "Pacific Time (US & Canada)": "America/Los_Angeles",
    "Atlantic Time (Canada)": "America/Halifax",
    "Arizona": "America/Phoenix",
    "Alaska": "America/Juneau",
    "Hawaii": "Pacific/Honolulu",
    **{city: f"Europe/{city}" for city in ("London", "Dublin", "Paris", "Madrid")},
    **{city: f"Australia/{city}" for city in "Sydney Melbourne Brisbane Adelaide Perth".split()},
    "Tokyo": "Asia/Tokyo",
}


def order_lines(sheet: Sheet) -> Batch:
    return _batch(sheet, _read(sheet, kinds.time(sheet.options.time_zone)))


def square(sheet: Sheet) -> Batch:
    """Square gives a line's total, and no id of its item but the name."""
    zones = sheet.read(zone=kinds.TEXT)["zone"].drop_nulls().cast(pl.String).mode()
    zone = SQUARE_ZONES.get(str(zones.min()), sheet.options.time_zone)
    item = kinds.Kind(lambda cell: kinds.parse_literal_id(" ".join(cell.replace("|", "/").split())))
    category = replace(PATHS, blanks=frozenset({"none"}))
    lines = _read(sheet, kinds.time(zone), product_id=item, category=category, total=kinds.AMOUNT)
    return _batch(sheet, lines.with_columns(price=unit_price()), "square")


def etsy(sheet: Sheet) -> Batch:
    """A buyer is written `Their Name (username)`, and a date with its month first."""
    buyer = kinds.Kind(lambda cell: _customer_id(re.sub(r".*\((.+)\)$", r"\1", cell)))
    time = kinds.time(sheet.options.time_zone, MONTH_FIRST)
    lines = _read(sheet, time, customer_id=buyer, currency=kinds.TEXT)
    return replace(_batch(sheet, lines, "etsy"), currency=currency_of(lines["currency"]))


def unit_price() -> pl.Expr:
    quantity = pl.col("quantity").fill_null(1)
    return pl.col("price").fill_null(
        pl.when(quantity != 0).then(pl.col("total") / quantity).round(3)
    )


def sales_among(sheet: Sheet, lines: pl.DataFrame) -> Batch:
    """A batch whose events are the lines that their status does not rule out, not yet as events."""
    report, status = sheet.report, pl.col("status")
    unknown = set(lines["status"].drop_nulls().unique()) - {*VOID, *UNPAID, *SOLD}
    if unknown and not sheet.as_mapped:
        raise ValidationError(
            f"Column {sheet.title('status')!r} holds {min(unknown)[:40]!r}, which may not be "
            "a sale. Write paid or cancelled in its place. If every such row is a sale, "
            "use --as-mapped."
        )
    void = status.is_in(VOID) & ~IS_RETURN
    void_lines = as_events(lines.filter(void)).drop_nulls("order_id")
    lines = report.without(lines, void, "the order was cancelled or refunded", fault=False)
    lines = report.without(lines, status.is_in(UNPAID), "the order is not paid", fault=False)
    refunds = void_lines.join(lines, "order_id", "anti").select("order_id", "timestamp")
    events = lines.with_columns(event=Event.Kind.PURCHASE.value)
    return Batch(report, events=events, void_lines=void_lines, refunds=dict(refunds.rows()))


def _batch(sheet: Sheet, lines: pl.DataFrame, platform: str = "") -> Batch:
    batch, report, price = sales_among(sheet, lines), sheet.report, pl.col("price")
    no_sale = (price == 0) | (pl.col("quantity") == 0) | ((price < 0) & ~IS_RETURN)
    lines = report.without(
        batch.events, no_sale, "no sale: nothing was charged or sold", fault=False
    )
    if lines.is_empty() and len(batch.events):
        report.faults |= report.skipped.keys()
    lines = _merge_cases(sheet, lines)
    sold = lines.filter(~IS_RETURN)
    batch.events, batch.platform, batch.by_sku = as_events(lines), platform, names_skus(sheet)
    batch.product_sketches, batch.customer_sketches = _products(sold), _customers(sold)
    batch.from_till = batch.before_returns = True
    return batch


def _read(sheet: Sheet, time: kinds.Kind, **others: kinds.Kind) -> pl.DataFrame:
    if sheet.columns.get("time") not in (None, sheet.columns.get("timestamp")):
        sheet.join("timestamp", "time")
    fields = {
        "product_id": sheet.product_ids(),
        "order_id": kinds.REFERENCE,
        "customer_id": kinds.Kind(_customer_id, blanks=NOBODY),
        "name": replace(PRODUCT_NAME, dispensable=True),
        "quantity": kinds.UNITS,
        "price": kinds.AMOUNT,
        "timestamp": time,
        "status": STATUS,
        "category": PATHS,
        "country": kinds.TEXT,
    }
    lines = sheet.read("product_id", **fields | others)
    if not others:  # a platform's export has many more
        sheet.note_unused()
    return lines


def _customer_id(cell: str) -> str:
    return kinds.parse_id(customer_key(cell))


def _merge_cases(sheet: Sheet, lines: pl.DataFrame) -> pl.DataFrame:
    """Codes that differ only in letter case take their commonest spelling."""
    uses = lines["product_id"].value_counts().rows()
    commonest, merged = dict[str, str](), {}
    for code, _ in sorted(uses, key=lambda use: (-use[1], use[0])):
        if (usual := commonest.setdefault(code.casefold(), code)) != code:
            merged[code] = usual
    if not merged:
        return lines
    code, usual = next(iter(merged.items()))
    sheet.report.notes.append(
        f"Codes merged with one that differs only in letter case: {len(merged):,}, "
        f"such as {code!r} with {usual!r}."
    )
    return lines.with_columns(
        pl.col("product_id").cast(pl.String).replace(merged).cast(pl.Categorical)
    )


def _products(sold: pl.DataFrame) -> dict[str, ProductRecord]:
    """Only a line with a name describes its product."""

    def commonest(column: str) -> pl.Expr:
        return pl.col(column).drop_nulls().mode().cast(pl.String).min()

    facts = sold.group_by("product_id").agg(
        commonest("name"), commonest("category"), pl.col("price").median().round(3)
    )
    sketches = dict[str, ProductRecord]()
    for code, name, paths, price in facts.iter_rows():
        sketches[code] = {"categories": paths.split("|") if paths else [], "price": price}
        sketches[code] |= {"active": not is_charge(code, name or code)}
        if name:
            sketches[code] |= {"name": " ".join(name.split()), "source": FROM_TILL}
    return sketches


def _customers(sold: pl.DataFrame) -> dict[str, CustomerRecord]:
    latest = sold.group_by("customer_id").agg(pl.col("country").drop_nulls().last())
    return {
        id_: {"demographics": {"country": country}}
        for id_, country in latest.drop_nulls().iter_rows()
    }
