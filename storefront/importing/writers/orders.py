"""Stores whole orders as a platform sends them. Any order of arrival gives the same store."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from storefront.catalogue.ids import order_key
from storefront.customers.models import Event
from storefront.customers.recording import CLOCK_SLACK, mark_changed
from storefront.importing.models import OrderVersion
from storefront.importing.records import LineRecord, OrderRecord
from storefront.importing.writers import refunds
from storefront.importing.writers.base import Row, Writer, in_chunks, is_outdated, rows_of
from storefront.importing.writers.lines import products_of_lines
from storefront.importing.writers.people import named_by_account, write_buyers

ORDERS_AT_ONCE = 200
CONTENT = "product_id customer_id timestamp quantity returned price order_id visit_id".split()


def write_orders(writer: Writer, orders: Sequence[OrderRecord]) -> None:
    """Each replaces the stored order of its number, unless a later version is stored."""
    for chunk in in_chunks(orders, ORDERS_AT_ONCE):
        with transaction.atomic():
            writer.store.lock()
            _write(writer, _current(writer, chunk))


def _current(writer: Writer, orders: Sequence[OrderRecord]) -> dict[str, OrderRecord]:
    """The latest copy of each order by its number, without those that the store has later."""
    keys, ids = [order_key(o.order_id) for o in orders], [o.platform_id for o in orders]
    named = Q(order_id__in=keys) | Q(platform_id__in=set(ids) - {""})
    stored = {
        r["order_id"]: r for r in rows_of(OrderVersion.objects.filter(named, store=writer.store))
    }
    numbers = {row["platform_id"]: key for key, row in stored.items()}
    numbers |= {id_: key for id_, key in zip(ids, keys, strict=True) if key}
    versions, current = {key: row["version"] for key, row in stored.items()}, {}
    latest = timezone.now() + CLOCK_SLACK
    for key, order in zip(keys, orders, strict=True):
        key = key or numbers.get(order.platform_id or None, "")
        in_future = order.placed_at and order.placed_at > latest
        if key and not in_future and not is_outdated(order.version, versions.get(key)):
            current[key], versions[key] = order, order.version or versions.get(key)
    writer.counts.count("orders", unchanged=len(orders) - len(current))
    new, pairs = [], []
    for key, order in current.items():
        values = {"version": versions[key], "status": order.status, "written_at": timezone.now()}
        values |= {"platform_id": order.platform_id or stored.get(key, {}).get("platform_id", "")}
        pairs += [(stored[key], values)] if key in stored else []
        new += [] if key in stored else [values | {"store_id": writer.store.pk, "order_id": key}]
    writer.update(OrderVersion, pairs)
    writer.create(OrderVersion, new)
    return current


def _write(writer: Writer, orders: dict[str, OrderRecord]) -> None:
    refunded, now = refunds.refunds_of(writer.store, orders), timezone.now()
    sales = {
        key: order
        for key, order in orders.items()
        if order.status == "sale"
        and not refunds.is_refunded(refunded[key], order.placed_at, order.version or now)
    }
    lines = list({_names(line): line for o in sales.values() for line in o.lines}.values())
    products = dict(zip(map(_names, lines), products_of_lines(writer, lines), strict=True))
    given = {key: order.customer for key, order in orders.items() if order.customer}
    named = dict(zip(given, named_by_account(writer.store, list(given.values())), strict=True))
    people = {each["customer_id"]: each for key, each in named.items() if key in sales}
    buyers = write_buyers(writer, [each | {"version": None} for each in people.values()])
    stored = defaultdict[str, list[Row]](list)
    for row in rows_of(refunds.purchases(writer.store, orders), "id", *CONTENT):
        stored[order_key(row["order_id"])].append(row)
    gone, fresh = list[Row](), list[Row]()
    for key, order in orders.items():
        buyer = buyers.get(named[key]["customer_id"]) if key in named else None
        old = [row for row in stored[key] if _belongs(row, order, buyer)]
        erased = order.customer and not buyer
        visit = order.visit_id or next(filter(None, (row["visit_id"] for row in old)), "")
        same = {"customer_id": buyer, "visit_id": "" if erased else visit}
        new = [row | same for row in _rows(order, products)] if key in sales else []
        removed, added = _lacking(old, new), _lacking(new, old)
        gone, fresh = gone + removed, fresh + added
        outcome = "created" if not old else "updated" if new else "removed"
        writer.counts.count("orders", **{outcome if removed or added else "unchanged": 1})
    writer.delete(Event, [row["id"] for row in gone])
    purchase = {"store_id": writer.store.pk, "kind": Event.Kind.PURCHASE.value}
    writer.create(Event, [row | purchase for row in fresh])
    refunds.apply_line_refunds(writer, list(sales))
    mark_changed({row["customer_id"] for row in gone + fresh})


def _names(line: LineRecord) -> LineRecord:
    return replace(line, quantity=1, refunded=0, price=None)


def _belongs(row: Row, order: OrderRecord, buyer: int | None) -> bool:
    same_buyer = buyer and row["customer_id"] == buyer
    return bool(same_buyer or refunds.is_same_day(row["timestamp"], order.placed_at))


def _rows(order: OrderRecord, products: dict[LineRecord, int | None]) -> Iterable[Row]:
    for line in order.lines:
        returned = max(0, min(line.refunded, line.quantity))
        if (product := products[_names(line)]) and line.quantity > 0:
            yield {
                "product_id": product,
                "timestamp": order.placed_at,
                "quantity": line.quantity - returned,
                "returned": returned or None,
                "price": None if line.price is None else round(max(0, float(line.price)), 3),
                "order_id": order.order_id,
            }


def _lacking(rows: list[Row], others: list[Row]) -> list[Row]:
    """The rows that the others lack, counting repeats."""
    spare, lacking = Counter(tuple(row[name] for name in CONTENT) for row in others), []
    for row in rows:
        spare[content := tuple(row[name] for name in CONTENT)] -= 1
        lacking += [row] if spare[content] < 0 else []
    return lacking
