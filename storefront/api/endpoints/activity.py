"""What shoppers did."""

from typing import Annotated

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from ninja import Body, Path, Router, Status
from pydantic import BaseModel, Field

from storefront.api.access import Call
from storefront.api.fields import MAX_EVENTS, Id, Sent, example
from storefront.api.intake import NativeEvent, customer_pks, take_in
from storefront.api.lookups import product_index
from storefront.api.wire import json_response
from storefront.customers.models import Customer
from storefront.customers.recording import join_visit
from storefront.serving.pipeline.impressions import log_click

router = Router(tags=["Activity"])


class Recorded(BaseModel):
    stored: int
    skipped: int = Field(description="Stored before, or of an erased customer.")


class Visitor(Sent):
    model_config = example(customer_id="example-shopper")

    customer_id: Id


class Joined(BaseModel):
    joined: int = Field(description="How many of the guest's events became the customer's.")


class Click(Sent):
    model_config = example(id="0123456789abcdef01234567", product_id="example-mug")

    id: str = Field(pattern="^[0-9a-f]{1,24}$", description="The `id` that came with the list.")
    product_id: Id
    visit_id: Id = Field("", description="Ties a guest's later order to this click.")


@router.post("/events", response=Recorded)
def record_events(
    request: Call, events: Annotated[list[NativeEvent], Body(..., max_length=MAX_EVENTS)]
) -> HttpResponse:
    """Stores all the events or none. Unknown products and customers are created.

    A retry adds nothing if each event has an `event_id` or an `order_id`.
    """
    stored = take_in(request.auth, events)
    return json_response({"stored": stored, "skipped": len(events) - stored})


@router.put("/visits/{path:visit_id}", response=Joined)
def join_a_visit(request: Call, visit_id: Path[Id], visitor: Visitor) -> Joined:
    """Gives a guest's events to the customer who signed in."""
    with transaction.atomic():
        found = customer_pks(request.auth.store, [visitor.customer_id])
        if not found:
            raise ValidationError({"customer_id": "This customer was erased."})
        customer = Customer.objects.get(pk=found[visitor.customer_id])
        return Joined(joined=join_visit(customer, visit_id))


@router.post("/clicks", response={204: None})
def report_a_click(request: Call, click: Click) -> Status[None]:
    """A shopper followed a recommendation. It counts once for a list and a product."""
    state = request.auth
    product_pk = state.catalogue.pks.item(product_index(state, click.product_id))
    log_click(state.store.pk, click.id, product_pk, click.visit_id)
    return Status(204, None)
