"""Recognises events that are already stored, by a hash of what they say.

Times count to the second, since a spreadsheet drops the rest. Equal events are told apart by their
occurrence, so an order that repeats a line keeps both, and loading it again adds neither.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl
from django.db.models import F, FloatField, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce

from storefront.catalogue.models import Store
from storefront.customers.bulk import read_rows
from storefront.customers.models import Event
from storefront.importing.writers.base import in_chunks

ROWS_AT_ONCE = 20_000
DETAILS = "product", "customer", "timestamp", "order_id"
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
    """Only keys and hashes, since every stored event is held at once."""
    parts = _stored(Event.objects.filter(store=store), before_returns)
    return _numbered(_hashed(part).drop(DETAILS).with_columns(part["pk"]) for part in parts)


def with_details(stored: pl.DataFrame) -> pl.DataFrame:
    """Adds what `of_store` leaves out."""
    queries = [Event.objects.filter(pk__in=pks) for pks in in_chunks(stored["pk"].to_list())]
    parts = (part for query in queries or [Event.objects.filter(pk=0)] for part in _stored(query))
    return stored.join(pl.concat(part.select("pk", *DETAILS) for part in parts), "pk")


def hashed_text(column: str) -> pl.Expr:
    """Null for a blank."""
    text = pl.col(column).cast(pl.String)
    return pl.when(text != "").then(text.hash())


def order_number(column: str = "order_id") -> pl.Expr:
    """`order_key` for a column."""
    return pl.col(column).cast(pl.String).str.strip_prefix("#")


def hashed_order() -> pl.Expr:
    return pl.when(order_number() != "").then(order_number().hash()).alias("order")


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
        *DETAILS,
        key=content.hash(),
        order=pl.when(pl.col("event") == Event.Kind.PURCHASE.value).then(hashed_order()),
        event_id=event_id,
    )


def _numbered(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    frame = pl.concat(parts)
    keys = frame.drop_in_place("key").to_numpy(writable=True)
    by_key = keys.argsort(kind="stable")
    ordered = keys[by_key]
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1]) + 1
    occurrences = repeats - ordered.searchsorted(ordered[repeats])
    keys[by_key[repeats]] += occurrences.astype(np.uint64)
    del by_key, ordered
    return frame.with_columns(key=pl.Series(keys))


def _stored(events: QuerySet[Event], before_returns: bool = False) -> Iterator[pl.DataFrame]:
    quantity = F("quantity") + Coalesce("returned", 0) if before_returns else F("quantity")
    query = events.values_list(
        *("pk", "customer", "product", "kind", Cast("timestamp", TextField()), "value"),
        *(quantity, Cast("price", FloatField()), "order_id", "visit_id", "event_id"),
    )
    second = pl.col("timestamp").str.head(19).str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us")
    yield pl.DataFrame(schema=STORED | {"timestamp": pl.Int64})
    for rows in read_rows(query, ROWS_AT_ONCE):
        columns = dict(zip(STORED, zip(*rows, strict=True), strict=True))
        yield pl.DataFrame(columns, STORED).with_columns(second.cast(pl.Int64))
