"""What a file holds, in the one shape that every format is read into."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from storefront.customers.models import Event
from storefront.importing.options import Source
from storefront.importing.records import CustomerRecord, ProductRecord
from storefront.importing.report import Report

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
IS_PURCHASE = pl.col("event") == Event.Kind.PURCHASE.value
IS_RETURN = (pl.col("quantity") < 0).fill_null(False)


@dataclass
class Batch:
    report: Report
    products: list[ProductRecord] = field(default_factory=list)
    update_rows: dict[int, list[int]] = field(default_factory=dict)  # by place, of mere updates
    unread_products: set[str] = field(default_factory=set)  # a row of theirs was unreadable
    lists_catalogue: bool = False  # it may be the whole of one
    lists_variants: bool = False  # if it is, it has each product's variants
    platform: str = ""
    empty_categories: list[str] = field(default_factory=list)
    further_parents: list[tuple[str, str]] = field(default_factory=list)  # (child, parent) paths
    customers: dict[str, CustomerRecord] = field(default_factory=dict)
    customer_rows: dict[str, int] = field(default_factory=dict)
    events: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=EVENT_COLUMNS))
    # What the events tell of those they name. It never overrules what the store knows.
    product_sketches: dict[str, ProductRecord] = field(default_factory=dict)
    customer_sketches: dict[str, CustomerRecord] = field(default_factory=dict)
    void_lines: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=EVENT_COLUMNS))
    refunds: dict[str, int | None] = field(default_factory=dict)  # each order's time
    final_refunds: bool = False  # the platform never revives such an order
    incomplete_orders: set[str] = field(default_factory=set)  # a line of theirs was unreadable
    from_till: bool = False  # codes come in any letter case, and returns are lines
    by_sku: bool = False  # the events' `product_id` is a SKU
    before_returns: bool = False  # quantities are as ordered
    currency: str = ""
    last_time: int = 0  # of its latest row: the file is no older
    source: Source | None = None  # with the mapping that it was read by


def as_events(frame: pl.DataFrame, *kept: str) -> pl.DataFrame:
    """The frame in the columns of an event, with nulls for those that it lacks."""
    return frame.select(
        *(
            (pl.col(name) if name in frame.columns else pl.lit(None)).cast(dtype).alias(name)
            for name, dtype in EVENT_COLUMNS.items()
        ),
        *kept,
    )
