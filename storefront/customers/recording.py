"""The one way in for events."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cache
from operator import attrgetter

from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.utils import timezone

from storefront.catalogue.models import Store, new_revision
from storefront.customers.bulk import insert_rows
from storefront.customers.models import Customer, Event

IDLE = timedelta(minutes=10)
CLOCK_SLACK = timedelta(days=1)
COLUMNS = [field.attname for field in Event._meta.concrete_fields if not field.primary_key]
TIME_COLUMN = COLUMNS.index("timestamp")


def record(store: Store, events: Sequence[Event]) -> None:
    """Stores all the events or none, and the very next request uses them.

    An event without a time happened now. One whose `event_id` is already stored is skipped.
    """
    now = timezone.now()
    cells, stamp = attrgetter(*COLUMNS), cache(connection.ops.adapt_datetimefield_value)
    rows = []
    for event in events:
        check(store, event)
        event.store_id, event.timestamp = store.pk, event.timestamp or now
        rows.append(row := list(cells(event)))
        row[TIME_COLUMN] = stamp(event.timestamp)
    decisive = any(event.kind >= Event.Kind.PURCHASE for event in events)
    with transaction.atomic(savepoint=False):
        insert_rows(Event, COLUMNS, rows)
        mark_changed({event.customer_id for event in events}, timedelta(0) if decisive else IDLE)


def check(store: Store, event: Event) -> None:
    if event.kind == Event.Kind.RATING:
        low, high = store.scale
        if event.value is None or not low <= event.value <= high:
            raise ValidationError({"value": f"A rating is a number from {low:g} to {high:g}."})
    if event.timestamp and event.timestamp > timezone.now() + CLOCK_SLACK:
        raise ValidationError({"timestamp": f"{event.timestamp:%Y-%m-%d} is in the future."})


def mark_changed(customer_pks: Iterable[int | None], refresh_in: timedelta = timedelta(0)) -> None:
    """Outdates these customers' part of the snapshot, and has their lists pre-stored again."""
    if pks := sorted(filter(None, customer_pks)):
        refresh_at = timezone.now() + refresh_in
        Customer.objects.filter(pk__in=pks).update(revision=new_revision(), refresh_at=refresh_at)


@transaction.atomic
def join_visit(customer: Customer, visit_id: str) -> int:
    """Gives a guest's events to the customer who turned out to be that guest."""
    visit = Event.objects.filter(store=customer.store_id, visit_id=visit_id, visit_id__gt="")
    joined = Event.objects.filter(
        pk__in=[pk for pk, owner in visit.values_list("pk", "customer") if not owner]
    )
    count = joined.update(customer=customer)
    mark_changed([customer.pk])
    return count
