"""Stores an import's files of products, and then deals with the products that they lack."""

from collections import defaultdict
from collections.abc import Collection

import polars as pl

from storefront.catalogue.models import Product
from storefront.importing.batch import Batch
from storefront.importing.records import SHOPIFY
from storefront.importing.report import ANOTHER_SHOP
from storefront.importing.writers.archiving import archive_missing, is_whole, products_of_source
from storefront.importing.writers.base import Row, Writer, in_chunks
from storefront.importing.writers.categories import write_categories, write_further_parents
from storefront.importing.writers.identity import find_products, find_renamed
from storefront.importing.writers.merging import (
    STANDS_IN,
    has_catalogue,
    lives_on_events,
    withdraw_stand_ins,
)
from storefront.importing.writers.products import write_products

FEW_SHARED = 1 / 5
Keys = set[int | None]


def write_catalogues(files: list[tuple[Writer, Batch]], complete: bool | None) -> None:
    files = [(w, batch) for w, batch in files if batch.products or batch.empty_categories]
    if not files:
        return
    store = files[0][0].store
    before = has_catalogue(store), lives_on_events(store)
    described = Product.objects.filter(store=store, archived=False).exclude(STANDS_IN)
    known = set(described.values_list("pk", flat=True))
    listings = defaultdict[str, list[tuple[Writer, Keys]]](list)
    stored = {w.source: products_of_source(w) for w, batch in files if batch.lists_catalogue}
    for writer, batch in files:
        if batch.platform == SHOPIFY and batch.lists_catalogue:
            _note_renamed(writer, batch, [each for _, each in files])
        pks = _write(writer, batch, complete)
        if batch.lists_catalogue:
            listings[writer.source].append((writer, pks))
    for source, listed in listings.items():
        writer, present = listed[-1][0], _present(listed)
        _warn_of_few_shared(writer, present, known)
        if source or complete:  # a native file is a part, unless it is said to be the whole
            archive_missing(writer, present, complete, _candidates(writer, stored[source], listed))
    withdraw_stand_ins(files[0][0], before)


def _write(writer: Writer, batch: Batch, complete: bool | None) -> Keys:
    """Returns the keys of the products that the file names, also in rows that it could not read."""
    if batch.lists_variants and complete is not False:
        named = {found.pk for found in find_products(writer, batch.products) if found}
        if complete or is_whole(products_of_source(writer), named):
            for record in batch.products:
                if record.get("variants") and not batch.report.faults:
                    record.setdefault("all_variants", "product_id" in record)
    pks = write_products(writer, batch.products)
    lost = [row for at, rows in batch.update_rows.items() if not pks[at] for row in rows]
    reason = "its product is neither in the file nor in the store"
    batch.report.skip(pl.Series(lost, dtype=pl.UInt32), reason)
    write_categories(writer, batch.empty_categories)
    if batch.further_parents:
        write_further_parents(writer, batch.further_parents)
    for ids in in_chunks(list(batch.unread_products)):
        unread = Product.objects.filter(store=writer.store, external_id__in=ids)
        pks += unread.values_list("pk", flat=True)
    return set(pks) - {None}


def _note_renamed(writer: Writer, batch: Batch, batches: list[Batch]) -> None:
    """The other parts of a split export count as present too."""
    ids = _ids(batch)
    parts = (_ids(each) for each in batches if each.lists_catalogue)
    present = ids.union(*(part for part in parts if part.isdisjoint(ids)))
    renamed = find_renamed(writer, batch.products, present)
    for record in batch.products:
        if found := renamed.get(record["product_id"]):
            record["former_ids"] = [found.id]
    if pairs := [f"{found.id!r} is now {handle!r}" for handle, found in renamed.items()]:
        batch.report.notes.append(f"Handles that changed: {len(pairs):,}. {', '.join(pairs[:10])}.")


def _ids(batch: Batch) -> set[str]:
    return {record.get("product_id", "") for record in batch.products} | batch.unread_products


def _present(listed: list[tuple[Writer, Keys]]) -> Keys:
    """The products of the newest file, and of older ones that it does not mostly repeat."""
    present = Keys()
    for writer, pks in reversed(listed):
        if shared := len(pks & present):
            writer.counts.notes.append(
                f"A file taken to be newer has the last word on {shared:,} of its products."
            )
        if shared * 2 < len(pks):
            present |= pks
    return present


def _candidates(writer: Writer, before: list[Row], listed: list[tuple[Writer, Keys]]) -> list[Row]:
    """The source's products from before the import, and those that its older files brought."""
    earlier = {row["id"] for row in before}
    brought = Keys().union(*(pks for _, pks in listed[:-1])) - earlier
    return before + [row for row in products_of_source(writer) if row["id"] in brought]


def _warn_of_few_shared(writer: Writer, present: Keys, known: Collection[int]) -> None:
    shared = len(present.intersection(known))
    if len(present) > 1 and shared < FEW_SHARED * min(len(present), len(known)):
        writer.counts.warnings.append(
            f"Few products are shared: the store knew {shared:,} of these {len(present):,}, "
            f"and has {len(known) - shared:,} others. {ANOTHER_SHOP}"
        )
