"""All the strips of a page, in one call. The script uses it."""

from typing import Annotated

from django.http import HttpResponse
from ninja import Router
from pydantic import BaseModel, Field

from storefront.api.access import Call
from storefront.api.errors import at_index
from storefront.api.fields import MAX_RECORDS, IdOrBlank, Sent, text
from storefront.api.lists import MAX_PUBLIC_TOP, Filters, Item, Who, items_of, load_shopper
from storefront.api.wire import json_response
from storefront.campaigns.page_server import PageServer
from storefront.serving.pipeline.filters import parse_filters
from storefront.serving.pipeline.impressions import log_when_seen
from storefront.serving.pipeline.placements import PlacementCall, placement_named
from storefront.serving.runtime.cards import cards
from storefront.serving.runtime.category_names import category_pk
from storefront.serving.runtime.state import StoreState

router = Router(tags=["Recommendations"])
MAX_STRIPS = 12
GENERAL = "for-you", "no-results", "api"


class WantedStrip(Sent):
    placement: Annotated[str, text(50)] = Field(min_length=1)
    product: IdOrBlank = Field("", description="By default the page's.")
    category: Annotated[str, text(1000)] = Field("", description="The category to start from.")
    filter: Filters
    top: int | None = Field(None, ge=1, le=MAX_PUBLIC_TOP)


class Page(Who, Sent):
    strips: list[WantedStrip] = Field(max_length=MAX_STRIPS)
    product: IdOrBlank = Field("", description="The product that the page shows.")
    basket: list[IdOrBlank] | None = Field(
        None, max_length=MAX_RECORDS, description="By default, what the visit's events say."
    )
    shown: list[IdOrBlank] = Field(
        [], max_length=MAX_RECORDS, description="Other products on the page, to leave out."
    )


class ServedStrip(BaseModel):
    title: str
    token: str = Field(description="Report it to `browsing` once the strip is seen.")
    items: list[Item]


class ServedPage(BaseModel):
    strips: list[ServedStrip]


@router.post("/strips", response=ServedPage)
def page_strips(request: Call, page: Page) -> HttpResponse:
    """Serves a page's placements, with no product twice. None counts until it is reported seen."""
    state, find = request.auth, request.auth.catalogue.find_ids
    calls = []
    for index, wanted in enumerate(page.strips):
        with at_index(index):
            calls.append(_call(state, wanted, page.product))
    basket = None if page.basket is None else find(page.basket)
    names = list({call.name for call in calls})
    shopper = load_shopper(request, page, names, basket=basket, page=find([page.product]))
    server = PageServer(shopper, log=log_when_seen)
    server.show([*find([page.product, *page.shown]), *shopper.basket.tolist()])
    # A general strip has plenty to offer, so it leaves the first pick to the narrow ones.
    turns = sorted(range(len(calls)), key=lambda at: _is_general(state, calls[at]))
    served = {at: server.serve(calls[at]) for at in turns}
    cards(state, [item.product for strip in server.strips for item in strip.items])  # all at once
    strips = [
        {
            "title": strip.placement.title if strip else "",
            "token": strip.id if strip else "",
            "items": items_of(state, strip),
        }
        for _, strip in sorted(served.items())
    ]
    return json_response({"strips": strips})


def _is_general(state: StoreState, call: PlacementCall) -> bool:
    placement = placement_named(state, call.name)
    return placement.kind in GENERAL and not (placement.filters or call.filters)


def _call(state: StoreState, wanted: WantedStrip, page_product: str) -> PlacementCall:
    return PlacementCall(
        placement_named(state, wanted.placement).name,
        state.catalogue.find_ids([wanted.product or page_product]),
        [category_pk(state, wanted.category, "category")] if wanted.category else (),
        top=wanted.top,
        project=False,
        filters=parse_filters(state, wanted.filter),
    )
