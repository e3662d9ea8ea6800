"""Turns a caller's events into stored ones, in a fixed number of statements."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from datetime import datetime
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from pydantic import Field, field_validator, model_validator

from storefront.api.errors import Fault, RefusedError, refused
from storefront.api.fields import LARGEST_INTEGER, Id, Money, ProductId, Sent, example
from storefront.catalogue.ids import NO_CUSTOMER, order_key, order_spellings, without_point_zero
from storefront.catalogue.models import Store
from storefront.customers.bulk import look_up
from storefront.customers.models import Event
from storefront.customers.recording import NewEvent, check, record
from storefront.importing.records import FROM_EVENT, ProductRecord
from storefront.importing.writers import Writer, write_products
from storefront.importing.writers.finding import Finder
from storefront.importing.writers.people import find_customers, write_buyers
from storefront.importing.writers.refunds import is_refunded, refunds_of
from storefront.serving.runtime.state import StoreState

KINDS = {kind.label: kind.value for kind in Event.Kind}
PURCHASE = KINDS["purchase"]
EARLIEST_YEAR = 1900


class NativeEvent(Sent):
    """A row of the native events file. A null or blank field counts as left out."""

    model_config = example(product_id="example-mug", event="view", visit_id="example-visit")

    product_id: ProductId = Field(description="A product's id, or a variant's SKU.")
    event: Literal["view", "basket", "purchase", "rating", "dislike"]
    customer_id: Id = Field("", description="Left out for a guest.")
    visit_id: Id = ""
    order_id: Id = ""
    event_id: Id = Field("", description="Your own id for the event, so a retry adds nothing.")
    timestamp: datetime | None = Field(
        None, description="Now by default. Without an offset, in the store's time zone."
    )
    value: float | None = Field(None, description="The rating.")
    quantity: Annotated[int, Field(ge=1, le=LARGEST_INTEGER)] | None = None
    price: Money | None = None

    @model_validator(mode="before")
    @classmethod
    def without_blanks(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            return sent
        return {name: value for name, value in sent.items() if value is not None and value != ""}

    @field_validator("customer_id")
    @classmethod
    def nobody_is_a_guest(cls, id_: str) -> str:
        return "" if id_.lower() in NO_CUSTOMER else id_

    @field_validator("timestamp")
    @classmethod
    def plausible(cls, timestamp: datetime) -> datetime:
        if timestamp.year < EARLIEST_YEAR:
            raise ValueError(f"A timestamp lies in {EARLIEST_YEAR} or later.")
        return timestamp


def take_in(state: StoreState, sent: Sequence[NativeEvent]) -> int:
    """Stores what is new, creating unknown products and customers, and returns how many."""
    store = state.store
    events = _checked(store, sent)
    # Read before taking the write lock. The unique index stops an event that a retry stores first.
    named = {each.customer_id for each in sent} - {""}
    customers = find_customers(store, named, by_email=True)
    stored = _stored_event_ids(store, {each.event_id for each in sent} - {""})
    # With nothing to create or compare, `record` holds the lock for its own statements alone.
    only_events = len(customers) == len(named) and all(
        each.product_id in state.catalogue.by_id and not each.order_id for each in sent
    )
    with nullcontext() if only_events else transaction.atomic():
        customers |= customer_pks(store, named - customers.keys())
        fresh = {}
        for index, each in enumerate(sent):
            erased = each.customer_id and each.customer_id not in customers
            if not erased and each.event_id not in stored:
                fresh[index] = each.product_id
                events[index].customer_id = customers.get(each.customer_id)
                stored.update([each.event_id] if each.event_id else [])
        products = _product_pks(state, fresh)
        for index, product_id in fresh.items():
            events[index].product_id = products[product_id]
        new = _without_stored_lines(store, [events[index] for index in fresh])
        record(store, new)
    return len(new)


def customer_pks(store: Store, ids: Collection[str]) -> dict[str, int]:
    """Creates the unknown customers, and leaves out the erased."""
    return write_buyers(Writer(store), [{"customer_id": id_} for id_ in sorted(ids)]) if ids else {}


def _checked(store: Store, sent: Sequence[NativeEvent]) -> list[NewEvent]:
    """Their products and customers are filled in later."""
    zone, events = ZoneInfo(store.time_zone), []
    for index, each in enumerate(sent):
        kind, when = KINDS[each.event], each.timestamp
        when = when.replace(tzinfo=zone) if when and not when.tzinfo else when
        try:
            check(store, kind, each.value, when)
        except ValidationError as error:
            raise refused(error, index) from error
        event = NewEvent(
            kind,
            product_id=0,
            value=each.value,
            quantity=each.quantity,
            price=each.price,
            visit_id=each.visit_id,
            order_id=each.order_id,
            event_id=each.event_id,
            timestamp=when,
        )
        events.append(event)
    return events


def _stored_event_ids(store: Store, ids: Collection[str]) -> set[str]:
    return {id_ for (id_,) in look_up(Event, store.pk, ["event_id"], ids, "event_id > ''")}


def _product_pks(state: StoreState, ids_by_index: dict[int, str]) -> dict[str, int]:
    """An unknown id gets a product that is not offered until someone describes it."""
    store, catalogue, ids = state.store, state.catalogue, dict.fromkeys(ids_by_index.values())
    by_id = catalogue.by_id
    found = {id_: catalogue.listings[by_id[id_]].pk for id_ in ids if id_ in by_id}
    unknown = {id_: without_point_zero(id_) for id_ in ids if id_ not in found}
    finder, new = Finder(store, unknown.values()), dict[str, ProductRecord]()
    for id_, code in unknown.items():
        if len(fitting := finder.by_code(code)) > 1:
            index = next(at for at, each in ids_by_index.items() if each == id_)
            message = f"Several products have the SKU {code!r}. Send the product's id."
            raise RefusedError(Fault(field="product_id", index=index, message=message))
        if fitting:
            found[id_] = min(fitting).pk
        else:
            new[id_] = {"product_id": code, "described": False, "source": FROM_EVENT}
    created = zip(new, write_products(Writer(store), list(new.values())), strict=True)
    return found | {id_: pk for id_, pk in created if pk}


def _without_stored_lines(store: Store, events: list[NewEvent]) -> list[NewEvent]:
    """An order's line is known by its order, product and occurrence, unless both have event ids.

    A line of a refunded order is left out.
    """
    orders = {event.order_id for event in events if event.order_id}
    if not orders:
        return events
    # Under PostgreSQL, a retry that overtakes the first attempt waits here.
    store.lock()
    lines = Event.objects.filter(store=store, order_id__gt="", order_id__in=order_spellings(orders))
    stored, spellings = Counter[tuple[object, ...]](), {}
    for order_id, product, kind, event_id in lines.values_list(
        "order_id", "product", "kind", "event_id"
    ):
        stored[order_key(order_id), product, kind, bool(event_id)] += 1
        spellings[order_key(order_id)] = order_id
    refunds, now, new = refunds_of(store, orders), timezone.now(), []
    for event in events:
        key = order_key(event.order_id)
        event.order_id = spellings.setdefault(key, event.order_id)
        copies = [
            (key, event.product_id, event.kind, named) for named in (False, not event.event_id)
        ]
        if copy := next((each for each in copies if stored[each]), None):
            stored[copy] -= 1
        elif event.kind != PURCHASE or not is_refunded(refunds[key], event.timestamp, now):
            new.append(event)
    return new
