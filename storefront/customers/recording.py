"""Records events, from the shop and from the API."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from decimal import Decimal
from operator import attrgetter

from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction
from django.utils import timezone

from recommender.data.kinds import PURCHASE, RATING
from storefront.catalogue.models import Store, new_revision
from storefront.customers.bulk import insert_rows, stamp, update_rows
from storefront.customers.models import Customer, Event

IDLE = timedelta(minutes=10)
CLOCK_SLACK = timedelta(days=1)
log = logging.getLogger(__name__)


@dataclass(slots=True)
class NewEvent:
    """An `Event` on its way in. A model instance would take longer to make than to store."""

    kind: int
    product_id: int
    customer_id: int | None = None
    value: float | None = None
    quantity: int | None = None
    price: Decimal | None = None
    visit_id: str = ""
    order_id: str = ""
    event_id: str = ""
    timestamp: datetime | None = None  # now


PLAIN_COLUMNS = [field.name for field in fields(NewEvent) if field.name != "timestamp"]


def record(store: Store, events: Sequence[NewEvent]) -> None:
    """Stores all the events or none, and the very next request uses them.

    One whose `event_id` is already stored is skipped.
    """
    for event in events:
        check(store, event.kind, event.value, event.timestamp)
    now, cells = stamp(timezone.now()), attrgetter(*PLAIN_COLUMNS)
    rows = [
        (store.pk, stamp(event.timestamp) if event.timestamp else now, *cells(event))
        for event in events
    ]
    decisive = any(event.kind >= PURCHASE for event in events)
    with transaction.atomic(savepoint=False):
        insert_rows(Event, ["store_id", "timestamp", *PLAIN_COLUMNS], rows)
        _count_events(events, timedelta(0) if decisive else IDLE)


def _count_events(events: Sequence[NewEvent], refresh_in: timedelta) -> None:
    """Adds each customer's count of events to their revision, so that only those need be read."""
    counts = Counter(event.customer_id for event in events if event.customer_id)
    if counts:
        due = stamp(timezone.now() + refresh_in)
        rows = [(counts[pk], due, pk) for pk in sorted(counts)]
        update_rows(Customer, ["revision", "refresh_at"], rows, added={"revision"})


@contextmanager
def best_effort() -> Iterator[None]:
    """For a write that the shopper did not ask for. If it fails, as on a full disk, they go on."""
    try:
        yield
    except DatabaseError as error:
        log.warning("A page was served without its note in the database: %s", error)


def check(store: Store, kind: int, value: float | None, timestamp: datetime | None) -> None:
    if kind == RATING:
        low, high = store.scale
        if value is None or not low <= value <= high:
            raise ValidationError({"value": f"A rating is a number from {low:g} to {high:g}."})
    if timestamp and timestamp > timezone.now() + CLOCK_SLACK:
        raise ValidationError({"timestamp": f"{timestamp:%Y-%m-%d} is in the future."})


def mark_changed(customer_pks: Iterable[int | None]) -> None:
    """Outdates these customers' part of the snapshot, and has their lists pre-stored again."""
    if pks := sorted(filter(None, customer_pks)):
        # Row by row: SQLite would journal one statement for many rows in a temporary file.
        change = new_revision(), stamp(timezone.now())
        update_rows(Customer, ["revision", "refresh_at"], [(*change, pk) for pk in pks])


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
