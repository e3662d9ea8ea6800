"""Keeps erased customers out."""

import polars as pl

from storefront.catalogue.models import Store
from storefront.customers.models import Erasure
from storefront.importing.batch import Batch
from storefront.importing.cells import loose_id
from storefront.importing.report import Report

ERASED = "the customer was erased at their request"


def drop_erased(store: Store, batch: Batch, erased: set[str]) -> None:
    """Adds to `erased` the ids that this file shows to be erased, for the files that follow."""
    digests = set(Erasure.objects.filter(store=store).values_list("digest", flat=True))
    if not digests:
        return
    named = {*batch.customers, *batch.events["customer_id"].drop_nulls().unique()}
    for id_ in named:
        email = batch.customers.get(id_, {}).get("email") or id_
        if not digests.isdisjoint(map(Erasure.digest_of, (id_, email))):
            erased.add(id_)
    gone = erased & batch.customers.keys()
    rows = pl.Series([batch.customer_rows[id_] for id_ in gone], dtype=pl.UInt32)
    batch.report.skip(rows, ERASED, fault=False)
    batch.customers = {id_: record for id_, record in batch.customers.items() if id_ not in gone}
    theirs = pl.col("customer_id").is_in(list(erased & named)).fill_null(False)
    their_events = batch.events.filter(theirs)["row"]
    batch.report.skip(their_events, ERASED, fault=False)
    batch.events = batch.events.filter(~theirs)
    batch.report.withhold(pl.concat([rows, their_events]))
    _withhold_skipped(batch.report, digests | set(map(Erasure.digest_of, erased)))


def _withhold_skipped(report: Report, digests: set[str]) -> None:
    """A row of theirs may also have been skipped for another reason, such as a refund."""
    for column in report.customer_columns:
        cells = report.cells[column]
        theirs = [cell for cell in cells.unique() if Erasure.digest_of(loose_id(cell)) in digests]
        report.withhold(report.cells["row"].filter(cells.is_in(theirs)))
