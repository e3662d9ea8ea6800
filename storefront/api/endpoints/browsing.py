"""What a browser may report: views, basket adds, and the strips that were seen and clicked."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Annotated, Any

from django.http import HttpResponse
from django.utils import timezone
from ninja import Router, Status
from pydantic import Field

from storefront.api.access import Call
from storefront.api.errors import Fault, RefusedError
from storefront.api.fields import Id, Sent
from storefront.api.intake import NativeEvent
from storefront.api.lists import Who, browser_id, identify
from storefront.api.models import ApiKey
from storefront.api.wire import json_response
from storefront.catalogue.ids import customer_key
from storefront.customers.models import Customer, Event
from storefront.customers.recording import NewEvent, join_visit, record
from storefront.serving.pipeline.impressions import log_click, log_seen
from storefront.serving.runtime.state import StoreState

router = Router(tags=["Activity"])
MAX_REPORTED = 50
BROWSING = {"view": Event.Kind.VIEW, "basket": Event.Kind.BASKET}
Ids = Annotated[list[Id], Field(default_factory=list, max_length=MAX_REPORTED)]


class SeenStrip(Sent):
    token: str = Field(max_length=4_000)
    clicked: Ids


class Browsing(Who, Sent):
    viewed: Ids
    added: Ids
    seen: list[SeenStrip] = Field([], max_length=MAX_REPORTED)


@router.post("/browsing", response={204: None})
def record_browsing(request: Call, report: Browsing) -> Status[None]:
    """Stores views, basket adds, and the strips that were seen and clicked. It creates nothing:
    an unknown product is passed over, and an unknown customer stays a guest.

    With both a customer and a visit, what the visit did as a guest becomes the customer's.
    """
    state = request.auth
    customer_id, visit = identify(request, report)
    for strip in report.seen:
        if key := log_seen(state.store.pk, strip.token):
            for pk in _product_pks(state, strip.clicked):
                log_click(state.store.pk, key, pk)
    ids = {customer_id, customer_key(customer_id)}
    known = Customer.objects.filter(store=state.store, external_id__in=ids)
    customer = known.first() if customer_id else None
    if customer.personalised if customer else visit:
        _record(state, report, customer, visit)
    if report.viewed or report.seen:
        _note_first_view(request.key)
    return Status(204, None)


def limit_public_keys(view: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `events` and `clicks`, so that a public key speaks only for a browser's own visit."""

    @wraps(view)
    def limited(request: Call, **arguments: Any) -> Any:
        if request.key.is_public and "events" in arguments:
            return _record_as_guest(request, arguments["events"])
        if request.key.is_public:
            arguments["click"].visit_id = browser_id(arguments["click"].visit_id)
        return view(request, **arguments)

    return limited


def _record_as_guest(request: Call, sent: list[NativeEvent]) -> HttpResponse:
    if len(sent) > MAX_REPORTED:
        message = f"A public key sends at most {MAX_REPORTED} events at once."
        raise RefusedError(Fault(field="body", message=message))
    events = [new for at, each in enumerate(sent) for new in _as_guest(request.auth, each, at)]
    if events:
        record(request.auth.store, events)
        _note_first_view(request.key)
    return json_response({"stored": len(events), "skipped": len(sent) - len(events)})


def _as_guest(state: StoreState, sent: NativeEvent, index: int) -> list[NewEvent]:
    """The event, if its product is known. Its time, price and order are not a browser's to say."""
    if sent.event not in BROWSING:
        message = "A public key reports only `view` and `basket`."
        raise RefusedError(Fault(field="event", index=index, message=message), status=403)
    if sent.customer_id:
        message = "A public key names a customer only with a signature, in `browsing`."
        raise RefusedError(Fault(field="customer_id", index=index, message=message), status=403)
    visit, event_id = browser_id(sent.visit_id), browser_id(sent.event_id)
    return [
        NewEvent(BROWSING[sent.event], pk, visit_id=visit, event_id=event_id)
        for pk in _product_pks(state, [sent.product_id])
    ]


def _record(state: StoreState, report: Browsing, customer: Customer | None, visit: str) -> None:
    events = [
        NewEvent(kind, pk, customer.pk if customer else None, visit_id=visit)
        for kind, ids in ((Event.Kind.VIEW, report.viewed), (Event.Kind.BASKET, report.added))
        for pk in _product_pks(state, ids)
    ]
    if events:
        record(state.store, events)
    in_visit = Event.objects.filter(store=state.store, visit_id=visit, visit_id__gt="")
    if customer and visit and None in in_visit.values_list("customer", flat=True).distinct():
        join_visit(customer, visit)


def _product_pks(state: StoreState, ids: Iterable[str]) -> list[int]:
    catalogue = state.catalogue
    return [catalogue.listings[index].pk for index in dict.fromkeys(catalogue.find_ids(ids))]


def _note_first_view(key: ApiKey) -> None:
    if key.is_public and key.first_view_at is None:
        ApiKey.objects.filter(pk=key.pk, first_view_at=None).update(first_view_at=timezone.now())
