"""Keeps adverts and planned products within their maximums, across all processes."""

import logging
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from storefront.campaigns.draws import digest
from storefront.campaigns.models import Campaign, Quota, Reservation
from storefront.customers.locks import unsynced

SEEN_WITHIN = timedelta(days=1, minutes=5)  # a strip on another site is logged only when seen

log = logging.getLogger(__name__)


def reserve(key: str, model: type[Campaign] | type[Quota], pks: Collection[int]) -> set[int]:
    """Takes one impression of each of these rows, or of none. Returns the rows that refuse.

    The same `key` again is the same impression, and takes nothing more.
    """
    wanted = [
        Reservation(
            key=digest(key, pk), made_at=timezone.now(), quota_id=pk if model is Quota else None
        )
        for pk in pks
    ]
    taken = Reservation.objects.filter(pk__in=[each.key for each in wanted])
    if taken.count() == len(wanted):
        return set()
    rows: Any = model.objects.filter(pk__in=pks)
    try:
        with unsynced(), transaction.atomic():
            locked = list(rows.select_for_update(no_key=True).order_by("pk"))
            if taken.count() == len(wanted):  # by the same visit, while this one waited
                return set()
            refusing = {row.pk for row in locked if row.full} | (set(pks) - {r.pk for r in locked})
            if not refusing:
                Reservation.objects.bulk_create(wanted, ignore_conflicts=True)
                for row in locked:
                    row.reserved = row.used + 1
                    rows.filter(pk=row.pk).update(reserved=row.reserved)
        # After the commit, since other writers lock the store before these rows.
        if any(row.full for row in locked):
            rows.mark_changed()
    except (OperationalError, InterfaceError):
        log.exception("An impression could not be reserved, so the page goes without it")
        return set(pks)
    return refusing


@transaction.atomic
def release_unseen(quota_pk: int, counted_until: datetime) -> None:
    """Gives back what was reserved and can no longer reach the log. The store must be locked."""
    rows = Quota.objects.filter(pk=quota_pk)
    quota = rows.select_for_update(no_key=True).get()
    pending = quota.reservation_set.filter(made_at__gt=counted_until - SEEN_WITHIN).count()
    if quota.reserved > quota.shown + pending:
        rows.update(reserved=quota.shown + pending)
        if quota.full:
            rows.mark_changed()
