"""Recognises events that are already stored, by a hash of what they say.

Times count to the second, since a spreadsheet drops the rest. Equal events are told apart by their
occurrence, so an order that repeats a line keeps both, and loading it again adds neither.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl
from django.db.models import F, FloatField, TextField
from django.db.models.functions import Cast, Coalesce

from storefront.catalogue.models import Store
from storefront.customers.bulk import read_rows
from storefront.customers.models import Event

ROWS_AT_ONCE = 50_000
STORED: dict[str, Any] = {
    "pk": pl.Int64,
    "customer": pl.Int64,
    "product": pl.Int64,
    "event": pl.Int8,
    "timestamp": pl.String,
    "value": pl.Float64,
    "quantity": pl.Int32,
    "price": pl.Float64,
    "order_id": pl.String,
    "visit_id": pl.String,
    "event_id": pl.String,
}


def of_file(events: pl.DataFrame) -> pl.DataFrame:
    return _numbered(map(_hashed, [events.clear(), *events.iter_slices(ROWS_AT_ONCE)]))


def of_store(store: Store, before_returns: bool) -> pl.DataFrame:
    return _numbered(
        _hashed(part).with_columns(part["pk"]) for part in _stored_events(store, before_returns)
    )


def hashed_text(column: str) -> pl.Expr:
    """Null for a blank."""
    text = pl.col(column).cast(pl.String)
    return pl.when(text != "").then(text.hash())


def _hashed(events: pl.DataFrame) -> pl.DataFrame:
    order, visit, event_id = map(hashed_text, ("order_id", "visit_id", "event_id"))
    # A guest's visit may have been joined to a customer since the file was written.
    known_by_visit = visit.is_not_null() & pl.col("timestamp").is_not_null()
    content = pl.struct(
        "product",
        "event",
        "value",
        "quantity",
        customer=pl.when(~known_by_visit).then("customer"),
        second=pl.col("timestamp") // 10**6,
        price=(pl.col("price") * 1000).round().cast(pl.Int64),
        order=order,
        visit=visit,
    )
    return events.select(
        "product",
        "customer",
        "timestamp",
        key=content.hash(),
        order=pl.when(pl.col("event") == Event.Kind.PURCHASE.value).then(order),
        event_id=event_id,
    )


def _numbered(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    frame = pl.concat(parts)
    keys = frame["key"].to_numpy()
    by_key = keys.argsort(kind="stable")
    ordered = pl.Series(keys[by_key])
    place = pl.int_range(len(keys), dtype=pl.UInt64, eager=True)
    occurrence = place - ordered.search_sorted(ordered, "left")
    numbered = keys.copy()
    numbered[by_key] += occurrence.to_numpy()
    return frame.with_columns(key=pl.Series(numbered))


def _stored_events(store: Store, before_returns: bool) -> Iterator[pl.DataFrame]:
    quantity = F("quantity") + Coalesce("returned", 0) if before_returns else F("quantity")
    query = Event.objects.filter(store=store).values_list(
        *("pk", "customer", "product", "kind", Cast("timestamp", TextField()), "value"),
        *(quantity, Cast("price", FloatField()), "order_id", "visit_id", "event_id"),
    )
    second = pl.col("timestamp").str.head(19).str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us")
    yield pl.DataFrame(schema=STORED | {"timestamp": pl.Int64})
    for rows in read_rows(query, ROWS_AT_ONCE):
        columns = dict(zip(STORED, zip(*rows, strict=True), strict=True))
        yield pl.DataFrame(columns, STORED).with_columns(second.cast(pl.Int64))
