"""Keeps erased customers out of a file. Their orders stay, without the person."""

import polars as pl

from storefront.catalogue.models import Store
from storefront.importing.batch import IS_PURCHASE, IS_RETURN, Batch
from storefront.importing.cells import loose_id
from storefront.importing.records import CustomerRecord
from storefront.importing.writers.people import erased_ids

ERASED = "the customer was erased at their request"


def drop_erased(store: Store, batch: Batch, erased: set[str]) -> None:
    """Adds to `erased` the ids that this file shows to be erased, for the files that follow."""
    if not store.erasure_set.exists():
        return
    report = batch.report
    cells = {column: report.cells[column].unique().to_list() for column in report.customer_columns}
    named = {loose_id(cell) for each in cells.values() for cell in each}
    named.update(batch.events["customer_id"].drop_nulls().unique())
    records = [CustomerRecord(customer_id=id_) for id_ in named]
    erased |= erased_ids(store, [*batch.customers.values(), *records])
    gone = erased & batch.customers.keys()
    rows = pl.Series([batch.customer_rows[id_] for id_ in gone], dtype=pl.UInt32)
    batch.customers = {id_: record for id_, record in batch.customers.items() if id_ not in gone}
    theirs = pl.col("customer_id").is_in(list(erased & named)).fill_null(False)
    report.skip(rows, ERASED, fault=False)
    their_rows = batch.events.filter(theirs)["row"]
    # Without an order, a purchase could not be told from its stored copy.
    ordered = IS_PURCHASE & ~IS_RETURN & pl.col("order_id").is_not_null()
    events = report.without(batch.events, theirs & ~ordered, ERASED, fault=False)
    batch.events = events.with_columns(
        pl.when(~theirs).then(column).alias(column)
        for column in ("customer_id", "visit_id", "event_id")
    )
    report.withhold(pl.concat([rows, their_rows]))
    for column, each in cells.items():  # a row of theirs may be skipped for another reason
        hidden = [cell for cell in each if loose_id(cell) in erased]
        report.withhold(report.cells["row"].filter(report.cells[column].is_in(hidden)))
