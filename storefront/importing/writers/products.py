"""Stores products with their variants, categories and aliases, a short transaction at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from storefront.catalogue.models import Alias, Product, Variant
from storefront.catalogue.models.products import reserve_products
from storefront.importing.formats.generic import PRODUCT_COLUMNS
from storefront.importing.records import FROM_EVENT, FROM_ORDER, PROVISIONAL, ProductRecord
from storefront.importing.writers import variants
from storefront.importing.writers.base import (
    RECORDS_AT_ONCE,
    Row,
    Writer,
    in_chunks,
    is_outdated,
    merged_traits,
    rows_of,
)
from storefront.importing.writers.categories import write_categories
from storefront.importing.writers.finding import FORMER, PLATFORM, SKU, VARIANT, Found
from storefront.importing.writers.identity import codes_of, find_products, skus_of
from storefront.importing.writers.merging import make_room, merge_stand_ins

BLANK: Row = {"external_id": "", "name": "", "description": "", "price": None, "cost": None}
BLANK |= {"stock": None, "active": True, "described": True, "archived": False, "image_url": ""}
BLANK |= {"url": "", "brand": "", "attributes": {}, "reprice_at": None}
BOOKKEEPING: Row = {"source": "", "version": None}  # a change of these alone is no update
Listing = Product.categories.through
PARTS: dict[Any, list[str]] = {
    Variant: list(variants.BLANK),
    Alias: ["store_id", "code", "kind"],
    Listing: ["category_id"],
}


@dataclass
class Draft:
    """A product's row and the rows of its parts. Those that are stored have an `id`."""

    row: Row
    parts: dict[Any, list[Row]] = field(default_factory=lambda: {model: [] for model in PARTS})


def write_products(writer: Writer, records: Sequence[ProductRecord]) -> list[int | None]:
    """Returns each one's primary key: None for an update of a product that the store lacks."""
    paths = (path for record in records for path in _paths(record))
    categories = write_categories(writer, paths)
    pks, renamed = list[int | None](), set[str]()
    while len(pks) < len(records):
        with transaction.atomic():
            writer.store.lock()
            chunk = records[len(pks) : len(pks) + RECORDS_AT_ONCE]
            make_room(writer, chunk)
            pks += _write(writer, dict(_distinct(writer, chunk)), chunk, categories, renamed)
    if renamed:
        merge_stand_ins(writer, renamed)
    return pks


def _distinct(writer: Writer, chunk: Sequence[ProductRecord]) -> Iterator[tuple[int, Found | None]]:
    """The stored product of each record, up to the first that repeats a product."""
    seen = set[object]()
    for at, found in enumerate(find_products(writer, chunk)):
        id_, platform_id = chunk[at].get("product_id"), chunk[at].get("platform_id")
        names = {found and found.pk, id_, platform_id and (PLATFORM, platform_id)} - {None, ""}
        if seen & names or (not names and seen):
            return
        seen |= names
        yield at, found


def _write(
    writer: Writer,
    found: dict[int, Found | None],
    chunk: Sequence[ProductRecord],
    categories: dict[str, int],
    renamed: set[str],
) -> list[int | None]:
    """Adds to `renamed` the codes of the products that have a new name of any kind."""
    stored, now = _read([each.pk for each in found.values() if each]), timezone.now()
    ids = [chunk[at].get("product_id", "") for at, each in found.items() if each]
    holders = Product.objects.filter(store=writer.store, external_id__in=ids)
    taken = set(holders.values_list("external_id", flat=True))
    drafts: dict[int, tuple[Draft, Draft]] = {}
    for at, each in found.items():
        if each or chunk[at].get("product_id"):
            old = stored[each.pk] if each else Draft(BLANK | BOOKKEEPING)
            record = _applicable(chunk[at], old.row, taken)
            drafts[at] = old, _merged(writer, old, record, categories, now)
    _create(writer, [new for _, new in drafts.values() if "id" not in new.row])
    updates = writer.update(Product, ((o.row, n.row) for o, n in drafts.values() if "id" in o.row))
    changed = {pk for pk, values in updates.items() if values.keys() - BOOKKEEPING.keys()}
    changed = changed.union(*(_write_parts(writer, model, drafts.values()) for model in PARTS))
    if changed:
        Product.objects.filter(pk__in=changed).mark_changed()
    for at, (old, new) in drafts.items():
        if _names(new) != _names(old) and new.row["source"] not in PROVISIONAL:
            renamed.update(codes_of(chunk[at]))
        outcome = _outcome(old.row, new.row, new.row["id"] in changed)
        writer.counts.count_named("products", **{outcome: [new.row["name"]]})
    return [drafts[at][1].row["id"] if at in drafts else None for at in found]


