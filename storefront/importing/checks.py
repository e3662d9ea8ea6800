"""Stops a file that would load as something that it is not."""

import re
from collections.abc import Collection

import polars as pl
from django.core.exceptions import ValidationError

from storefront.importing.cells import attribute_name, column_key
from storefront.importing.formats import generic, platforms, woocommerce
from storefront.importing.sheet import Sheet

OVERRULE = "If it is read rightly as it is, use --as-mapped."
# What a column seems to hold, by its name in lower case with underscores between the words.
LOOKS = {
    "stock": r"(.*_)?(stock(_?(level|qty|quantity|count|status|on_hand))?|in_?stock|qty|quantity"
    r"|inventory(_(level|count))?|on_?hand|availab(le|ility)|sold_out|(lager)?bestand|voorraad"
    r"|(stock|inventory|current|available)_(level|qty|quantity|count)_.*"
    r"|(qty|quantity|units|stock)_(left|remaining))",
    "a status": r"((order|product|item|payment|financial|line|post|sale|listing|publish(ing)?"
    r"|publication)_?(status|state)|status|statut|estado|is_(active|refund|return)"
    r"|(is_)?((un)?published|visible|visibility|enabled|disabled|hidden|online|live|inactive|draft"
    r"|discontinued|archived|deleted|cancell?ed|void(ed)?|refunded|returned|storn\w*))",
    "a customer": r"(?!.*(note|type|group|country|city|ip$|agent|phone|address$|sales|staff))"
    r"(.*(customer|client|buyer|shopper|kunde|reviewer|visitor|e_?mail).*"
    r"|guest_name|bill_to(_name)?"
    r"|(cust|user|member|account|card|loyalty)(_?(id|no|nr|num|number|name|code|card))?)",
    "a rating": r"(.*_)?(ratings?|score|stars?|overall|grade|bewertung)(_.*)?",
    "a kind of event": r"(event|action|activity|behaviou?r|interaction)(_?(type|name|kind))?",
    "a quantity": r"(.*_)?(qty|quantity|units|menge|anzahl|cantidad|quantité)(_.*)?",
}
# For each format, the fields that must not stay empty while such a column goes unused.
GUARDED = {
    generic.PRODUCTS.name: {"stock": "stock", "active": "a status"},
    generic.EVENTS.name: {"customer_id": "a customer", "value": "a rating", "": "a status"},
    generic.ORDER_LINES.name: {
        "customer_id": "a customer",
        "status": "a status",
        "quantity": "a quantity",
        "value": "a rating",
        "event": "a kind of event",
    },
    platforms.SHOPIFY_PRODUCTS.name: {"stock": "stock"},
    platforms.SHOPIFY_ORDERS.name: {"status": "a status", "email": "a customer"},
    platforms.GOOGLE_FEED.name: {"availability": "stock", "": "a status"},
    woocommerce.WOOCOMMERCE_ORDERS.name: {"status": "a status", "email": "a customer"},
}
OTHER_FORMATS = {"value": "--format ratings ", "event": "--format events "}
LEDGER = {"balance", "runningbalance", "debit", "iban", "saldo", "paidout", "moneyout", "payee"}
NO_SALE = r"(?i)^\s*(refund(ed)?|return(ed)?|cancell?ed|void(ed)?|credit note|chargeback)\s*$"
WOOCOMMERCE_WIDTH = 30  # a whole export has more columns, and all of these fields
WOOCOMMERCE_FIELDS = "type published visibility in_stock price sale_price sale_ends parent".split()


def check_columns(sheet: Sheet, left_out: Collection[str]) -> None:
    """`left_out` are the fields that the user has said have no column."""
    format, unused = sheet.format, sheet.unused().values()
    if format is generic.ORDER_LINES:
        _check_sales(sheet)
    if format is woocommerce.WOOCOMMERCE:
        _check_translation(sheet, left_out)
    for field, look in GUARDED.get(format.name, {}).items():
        alike = (name for name in unused if re.fullmatch(LOOKS[look], _words(name)))
        if field not in sheet.columns and field not in left_out and (name := next(alike, "")):
            other = "" if field in format.fields else OTHER_FORMATS.get(field, "")
            mend = f"Map it with {other}--column {field}={name!r}." if field else ""
            raise ValidationError(
                f"Column {name!r} looks like {look}, and would go unused. "
                f"{mend or 'Delete the rows that it rules out.'} {OVERRULE}"
            )
    if format is generic.ORDER_LINES and "status" not in left_out:
        _check_unused_cells(sheet)


def _check_unused_cells(sheet: Sheet) -> None:
    """Whatever its name, a column is a status if it calls a sold line refunded or cancelled."""
    for at, name in sheet.unused().items():
        cells = sheet.cells[str(at)].unique().cast(pl.String)
        words = cells.filter(cells.str.contains(NO_SALE)).to_list()
        rows = sheet.cells.filter(pl.col(str(at)).is_in(words))
        for field in sheet.columns.keys() & {"quantity", "price"}:  # a negative line is no sale
            rows = rows.filter(~pl.col(str(sheet.columns[field])).cast(pl.String).str.contains("-"))
        if len(rows):
            raise ValidationError(
                f"Column {name!r} looks like a status, and would go unused: row {rows['row'][0]} "
                f"is {rows[str(at)][0]!r}. Map it with --column status={name!r}. {OVERRULE}"
            )


def _check_sales(sheet: Sheet) -> None:
    ledger = [name for name in sheet.header if column_key(name) in LEDGER]
    counted = sheet.columns.keys() & {"quantity", "price"}
    if not counted and (ledger or column_key(sheet.title("product_id")) == "description"):
        cause = f"a column {ledger[0]!r}" if ledger else "only a description for a product"
        raise ValidationError(
            f"These rows do not look like sales: they have {cause}, and no quantity or price. "
            f"Map those with --column quantity=HEADER or --column price=HEADER. {OVERRULE}"
        )


def _check_translation(sheet: Sheet, left_out: Collection[str]) -> None:
    missing = [f for f in WOOCOMMERCE_FIELDS if f not in sheet.columns and f not in left_out]
    english = column_key(sheet.title("price")) == "regularprice"
    if missing and not english and (len(sheet.header) > WOOCOMMERCE_WIDTH or "price" in missing):
        if "price" in missing and column_key(sheet.title("published")) == "published":
            return  # English, with few columns
        raise ValidationError(
            f"This is an export of WooCommerce in another language, and no column is known for "
            f"{missing[0]}. Map it with --column {missing[0]}=HEADER. {OVERRULE}"
        )


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", " ", name)
    return attribute_name(spaced)
