"""Keeps erased customers out."""

import polars as pl

from storefront.catalogue.models import Store
from storefront.customers.privacy import erased_among
from storefront.importing.batch import Batch
from storefront.importing.cells import loose_id
from storefront.importing.report import Report

ERASED = "the customer was erased at their request"


def drop_erased(store: Store, batch: Batch, erased: set[str]) -> None:
    """Adds to `erased` the ids that this file shows to be erased, for the files that follow."""
    if not store.erasure_set.exists():
        return
    named = {*batch.customers, *batch.events["customer_id"].drop_nulls().unique()}
    emails = {id_: record.get("email", "") for id_, record in batch.customers.items()}
    found = erased_among(store, [*named, *emails.values()])
    erased |= {id_ for id_ in named if id_ in found or emails.get(id_) in found}
    gone = erased & batch.customers.keys()
    rows = pl.Series([batch.customer_rows[id_] for id_ in gone], dtype=pl.UInt32)
    batch.report.skip(rows, ERASED, fault=False)
    batch.customers = {id_: record for id_, record in batch.customers.items() if id_ not in gone}
    theirs = pl.col("customer_id").is_in(list(erased & named)).fill_null(False)
    their_events = batch.events.filter(theirs)["row"]
    batch.report.skip(their_events, ERASED, fault=False)
    batch.events = batch.events.filter(~theirs)
    batch.report.withhold(pl.concat([rows, their_events]))
    _withhold_skipped(store, batch.report, erased)


def _withhold_skipped(store: Store, report: Report, erased: set[str]) -> None:
    """A row of theirs may also have been skipped for another reason, such as a refund."""
    for column in report.customer_columns:
        cells = report.cells[column]
        ids = {cell: loose_id(cell) for cell in cells.unique()}
        gone = erased | erased_among(store, ids.values())
        theirs = [cell for cell, id_ in ids.items() if id_ in gone]
        report.withhold(report.cells["row"].filter(cells.is_in(theirs)))