def _read(pks: list[int]) -> dict[int, Draft]:
    rows = rows_of(Product.objects.filter(pk__in=pks), "id", *BLANK, *BOOKKEEPING)
    drafts = {row["id"]: Draft(row) for row in rows}
    for model, columns in PARTS.items():
        parts = model.objects.filter(product__in=pks).order_by("pk")
        for row in rows_of(parts, "id", "product_id", *columns):
            drafts[row.pop("product_id")].parts[model].append(row)
    return drafts


def _applicable(record: ProductRecord, old: Row, taken: set[str]) -> ProductRecord:
    """The record without what must not be applied to this product."""
    id_, given = record.get("product_id", ""), record.get("variants", [])
    if "id" not in old:
        return record
    if record.get("source") == FROM_EVENT:  # it only names the product, which is there already
        return {"attributes": record.get("attributes", {})}
    is_variant = id_ != old["external_id"] and [id_] == [v.get("external_id") for v in given]
    if is_variant or is_outdated(record.get("version"), old["version"]):
        known = [] if is_variant else [id_] * bool(id_)
        bare: ProductRecord = {"version": record.get("version"), "former_ids": known}
        return bare | ({"variants": given} if is_variant or not record.get("all_variants") else {})
    return record | {"product_id": old["external_id"]} if id_ in taken else record


def _merged(
    writer: Writer, old: Draft, record: ProductRecord, categories: dict[str, int], now: datetime
) -> Draft:
    row = old.row | _identity(writer, old.row, record)
    row |= {name: value for name, value in record.items() if name in BLANK}
    traits = record.get("attributes", {}) | ({"brand": row["brand"]} if "brand" in record else {})
    row["attributes"] = merged_traits(old.row["attributes"], traits, PRODUCT_COLUMNS)
    if "brand" in traits:  # engines and exports read it among the attributes
        row["brand"] = str(traits["brand"] or "")[:200]
    own = variants.merged_variants(old.parts[Variant], record, now)
    listings = old.parts[Listing]
    if "categories" in record or not listings:
        listed = ({"category_id": categories[path]} for path in _paths(record))
        listings = _reusing(listings, listed, "category_id")
    named = _aliases(old, row, own, record).items()
    wanted = ({"store_id": writer.store.pk, "code": code, "kind": kind} for code, kind in named)
    parts = {Variant: own, Alias: _reusing(old.parts[Alias], wanted, "code"), Listing: listings}
    return Draft(row | variants.derived(own, record, now), parts)


def _identity(writer: Writer, old: Row, record: ProductRecord) -> Row:
    """Its id, source, version and standing, and the defaults for a product that is new."""
    id_, source = record.get("product_id"), record.get("source", writer.source)
    describes = id_ or "archived" in record
    row: Row = {"version": record["version"]} if describes and record.get("version") else {}
    if not id_:
        return row
    row |= {"external_id": id_, "archived": False}
    if "id" not in old:
        return row | {"name": id_, "source": source}
    if not old["described"] and "name" not in record:  # a stock or a price describes nothing
        return row
    row["described"] = True
    stands_in = old["source"] in PROVISIONAL
    if source or (stands_in and ("name" in record or old["source"] == FROM_EVENT)):
        row |= {"source": source} | ({"active": True} if old["source"] == FROM_ORDER else {})
    return row


