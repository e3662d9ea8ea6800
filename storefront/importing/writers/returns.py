"""Takes returns off the purchases before them.

Returns are kept, and the offsets are worked out afresh from all of them. So a return may come in
a later file than its purchase, and either file may be loaded again.
"""

from collections import Counter, defaultdict
from datetime import datetime

import polars as pl
from django.db.models import Exists, OuterRef

from storefront.customers.models import Event
from storefront.importing.dates import UNIX_EPOCH, moment_at
from storefront.importing.models import Return
from storefront.importing.report import Report
from storefront.importing.writers.base import Writer, in_chunks

FIELDS = "customer_id", "product_id", "timestamp", "order_id", "quantity"
CUSTOMERS_AT_ONCE = 200


def write_returns(writer: Writer, returns: pl.DataFrame, report: Report) -> None:
    unknown = pl.col("customer").is_null() | pl.col("product").is_null()
    returns = report.without(returns, unknown, "a return with no purchase to offset", fault=False)
    reason = "a return: it offsets the customer's earlier purchase, and is no purchase itself"
    report.skip(returns["row"], reason, fault=False)
    stored = Return.objects.filter(customer__store=writer.store)
    lines = returns.select("customer", "product", "timestamp", "order_id", "quantity")
    given = Counter(
        (customer, product, moment_at(time), order or "", -quantity)
        for customer, product, time, order, quantity in lines.iter_rows()
    )
    new = list((given - Counter(stored.values_list(*FIELDS))).elements())
    for chunk in in_chunks(new):
        writer.create(Return, [dict(zip(FIELDS, row, strict=True)) for row in chunk])
    report.count("returns", created=len(new), unchanged=len(returns) - len(new))
    customers = sorted(set(stored.values_list("customer", flat=True)))
    for pks in in_chunks(customers, CUSTOMERS_AT_ONCE):
        _offset(writer, list(pks))


def _offset(writer: Writer, customers: list[int]) -> None:
    """Each return is taken off the latest purchases before it that have something left."""
    returns = Return.objects.filter(customer__in=customers)
    same = Return.objects.filter(customer=OuterRef("customer"), product=OuterRef("product"))
    purchases = Event.objects.filter(Exists(same), customer__in=customers, kind=Event.Kind.PURCHASE)
    by_pair = defaultdict[tuple[int | None, int], list[Event]](list)
    left = {}
    for event in sorted(purchases, key=_in_time, reverse=True):
        by_pair[event.customer_id, event.product_id].append(event)
        left[event] = _bought(event)
    for given_back in sorted(returns, key=_in_time):
        owed = given_back.quantity
        for event in by_pair[given_back.customer_id, given_back.product_id]:
            if not given_back.timestamp or _in_time(event)[0] <= given_back.timestamp:
                taken = min(owed, left[event])
                owed, left[event] = owed - taken, left[event] - taken
            if not owed:
                break
    changes = [
        (vars(event), {"quantity": kept, "returned": _bought(event) - kept})
        for event, kept in left.items()
        if _bought(event) - kept != (event.returned or 0)
    ]
    writer.update(Event, changes)


def _bought(event: Event) -> int:
    return (1 if event.quantity is None else event.quantity) + (event.returned or 0)


def _in_time(row: Event | Return) -> tuple[datetime, int]:
    return row.timestamp or UNIX_EPOCH, row.pk
