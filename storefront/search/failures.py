"""Counts the searches that found nothing, for staff."""

import re
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.search.models import LONGEST_QUERY, FailedSearch

MAX_KEPT = 500  # for each store
KEPT_FOR = timedelta(days=30)
PERSONAL = re.compile(r"@|\d(?:[ ()./-]*\d){6}")  # an address, or a phone or card number


@transaction.atomic
def count_failure(store: Store, text: str) -> None:
    """Counts the text, unless it looks personal. A new one displaces the least searched."""
    if PERSONAL.search(text):
        return
    text, today = " ".join(text.lower().split())[:LONGEST_QUERY], timezone.localdate()
    failures = FailedSearch.objects.filter(store=store)
    if not failures.filter(text=text).update(times=F("times") + 1, last_day=today):
        failures.filter(pk__in=failures.values("pk")[MAX_KEPT - 1 :]).delete()
        new = FailedSearch(store=store, text=text, last_day=today)
        FailedSearch.objects.bulk_create([new], ignore_conflicts=True)


def prune() -> None:
    FailedSearch.objects.filter(last_day__lt=timezone.localdate() - KEPT_FOR).delete()