def _aliases(old: Draft, row: Row, own: list[Row], record: ProductRecord) -> dict[str, str]:
    """Each code with its kind. Where one code is of several kinds, the later one here wins."""
    stored = defaultdict[str, list[str]](list)
    for alias in old.parts[Alias]:
        stored[alias["kind"]].append(alias["code"])
    former = [*stored[FORMER], *record.get("former_ids", ())]
    former += [old.row["external_id"]] if old.row["source"] not in PROVISIONAL else []
    described_now = old.row["source"] in PROVISIONAL and row["source"] not in PROVISIONAL
    replaced = record.get("all_variants") or ("aliases" in record and "variants" not in record)
    lost = {variant["sku"] for variant in old.parts[Variant]} if "variants" in record else set()
    kept = [] if replaced or described_now else [sku for sku in stored[SKU] if sku not in lost]
    skus = [*kept, *skus_of({"aliases": record.get("aliases", [])})]
    skus += [variant["sku"] for variant in own] if "variants" in record else []
    platform = [record["platform_id"]] if record.get("platform_id") else stored[PLATFORM]
    kinds = {FORMER: former, VARIANT: [v["external_id"] for v in own], PLATFORM: platform}
    others = {code: kind for kind, codes in kinds.items() for code in codes}
    others.pop(row["external_id"], None)
    return {code: kind for code, kind in (others | dict.fromkeys(skus, SKU)).items() if code}


def _paths(record: ProductRecord) -> list[str]:
    return record.get("categories", record.get("default_categories", []))


def _reusing(stored: list[Row], wanted: Iterable[Row], key: str) -> list[Row]:
    by_key = {row[key]: row for row in stored}
    return list({row[key]: by_key.get(row[key], {}) | row for row in wanted}.values())


def _create(writer: Writer, drafts: list[Draft]) -> None:
    if not drafts:
        return
    revision, indices = reserve_products(writer.store.pk, len(drafts))
    same = {"store_id": writer.store.pk, "revision": revision}
    rows = [draft.row | same | {"index": at} for draft, at in zip(drafts, indices, strict=True)]
    for draft, pk in zip(drafts, writer.create(Product, rows), strict=True):
        draft.row["id"] = pk


def _write_parts(writer: Writer, model: Any, drafts: Iterable[tuple[Draft, Draft]]) -> set[int]:
    """Returns the keys of the products whose parts changed."""
    gone, fresh, pairs, owners = list[int](), list[Row](), list[tuple[Row, Row]](), dict[int, int]()
    for old, new in drafts:
        stored = {row["id"]: row for row in old.parts[model]}
        owners |= dict.fromkeys(stored, new.row["id"])
        pairs += [(stored.pop(row["id"]), row) for row in new.parts[model] if "id" in row]
        fresh += [r | {"product_id": new.row["id"]} for r in new.parts[model] if "id" not in r]
        gone += stored
    writer.delete(model, gone)
    updated = [pk for pk, new in writer.update(model, pairs).items() if new.keys() != {"version"}]
    for rows in in_chunks(fresh):
        writer.create(model, rows)
    return {owners[pk] for pk in (*gone, *updated)} | {row["product_id"] for row in fresh}


def _names(draft: Draft) -> tuple[object, ...]:
    codes = {alias["code"] for alias in draft.parts[Alias]}
    return draft.row["external_id"], draft.row["name"], draft.row["source"], codes


def _outcome(old: Row, new: Row, changed: bool) -> str:
    if "id" not in old or (old["archived"] and not new["archived"]):
        return "created"
    if new["archived"] and not old["archived"]:
        return "archived"
    return "updated" if changed else "unchanged"
