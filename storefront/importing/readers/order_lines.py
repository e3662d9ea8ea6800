"""Order lines from any till or ERP. One file gives products, customers and orders."""

import re
from dataclasses import replace

import polars as pl

from storefront.customers.models import Event
from storefront.importing import kinds
from storefront.importing.batch import Batch, as_events
from storefront.importing.cells import NO_VALUE
from storefront.importing.readers.native import PATHS, PRODUCT_NAME
from storefront.importing.sheet import Sheet
from storefront.importing.writers.records import Record

NOBODY = NO_VALUE | {"0", "0.0", "guest", "anonymous", "unknown", "walk-in", "walk in", "cash"}
VOID = ["cancelled", "canceled", "void", "voided", "refunded", "failed", "expired"]
# A line is a charge if its name holds one of CHARGES and otherwise only CHARGE_DETAILS, so
# "Next Day Carriage" is one and "French Carriage Lantern" is not.
CHARGES = frozenset(
    """adjust adjustment adjustments carriage charge charges commission coupon delivery deposit
    discount fee fees freight gratuity handling manual misc miscellaneous p&p porto postage refund
    rounding sample samples shipping surcharge tax tip tips vat versand versandkosten""".split()
)
CHARGE_DETAILS = frozenset(
    """additional admin amazon and bad bag bank card cash cod code cost costs courier credit day
    debt dhl domestic dotcom dpd ebay economy entry eu express extra fedex first flat for free
    ground home international item local loyalty next of off on order overnight packaging packing
    payment paypal post price priority processing promo protection rate restocking return sales
    same saturday service staff standard to total tracked transaction uk ups us usps""".split()
)


def order_lines(sheet: Sheet) -> Batch:
    lines = _read(sheet)
    report, quantity = sheet.report, pl.col("quantity")
    void = pl.col("status").is_in(VOID) & ~(quantity < 0).fill_null(False)
    void_lines = as_events(lines.filter(void)).drop_nulls("order_id")
    lines = report.without(lines, void, "the order was cancelled or refunded", fault=False)
    no_sale = (pl.col("price") == 0) | (quantity == 0) | ((pl.col("price") < 0) & ~(quantity < 0))
    lines = report.without(lines, no_sale, "no sale: nothing was charged or sold", fault=False)
    if lines.is_empty() and void_lines.is_empty() and len(sheet.cells):
        report.faults |= report.skipped.keys()
    lines = _merge_cases(sheet, lines)
    sold = lines.filter(~(quantity < 0).fill_null(False))
    return Batch(
        report,
        events=as_events(lines.with_columns(event=Event.Kind.PURCHASE.value)),
        product_sketches=_products(sold),
        customer_sketches=_customers(sold),
        void_lines=void_lines,
        from_till=True,
    )


def is_charge(code: str, name: str) -> bool:
    """Postage, a fee or an adjustment. A name may also repeat its code, as in "CRUK Commission"."""
    words = set(re.findall(r"[^\W\d_]+(?:&p)?", name.casefold()))
    details = CHARGE_DETAILS | {code.casefold()}
    voucher = re.search(r"(?i)\bgift ?(voucher|certificate)s?\b(?! *[a-z])", name)
    return bool(voucher or (words & CHARGES and words <= CHARGES | details))


def _read(sheet: Sheet) -> pl.DataFrame:
    if sheet.columns.get("time") not in (None, sheet.columns.get("timestamp")):
        sheet.join("timestamp", "time")
    lines = sheet.read(
        "product_id",
        product_id=kinds.ID,
        order_id=kinds.REFERENCE,
        customer_id=kinds.Kind(_customer_id, blanks=NOBODY),
        name=replace(PRODUCT_NAME, dispensable=True),
        quantity=kinds.UNITS,
        price=kinds.AMOUNT,
        timestamp=kinds.time(sheet.options.time_zone),
        status=kinds.WORD,
        category=PATHS,
        country=kinds.TEXT,
    )
    sheet.note_unused()
    return lines


def _customer_id(cell: str) -> str:
    return kinds.parse_id(cell.lower() if "@" in cell else cell)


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


def _products(sold: pl.DataFrame) -> dict[str, Record]:
    def commonest(column: str) -> pl.Expr:
        return pl.col(column).drop_nulls().mode().cast(pl.String).min()

    facts = sold.group_by("product_id").agg(
        commonest("name"), commonest("category"), pl.col("price").median().round(3)
    )
    return {
        code: {
            "name": " ".join((name or code).split()),
            "categories": paths.split("|") if paths else [],
            "price": price,
            "active": not is_charge(code, name or code),
        }
        for code, name, paths, price in facts.iter_rows()
    }


def _customers(sold: pl.DataFrame) -> dict[str, Record]:
    latest = sold.group_by("customer_id").agg(pl.col("country").drop_nulls().last())
    return {
        id_: {"demographics": {"country": country}}
        for id_, country in latest.drop_nulls().iter_rows()
    }
