"""What a file holds, in the one shape that every format is read into."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from storefront.importing.report import Report
from storefront.importing.writers.records import Record

EVENT_COLUMNS: dict[str, Any] = {
    "row": pl.UInt32,
    "customer_id": pl.Categorical,
    "product_id": pl.Categorical,
    "event": pl.Int8,
    "timestamp": pl.Int64,  # microseconds since 1970
    "value": pl.Float64,
    "quantity": pl.Int32,  # negative for a return
    "price": pl.Float64,
    "order_id": pl.Categorical,
    "visit_id": pl.Categorical,
    "event_id": pl.Categorical,
}


@dataclass
class Batch:
    report: Report
    products: dict[str, Record] = field(default_factory=dict)
    empty_categories: list[str] = field(default_factory=list)
    further_parents: list[tuple[str, str]] = field(default_factory=list)  # (child, parent) paths
    customers: dict[str, Record] = field(default_factory=dict)
    customer_rows: dict[str, int] = field(default_factory=dict)
    events: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=EVENT_COLUMNS))
    # What the events tell of those they name. It never overrules what the store knows.
    product_sketches: dict[str, Record] = field(default_factory=dict)
    customer_sketches: dict[str, Record] = field(default_factory=dict)
    void_lines: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=EVENT_COLUMNS))
    refunds: dict[str, int | None] = field(default_factory=dict)  # final ones: each order's time
    incomplete_orders: set[str] = field(default_factory=set)  # a line of theirs was unreadable
    from_till: bool = False  # codes come in any letter case, and quantities are before returns
    currency: str = ""


def as_events(frame: pl.DataFrame, *kept: str) -> pl.DataFrame:
    """The frame in the columns of an event, with nulls for those that it lacks."""
    return frame.select(
        *(
            (pl.col(name) if name in frame.columns else pl.lit(None)).cast(dtype).alias(name)
            for name, dtype in EVENT_COLUMNS.items()
        ),
        *kept,
    )
