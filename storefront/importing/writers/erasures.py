"""Keeps erased customers out."""

import polars as pl

from storefront.catalogue.models import Store
from storefront.customers.models import Erasure
from storefront.importing.batch import Batch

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
    batch.report.skip(rows, ERASED, fault=False, private=True)
    batch.customers = {id_: record for id_, record in batch.customers.items() if id_ not in gone}
    theirs = pl.col("customer_id").is_in(list(erased & named)).fill_null(False)
    batch.report.skip(batch.events.filter(theirs)["row"], ERASED, fault=False, private=True)
    batch.events = batch.events.filter(~theirs)
