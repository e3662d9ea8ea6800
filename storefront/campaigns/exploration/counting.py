"""Counts how often each new product was tried, and clicked."""

from collections import Counter
from datetime import date

from django.db import transaction

from storefront.campaigns.analytics.attribution import list_clicks
from storefront.campaigns.days import day_of, end_of, start_of
from storefront.campaigns.exploration.serving import ENGINE
from storefront.campaigns.models import TrialStats
from storefront.catalogue.models import Store
from storefront.serving.models import Impression


def count_trials(store: Store, days: list[date]) -> None:
    """Counts these days afresh. It writes only a change, since every process then rereads."""
    since, until = start_of(store, days[0]), end_of(store, days[-1])
    log = Impression.objects.filter(
        store=store, shown_at__gte=since, shown_at__lt=until, engines__contains=ENGINE
    )
    impressions = Counter(
        (day_of(store, at), int(products.split()[engines.split().index(ENGINE)]))
        for at, products, engines in log.values_list("shown_at", "products", "engines").iterator()
    )
    clicks = Counter(
        (day_of(store, click.at), click.product)
        for click in list_clicks(store, since, until)
        if click.engine == ENGINE and not click.repeated
    )
    counts = {(*key, impressions[key], clicks[key]) for key in impressions | clicks}
    stored = TrialStats.objects.filter(store=store, day__in=days)
    if counts != set(stored.values_list("day", "product", "impressions", "clicks")):
        with transaction.atomic():
            store.lock()
            stored.delete()
            TrialStats.objects.bulk_create(
                TrialStats(store=store, day=day, product_id=pk, impressions=shown, clicks=clicked)
                for day, pk, shown, clicked in counts
            )
