"""Takes refunds off stored orders, and remembers them so that no later copy undoes one."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from storefront.catalogue.ids import order_key, order_spellings
from storefront.catalogue.models import Store
from storefront.customers.models import Event
from storefront.customers.recording import mark_changed
from storefront.importing.dates import microseconds
from storefront.importing.models import LineRefund, Refund
from storefront.importing.writers.base import Row, Writer, rows_of

SAME_DAY = timedelta(hours=15)  # more than a mistaken time zone can shift an order


def purchases(store: Store, order_ids: Collection[str]) -> QuerySet[Event]:
    lines = Event.objects.filter(store=store, kind=Event.Kind.PURCHASE, order_id__gt="")
    return lines.filter(order_id__in=order_spellings(order_ids)).order_by("pk")


def units(line: Row) -> int:
    return 1 if line["quantity"] is None else int(line["quantity"])


def is_same_day(first: datetime | None, second: datetime | None) -> bool:
    """Every shop starts at #1001, so the number on another day is another shop's order."""
    return not (first and second) or abs(first - second) <= SAME_DAY


def is_refunded(refunds: Sequence[Refund], placed_at: datetime | None, version: datetime) -> bool:
    """Whether one of its order's refunds holds against a copy that was made at `version`."""
    placed, slack = placed_at and microseconds(placed_at), SAME_DAY // timedelta(microseconds=1)
    return any(
        (not placed or not refund.placed_at or abs(placed - refund.placed_at) <= slack)
        and (refund.known_at is None or microseconds(version) <= refund.known_at)
        for refund in refunds
    )


def refunds_of(store: Store, order_ids: Collection[str]) -> dict[str, list[Refund]]:
    """By the order's number without its `#`."""
    refunds = defaultdict[str, list[Refund]](list)
    for refund in Refund.objects.filter(store=store, order_id__in=order_spellings(order_ids)):
        refunds[order_key(refund.order_id)].append(refund)
    return refunds


@transaction.atomic
def refund_order(writer: Writer, order_id: str) -> int | None:
    """Removes the order for good. Returns how many units it held, or None if it is unknown."""
    writer.store.lock()
    lines = _latest(writer.store, order_id)
    if not lines:
        return 0 if refunds_of(writer.store, [order_id]) else None
    placed_at = lines[0]["timestamp"] and microseconds(lines[0]["timestamp"])
    row = {"store_id": writer.store.pk, "order_id": order_id, "placed_at": placed_at}
    writer.create(Refund, [row | {"written_at": timezone.now()}])
    writer.delete(Event, [line["id"] for line in lines])
    mark_changed({line["customer_id"] for line in lines})
    return sum(map(units, lines))


@transaction.atomic
def refund_lines(
    writer: Writer, order_id: str, quantities: Mapping[int, int | None], refund_id: str = ""
) -> int | None:
    """Takes units off the order, by product key: None is all. Returns as `refund_order` does.

    A `refund_id` that the order has already changes nothing.
    """
    store, key = writer.store, order_key(order_id)
    store.lock()
    if not (lines := _latest(store, order_id)):
        return 0 if refunds_of(store, [order_id]) else None
    earlier = LineRefund.objects.filter(store=store, order_id=key)
    if refund_id and earlier.filter(refund_id=refund_id).exists():
        return 0
    rows, total = [], 0
    for pk, quantity in quantities.items():
        own = [units(line) for line in lines if line["product_id"] == pk]
        taken = sum(own) if quantity is None else quantity
        if not own or taken > sum(own):
            raise ValidationError({"lines": f"The order holds only {sum(own)} of a product."})
        total += taken
        row = {"store_id": store.pk, "order_id": key, "product_id": pk, "kept": sum(own) - taken}
        rows.append(row | {"refund_id": refund_id})
    writer.create(LineRefund, rows)
    apply_line_refunds(writer, [key])
    return total


def apply_line_refunds(writer: Writer, order_ids: Sequence[str] | None = None) -> None:
    """Lowers the lines of these orders, or of all, to what their refunds left of them."""
    refunds = LineRefund.objects.filter(store=writer.store)
    refunds = refunds if order_ids is None else refunds.filter(order_id__in=order_ids)
    kept = defaultdict[str, dict[int, int]](dict)
    for key, product, count in refunds.order_by("-kept").values_list("order_id", "product", "kept"):
        kept[key][product] = count
    for key, left in kept.items():
        pairs = []
        for line in _latest(writer.store, key):
            if line["product_id"] in left:
                quantity = min(units(line), left[line["product_id"]])
                left[line["product_id"]] -= quantity
                if taken := units(line) - quantity:
                    returned = (line["returned"] or 0) + taken
                    pairs.append((line, {"quantity": quantity, "returned": returned}))
        writer.update(Event, pairs)
        mark_changed({line["customer_id"] for line, _ in pairs})


def _latest(store: Store, order_id: str) -> list[Row]:
    """The lines of the latest order with this number, since a till may use one again."""
    lines = rows_of(purchases(store, [order_id]))
    last = max(filter(None, (line["timestamp"] for line in lines)), default=None)
    buyers = {line["customer_id"] for line in lines if line["timestamp"] == last} - {None}
    return [e for e in lines if is_same_day(e["timestamp"], last) or e["customer_id"] in buyers]
