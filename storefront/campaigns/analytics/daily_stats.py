"""Sums the impression log by day, so that the dashboard never reads the log itself."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Min
from django.utils import timezone

from storefront.campaigns.adverts.counting import count_adverts, total_campaigns
from storefront.campaigns.analytics.attribution import WINDOW, attributed, conversions, list_clicks
from storefront.campaigns.days import day_of, days_from, end_of, start_of
from storefront.campaigns.models import DailyStats, StatsCursor
from storefront.catalogue.models import Store
from storefront.customers.models import Event
from storefront.serving.models import Impression

LATE_ROWS = timedelta(minutes=10)
LATE_ORDERS = timedelta(days=7)  # such as those of a weekly import

Key = tuple[date, str, str]  # day, placement, engine


def count_stats(store: Store) -> None:
    """Counts whole days afresh, from the last one counted, so it can safely run twice."""
    now = timezone.now()
    mark = StatsCursor.objects.filter(store=store).first()
    log = Impression.objects.filter(store=store)
    since = mark.counted_at if mark else log.aggregate(first=Min("shown_at"))["first"]
    if since is not None:
        days = days_from(day_of(store, since - LATE_ROWS), day_of(store, now))
        for day in days:
            _store(store, [day], {"impressions": _impressions(store, day)})
            count_adverts(store, day)
        # Once a day, the past week's sales are credited again.
        first = days[0] - LATE_ORDERS if len(days) > 1 else days[0]
        _store(store, days_from(first, days[-1]), _responses(store, first, days[-1]))
        StatsCursor.objects.update_or_create(store=store, defaults={"counted_at": now})
    total_campaigns(store)


def _impressions(store: Store, day: date) -> dict[Key, int]:
    log = Impression.objects.filter(
        store=store, shown_at__gte=start_of(store, day), shown_at__lt=end_of(store, day)
    )
    impressions = Counter[Key]()
    for placement, engines, lists in log.values_list("placement", "engines").annotate(Count("pk")):
        for engine in engines.split():
            impressions[day, placement, engine] += lists
    return impressions


def _responses(store: Store, first: date, last: date) -> dict[str, dict[Key, Any]]:
    """Each counts on the day that it happened."""
    since, until = start_of(store, first), end_of(store, last)
    clicks = list(list_clicks(store, since - WINDOW, until))
    counts: dict[str, dict[Key, Any]] = {
        column: defaultdict(int) for column in ("clicks", "basket_adds", "revenue")
    }
    for click in clicks:
        if click.at >= since:
            counts["clicks"][day_of(store, click.at), click.placement, click.engine] += 1
    done = conversions(store, since, until, Event.Kind.BASKET, Event.Kind.PURCHASE)
    added = set()
    for conversion, click in attributed(clicks, done) if clicks else ():
        key = day_of(store, conversion.at), click.placement, click.engine
        if conversion.kind == Event.Kind.PURCHASE:
            counts["revenue"][key] += conversion.amount
        elif (key, click) not in added:
            added.add((key, click))
            counts["basket_adds"][key] += 1
    return counts


@transaction.atomic
def _store(store: Store, days: list[date], columns: dict[str, dict[Key, Any]]) -> None:
    """Replaces these columns of these days."""
    store.lock()  # one count of a store at a time
    stored = DailyStats.objects.filter(store=store, day__range=(days[0], days[-1]))
    rows = {(row.day, row.placement, row.engine): row for row in stored}
    for key in set().union(*columns.values()) - rows.keys():
        rows[key] = DailyStats(store=store, day=key[0], placement=key[1], engine=key[2])
    for key, row in rows.items():
        for column, counts in columns.items():
            setattr(row, column, counts.get(key, 0))
    stored.delete()
    DailyStats.objects.bulk_create(rows.values())
