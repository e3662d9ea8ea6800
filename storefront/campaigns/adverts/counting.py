"""Counts exposures and clicks. A day is always counted afresh, so nothing is added twice."""

from collections import Counter
from datetime import date

from django.db import transaction
from django.db.models import Min, Sum

from storefront.campaigns.adverts.cells import PLACEMENT, tag_parts
from storefront.campaigns.days import end_of, start_of
from storefront.campaigns.models import AdvertClick, AdvertStats, Campaign, Creative
from storefront.catalogue.models import Store
from storefront.serving.models import Impression


def count_adverts(store: Store, day: date) -> None:
    start, end = start_of(store, day), end_of(store, day)
    log = Impression.objects.filter(
        store=store, placement=PLACEMENT, shown_at__gte=start, shown_at__lt=end
    )
    once = log.values("visit_id").annotate(first=Min("tag"))
    exposures = Counter(once.values_list("first", flat=True).iterator())
    clicked = AdvertClick.objects.filter(store=store, clicked_at__gte=start, clicked_at__lt=end)
    clicks = Counter(clicked.values_list("tag", flat=True))
    if not exposures and not clicks:
        return
    with transaction.atomic():
        store.lock()  # one count of a store at a time
        campaigns = Campaign.objects.filter(store=store).in_bulk()
        creatives = Creative.objects.filter(campaign__store=store).in_bulk()
        AdvertStats.objects.filter(store=store, day=day).delete()
        AdvertStats.objects.bulk_create(
            AdvertStats(
                store=store,
                day=day,
                cell=cell,
                campaign=campaigns.get(campaign),
                creative=creatives.get(creative),
                exposures=exposures[tag],
                clicks=clicks[tag],
            )
            for tag in exposures | clicks
            for cell, campaign, creative in [tag_parts(tag)]
        )


def total_campaigns(store: Store) -> None:
    stats = AdvertStats.objects.filter(store=store, campaign__isnull=False)
    for pk, exposures, clicks in stats.values_list("campaign").annotate(
        Sum("exposures"), Sum("clicks")
    ):
        Campaign.objects.filter(pk=pk).exclude(exposures=exposures, clicks=clicks).update(
            exposures=exposures, clicks=clicks
        )
