"""Merges a record's variants into its product's stored ones."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from storefront.catalogue.models import Variant, summary_of
from storefront.importing.cells import match_key
from storefront.importing.records import ProductRecord, VariantRecord
from storefront.importing.writers.base import Row, is_outdated

BLANK: Row = {"external_id": "", "sku": "", "options": {}, "price": None, "sale_price": None}
BLANK |= {"sale_starts": None, "sale_ends": None, "cost": None, "stock": None}
BLANK |= {"counted": True, "active": True, "version": None}
PRICES = {"price", "sale_price", "sale_starts", "sale_ends"}


def merged_variants(stored: Sequence[Row], record: ProductRecord, now: datetime) -> list[Row]:
    """The variants as they are to be. Those that are stored keep their `id`."""
    given, version = record.get("variants"), record.get("version")
    if given is None:
        return [_following(stored[0], record, now)] if len(stored) == 1 else list(stored)
    unmatched, merged = {row["id"]: row for row in stored}, []
    by_name = defaultdict[object, list[int]](list)
    for row in stored:
        for name in _names(row):
            by_name[name].append(row["id"])
    for variant in given:
        named = (pk for name in _names(variant) for pk in by_name[name])
        pk = next((pk for pk in named if pk in unmatched and _fits(unmatched[pk], variant)), None)
        if len(stored) == len(given) == 1 and _is_plain(stored[0], variant):
            pk = stored[0]["id"]
        merged.append(_updated(unmatched.pop(pk) if pk else BLANK, variant, version))
    whole = record.get("all_variants")
    kept = [row for row in unmatched.values() if not whole or is_outdated(version, row["version"])]
    return merged + kept


def derived(variants: Sequence[Row], record: ProductRecord, now: datetime) -> Row:
    """The product's price, cost and stock, as far as the record's variants bear on them."""
    given = record.get("variants")
    if not variants:
        return {"reprice_at": None}
    summary = summary_of([Variant(**row) for row in variants], now)
    if given is None:
        return {"reprice_at": summary["reprice_at"]}
    stated = {name for variant in given for name in variant}
    for name, sources in ("price", PRICES), ("cost", {"cost"}), ("stock", {"stock", "counted"}):
        if summary.get(name) is None and not stated & sources:
            summary.pop(name, None)
    on_sale = any(row["sale_price"] is not None for row in variants)
    overruled = record.keys() & ({"cost", "stock"} if on_sale else {"price", "cost", "stock"})
    return {name: value for name, value in summary.items() if name not in overruled}


def _updated(old: Row, variant: VariantRecord, version: datetime | None) -> Row:
    version = variant.get("version") or version
    if is_outdated(version, old["version"]):
        return old
    new: Row = old | dict(variant) | {"version": version or old["version"]}
    if _values(new) == _values(old) and _unnamed(new["options"]):
        new["options"] = old["options"]
    return new if new["counted"] else new | {"stock": None}


def _following(only: Row, record: ProductRecord, now: datetime) -> Row:
    """A product's one variant takes the price, cost and stock that are given for the product."""
    given: Row = dict(record)
    row = only | {name: given[name] for name in ("cost", "stock") if name in given}
    if "price" in given and given["price"] != Variant(**only).price_at(now):
        row |= dict.fromkeys(PRICES) | {"price": given["price"]}
    return row | ({"counted": True} if row["stock"] is not None else {})


def _names(variant: Row | VariantRecord) -> list[object]:
    names = ("id", variant.get("external_id")), ("options", frozenset(_values(variant)))
    return [name for name in (*names, ("sku", variant.get("sku"))) if name[1]] or [None]


def _values(variant: Row | VariantRecord) -> list[str]:
    return [match_key(str(value)) for value in variant.get("options", {}).values()]


def _unnamed(options: dict[str, str]) -> bool:
    return all(name.startswith("Option") for name in options)


def _fits(row: Row, variant: VariantRecord) -> bool:
    """Two ids tell two variants apart, whatever else they share."""
    ids = row["external_id"], variant.get("external_id")
    return not all(ids) or ids[0] == ids[1]


def _is_plain(row: Row, variant: VariantRecord) -> bool:
    """Whether both stand for a product that is sold in one form."""
    return not variant.get("options") and not row["options"] and _fits(row, variant)
