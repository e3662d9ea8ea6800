"""Keeps a file's copy of an order from undoing what a later copy, from any source, has said."""

import time

import polars as pl
from django.db.models import Max, Min, Q

from storefront.catalogue.ids import order_key
from storefront.catalogue.models import Store
from storefront.customers.models import Event
from storefront.importing.batch import IS_PURCHASE, Batch
from storefront.importing.dates import microseconds
from storefront.importing.models import OrderExport, OrderVersion, Refund
from storefront.importing.writers import refunds
from storefront.importing.writers.base import Row, Writer, in_chunks
from storefront.importing.writers.fingerprints import order_number

SAME_DAY = int(refunds.SAME_DAY.total_seconds()) * 10**6
REFUNDED = "another export has the order cancelled, voided or refunded"
REFUND_COLUMNS = {"order_id": pl.String, "placed_at": pl.Int64, "known_at": pl.Int64}
ON_ITS_DAY = ((pl.col("timestamp") - pl.col("placed_at")).abs() <= SAME_DAY).fill_null(True)


def drop_refunded(store: Store, batches: list[Batch]) -> list[Row]:
    """Leaves out what any source, now or earlier, shows refunded. Returns the new refunds."""
    earlier = set(Refund.objects.filter(store=store.pk).values_list(*REFUND_COLUMNS))
    stated = {
        (order_id, placed_at, None if batch.final_refunds else _known_at(batch))
        for batch in batches
        for order_id, placed_at in batch.refunds.items()
        if placed_at or batch.final_refunds
    }
    frame = pl.DataFrame(list(earlier | stated), REFUND_COLUMNS, orient="row")
    for batch in batches if len(frame) else ():
        holding = frame.filter((pl.col("known_at") >= batch.last_time).fill_null(True))
        rows = _of_orders(batch.events.filter(IS_PURCHASE), holding).filter(ON_ITS_DAY)["row"]
        refunded = pl.col("row").is_in(rows.implode())
        batch.events = batch.report.without(batch.events, refunded, REFUNDED, fault=False)
    cancelled = {refund[:2] for refund in earlier if refund[2] is None}
    new = (refund for refund in stated - earlier if refund[:2] not in cancelled)
    return [dict(zip(REFUND_COLUMNS, refund, strict=True)) for refund in new]


def drop_superseded(writer: Writer, batch: Batch) -> None:
    """Leaves the orders alone that the platform itself has sent, or that a newer export held."""
    if not batch.events["order_id"].count() and batch.void_lines.is_empty():
        return
    sent = OrderVersion.objects.filter(store=writer.store).exclude(status="unpaid")
    keys = set(sent.values_list("order_id", flat=True)) | _in_newer_exports(writer, batch)
    if not keys:
        return
    superseded = order_number().is_in(list(keys)).fill_null(False)
    lines = batch.events.filter(IS_PURCHASE & superseded)
    batch.events = batch.events.filter(~(IS_PURCHASE & superseded))
    if not batch.final_refunds:
        batch.void_lines = batch.void_lines.filter(~superseded)
    if orders := lines["order_id"].n_unique():
        batch.report.count("orders", unchanged=orders)
        batch.report.count("events", unchanged=len(lines))
        batch.report.notes.append(f"Orders that are stored from a later source stay: {orders:,}.")


def with_stored_visits(store: Store, events: pl.DataFrame) -> pl.DataFrame:
    """An exported order keeps the visit that it was reported with, which credits its strip."""
    if not events["order_id"].count() or events["visit_id"].count():
        return events
    lines = Event.objects.filter(store=store, kind=Event.Kind.PURCHASE, order_id__gt="")
    visits = [
        (order_id, moment and microseconds(moment), visit)
        for order_id, moment, visit in lines.filter(visit_id__gt="").values_list(
            "order_id", "timestamp", "visit_id"
        )
    ]
    if not visits:
        return events
    schema = {"order_id": pl.String, "placed_at": pl.Int64, "visit": pl.Categorical}
    found = _of_orders(events.filter(IS_PURCHASE), pl.DataFrame(visits, schema, orient="row"))
    found = found.filter(ON_ITS_DAY).unique("row").select("row", "visit")
    joined = events.join(found, "row", "left", maintain_order="left")
    return joined.with_columns(visit_id="visit").drop("visit")


def _known_at(batch: Batch) -> int:
    """A plain table may be mended and loaded again, so its word holds against older ones only."""
    return batch.last_time if batch.platform else batch.last_time - 1


def _of_orders(lines: pl.DataFrame, orders: pl.DataFrame) -> pl.DataFrame:
    named = orders.with_columns(order_number()).rename({"order_id": "number"})
    return lines.select("row", "timestamp", number=order_number()).join(named, "number")


def _in_newer_exports(writer: Writer, batch: Batch) -> set[str]:
    """Those of its orders that a newer export held. Notes this one too.

    A newer one reaches further in time. A file that was saved after it, and starts after it or
    holds a single order, is a later export of chosen orders.
    """
    lines = pl.concat(e.select("timestamp", "order_id") for e in (batch.events, batch.void_lines))
    if not (batch.platform and batch.source and lines["timestamp"].count()):
        return set()
    saved_at, same = batch.source.saved_at, {"store_id": writer.store.pk, "format": batch.platform}
    own: Row = {"first": lines["timestamp"].min(), "last": batch.last_time}
    newer = OrderExport.objects.filter(**same, last__gt=own["last"])
    if saved_at:
        starts_later = Q(first__gte=own["first"]) if own["first"] < own["last"] else Q()
        newer = newer.filter(Q(saved_at__gte=saved_at) | starts_later)
    span = newer.aggregate(start=Min("first"), end=Max("last"))
    writer.create(OrderExport, [same | own | {"saved_at": saved_at or time.time()}])
    if span["start"] is None:
        return set()
    within = lines.filter(pl.col("timestamp").is_between(span["start"], span["end"]))
    stored = (
        order_key(order_id)
        for ids in in_chunks(within["order_id"].drop_nulls().unique().to_list())
        for order_id in refunds.purchases(writer.store, ids).values_list("order_id", flat=True)
    )
    return set(stored)
