"""Chooses the advert for a slot, in proportion to the schedule."""

import secrets
from dataclasses import dataclass, replace
from datetime import date

from django.utils import timezone

from storefront.campaigns.adverts.cells import PLACEMENT, cell_name, tag_of
from storefront.campaigns.draws import digest, draw, in_proportion
from storefront.campaigns.links import signed_path
from storefront.campaigns.models import AdvertSchedule, Campaign, Creative
from storefront.campaigns.reservations import reserve
from storefront.serving.models.rules import today
from storefront.serving.pipeline.impressions import log_impression
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.rules import match_rules
from storefront.serving.pipeline.segments import segments, standing
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

ANY_PAGE = ListRequest()


@dataclass(frozen=True)
class Advert:
    """An advert for a page, which must label it "Sponsored"."""

    sponsor: str
    headline: str
    text: str
    url: str  # counts the click, and leads on
    image_url: str  # blank for the product's own picture
    product: int | None  # its index


@dataclass(frozen=True)
class Bookings:
    creatives: list[Creative]  # of enabled campaigns that are not over
    products: list[int | None]  # the index of each one's product
    schedule: AdvertSchedule


def advert_for(
    shopper: ShopperContext, slot: str, page: ListRequest = ANY_PAGE, preview: bool = False
) -> Advert | None:
    """Chooses and logs a slot's advert. `page` says what the page is about and shows already.

    A visit meets a campaign in a slot once a day, however often it reloads.
    """
    state = shopper.state
    booked = bookings(state)
    if not booked.creatives:
        return None
    day = today(state.store)
    own_segments = [pk for pk, members in segments(state).items() if shopper in members]
    cell = cell_name(slot, standing(shopper), own_segments)
    occasion = state.store.pk, shopper.visit or secrets.token_hex(8), slot, day
    fitting = [each for each in showable(shopper, page) if fits(each, slot, own_segments, day)]
    chosen = _choose(fitting, booked.schedule, cell, draw(*occasion))
    while chosen and not preview and not _has_room(chosen.campaign, occasion):
        fitting = [each for each in fitting if each.campaign_id != chosen.campaign_id]
        chosen = _choose(fitting, booked.schedule, cell, draw(*occasion))
    campaign_pk, creative_pk = (chosen.campaign_id, chosen.pk) if chosen else (0, 0)
    key, tag = digest(*occasion, campaign_pk), tag_of(cell, campaign_pk, creative_pk)
    if not preview:
        # An empty slot is logged too, for the forecast. The row names no shopper.
        log_impression(ShopperContext(state, visit=key), PLACEMENT, tag)
    if chosen is None:
        return None
    url = signed_path("advert", state.store.pk, key, tag, int(timezone.now().timestamp()))
    product = booked.products[booked.creatives.index(chosen)]
    return Advert(
        chosen.campaign.sponsor, chosen.headline, chosen.text, url, chosen.image_url, product
    )


def _has_room(campaign: Campaign, occasion: tuple[object, ...]) -> bool:
    """Reserves the exposure, if the campaign has a maximum."""
    key = digest(*occasion, campaign.pk)
    return campaign.limit is None or not reserve(key, Campaign, [campaign.pk])


def fits(creative: Creative, slot: str, own_segments: list[int], day: date) -> bool:
    campaign = creative.campaign
    aimed = campaign.segment_id is None or campaign.segment_id in own_segments
    return aimed and slot in campaign.slots and campaign.runs_on(day) and not campaign.full


@part(Input.SETTINGS, Input.CATALOGUE)
def bookings(state: StoreState) -> Bookings:
    booked = Creative.objects.filter(
        campaign__store=state.store,
        campaign__enabled=True,
        campaign__ends_on__gte=today(state.store),
    )
    by_pk, booked = state.catalogue.by_pk, booked.select_related("campaign")
    creatives = [each for each in booked if each.product_id is None or each.product_id in by_pk]
    schedule = AdvertSchedule.objects.filter(store=state.store).first()
    products = [by_pk.get(creative.product_id or 0) for creative in creatives]
    return Bookings(creatives, products, schedule or AdvertSchedule(store=state.store))


def showable(shopper: ShopperContext, page: ListRequest = ANY_PAGE) -> list[Creative]:
    """The creatives whose product is on offer, and not blocked, rejected or on the page already."""
    booked, offered = bookings(shopper.state), shopper.state.availability.offered
    unwanted = {*shopper.basket.tolist(), *shopper.rejected.tolist(), *page.exclude}
    blocks = match_rules(shopper, replace(page, placement=PLACEMENT)).block

    def allowed(product: int) -> bool:
        blocked = any(product in effect.products for effect in blocks)
        return bool(offered[product]) and product not in unwanted and not blocked

    pairs = zip(booked.creatives, booked.products, strict=True)
    return [creative for creative, product in pairs if product is None or allowed(product)]


def _choose(
    fitting: list[Creative], schedule: AdvertSchedule, cell: str, drawn: float
) -> Creative | None:
    """The schedule's choice. Without a current one that can be shown, creatives rotate evenly."""
    by_pk = {creative.pk: creative for creative in fitting}
    current = all(creative.campaign_id in schedule.campaigns for creative in fitting)
    if current and cell in schedule.shares:
        scheduled = in_proportion(schedule.shares[cell], drawn)
        if not scheduled:
            return None  # every campaign that fits is being held to its maximum
        if scheduled[0] in by_pk:
            return by_pk[scheduled[0]]
    return fitting[int(draw(drawn) * len(fitting))] if fitting else None
