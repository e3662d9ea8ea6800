"""Sums the impression log by day, so that the dashboard never reads the log itself."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import Count, Min, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from storefront.campaigns.adverts.counting import count_adverts, total_campaigns
from storefront.campaigns.analytics.attribution import (
    WINDOW,
    attributed,
    conversion_events,
    conversions,
    list_clicks,
)
from storefront.campaigns.days import DAY, day_of, days_from, end_of, start_of
from storefront.campaigns.exploration.counting import count_trials
from storefront.campaigns.models import DailyStats, StatsCursor
from storefront.catalogue.models import Store
from storefront.customers.models import Event
from storefront.serving.models import Impression
from storefront.serving.training.upkeep import KEEP_IMPRESSIONS

LATE_ROWS = timedelta(minutes=10)
REVISABLE = KEEP_IMPRESSIONS - WINDOW - DAY  # an earlier sale's clicks may be gone
CONVERSIONS = Event.Kind.BASKET, Event.Kind.PURCHASE

Key = tuple[date, str, str]  # day, placement, engine


def count_stats(store: Store) -> list[date]:
    """Counts whole days afresh, from the last one counted, so it can safely run twice.

    Earlier days are credited again if their sales have changed since, as by a return or a late
    import. Returns those days.
    """
    now, revised = timezone.now(), []
    cursor = StatsCursor.objects.filter(store=store).first()
    log = Impression.objects.filter(store=store)
    since = cursor.counted_at if cursor else log.aggregate(first=Min("shown_at"))["first"]
    if since is not None:
        days = days_from(day_of(store, since - LATE_ROWS), day_of(store, now))
        checksums = _checksums(store, days_from(days[-1] - REVISABLE, days[-1]))
        known = cursor.checksums if cursor else checksums
        revised = [date.fromisoformat(d) for d in checksums if checksums[d] != known.get(d, "")]
        for day in days:
            _save(store, [day], {"impressions": _impressions(store, day)})
            count_adverts(store, day)
        _save(store, days, _responses(store, days))
        if earlier := [day for day in revised if day < days[0]]:
            credits = _responses(store, earlier)
            del credits["clicks"]
            _save(store, earlier, credits)
        count_trials(store, days)
        counted = {"counted_at": now, "checksums": checksums}
        StatsCursor.objects.update_or_create(store=store, defaults=counted)
    total_campaigns(store)
    return revised


def _checksums(store: Store, days: list[date]) -> dict[str, str]:
    """For each day, a text that changes with its basket adds and sales. Blank without any."""
    events = conversion_events(
        store, start_of(store, days[0]), end_of(store, days[-1]), *CONVERSIONS
    )
    by_day = events.values_list(TruncDate("timestamp", tzinfo=ZoneInfo(store.time_zone)))
    rows = by_day.annotate(Count("pk"), Sum("quantity"), Sum("price"))
    sums = {day: " ".join(map(str, figures)) for day, *figures in rows}
    return {day.isoformat(): sums.get(day, "") for day in days}


def _impressions(store: Store, day: date) -> dict[Key, int]:
    log = Impression.objects.filter(
        store=store, shown_at__gte=start_of(store, day), shown_at__lt=end_of(store, day)
    )
    impressions = Counter[Key]()
    for placement, engines, lists in log.values_list("placement", "engines").annotate(Count("pk")):
        for engine in engines.split():
            impressions[day, placement, engine] += lists
    return impressions


def _responses(store: Store, days: list[date]) -> dict[str, dict[Key, Any]]:
    """Clicks, basket adds and revenue, each on the day that it happened."""
    since, until = start_of(store, days[0]), end_of(store, days[-1])
    clicks = list(list_clicks(store, since - WINDOW, until))
    counts: dict[str, dict[Key, Any]] = {
        column: defaultdict(int) for column in ("clicks", "basket_adds", "revenue")
    }
    for click in clicks:
        if not click.repeated:
            counts["clicks"][day_of(store, click.at), click.placement, click.engine] += 1
    added = set()
    done = conversions(store, since, until, *CONVERSIONS) if clicks else ()
    for conversion, click in attributed(clicks, done):
        key = day_of(store, conversion.at), click.placement, click.engine
        if conversion.kind == Event.Kind.PURCHASE:
            counts["revenue"][key] += conversion.amount
        elif (key, click) not in added:
            added.add((key, click))
            counts["basket_adds"][key] += 1
    return counts


@transaction.atomic
def _save(store: Store, days: list[date], columns: dict[str, dict[Key, Any]]) -> None:
    """Replaces these columns of these days."""
    store.lock()  # one count of a store at a time
    stored = DailyStats.objects.filter(store=store, day__in=days)
    rows = {(row.day, row.placement, row.engine): row for row in stored}
    for key in set().union(*columns.values()) - rows.keys():
        if key[0] in days:
            rows[key] = DailyStats(store=store, day=key[0], placement=key[1], engine=key[2])
    for key, row in rows.items():
        for column, counts in columns.items():
            setattr(row, column, counts.get(key, 0))
    stored.delete()
    DailyStats.objects.bulk_create(rows.values())
