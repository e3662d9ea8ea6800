"""Chooses the advert for a slot, in proportion to the schedule."""

import secrets
from dataclasses import dataclass
from datetime import date

from django.utils import timezone

from recommender.arrays import Ints, positions
from recommender.data.events import DISLIKE
from storefront.campaigns.adverts.cells import PLACEMENT, cell_name, tag_of
from storefront.campaigns.draws import digest, draw, in_proportion
from storefront.campaigns.links import signed_path
from storefront.campaigns.models import AdvertSchedule, Creative
from storefront.catalogue.models import Product
from storefront.serving.models.rules import today
from storefront.serving.pipeline.impressions import log_impression
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.rules import match_rules
from storefront.serving.pipeline.segments import read_segments, standing
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.state import StoreState


@dataclass(frozen=True)
class Advert:
    """Always drawn with the word "Sponsored"."""

    sponsor: str
    headline: str
    text: str
    url: str  # counts the click, and leads on
    image_url: str  # blank for the product's own picture
    product: Product | None


@dataclass(frozen=True)
class Bookings:
    creatives: list[Creative]  # of enabled campaigns that are not over, and can be offered
    places: Ints  # each one's product on the shelf, or -1
    schedule: AdvertSchedule


def advert_for(shopper: ShopperContext, slot: str, category: int | None = None) -> Advert | None:
    """Runs no statement while the store is unchanged. `category` is the page's, for the rules.

    A visit meets a campaign in a slot once a day, however often it reloads.
    """
    state = shopper.state
    bookings = state.held(read_bookings)
    if not bookings.creatives:
        return None
    day = today(state.store)
    segments = [pk for pk, members in state.held(read_segments).items() if shopper in members]
    cell = cell_name(slot, standing(shopper), segments)
    occasion = state.store.pk, shopper.visit or secrets.token_hex(8), slot, day
    fitting = [
        creative
        for creative in _wanted(shopper, bookings, category)
        if fits(creative, slot, segments, day)
    ]
    chosen = _choose(fitting, bookings.schedule, cell, draw(*occasion))
    campaign_pk, creative_pk = (chosen.campaign_id, chosen.pk) if chosen else (0, 0)
    key, tag = digest(*occasion, campaign_pk), tag_of(cell, campaign_pk, creative_pk)
    # An empty slot is logged too, for the forecast. The row names the exposure, not the shopper.
    log_impression(ShopperContext(state, visit=key), ListRequest(placement=PLACEMENT, tag=tag), [])
    if chosen is None:
        return None
    url = signed_path("advert", state.store.pk, key, tag, int(timezone.now().timestamp()))
    return Advert(
        chosen.campaign.sponsor, chosen.headline, chosen.text, url, chosen.image_url, chosen.product
    )


def fits(creative: Creative, slot: str, segments: list[int], day: date) -> bool:
    campaign = creative.campaign
    aimed = campaign.segment_id is None or campaign.segment_id in segments
    return aimed and slot in campaign.slots and campaign.runs_on(day) and not campaign.full


def read_bookings(state: StoreState) -> Bookings:
    booked = Creative.objects.filter(
        campaign__store=state.store,
        campaign__enabled=True,
        campaign__ends_on__gte=today(state.store),
    )
    offered = {None, *state.shelf.pks[state.shelf.offered].tolist()} if booked.exists() else set()
    creatives = [
        creative
        for creative in booked.select_related("campaign", "product__store")
        if creative.product_id in offered
    ]
    places = positions(state.shelf.pks, [creative.product_id or 0 for creative in creatives])
    schedule = AdvertSchedule.objects.filter(store=state.store).first()
    return Bookings(creatives, places, schedule or AdvertSchedule(store=state.store))


def _wanted(shopper: ShopperContext, bookings: Bookings, category: int | None) -> list[Creative]:
    """Without what is blocked, disliked or in the basket."""
    history = shopper.history
    unwanted = {*shopper.basket.tolist(), *history.product[history.kind == DISLIKE].tolist()}
    ask = ListRequest(placement=PLACEMENT, context=[category] if category else ())
    for effect in match_rules(shopper, ask).block:
        unwanted.update(bookings.places[positions(effect.places, bookings.places) >= 0].tolist())
    pairs = zip(bookings.creatives, bookings.places.tolist(), strict=True)
    return [creative for creative, place in pairs if place < 0 or place not in unwanted]


def _choose(
    fitting: list[Creative], schedule: AdvertSchedule, cell: str, drawn: float
) -> Creative | None:
    """Rotates evenly where the schedule is silent or out of date, or its choice cannot be shown."""
    by_pk = {creative.pk: creative for creative in fitting}
    current = all(creative.campaign_id in schedule.campaigns for creative in fitting)
    if current and cell in schedule.shares:
        scheduled = in_proportion(schedule.shares[cell], drawn)
        if not scheduled:
            return None  # every campaign that fits is being held to its maximum
        if scheduled[0] in by_pk:
            return by_pk[scheduled[0]]
    return fitting[int(draw(drawn) * len(fitting))] if fitting else None
