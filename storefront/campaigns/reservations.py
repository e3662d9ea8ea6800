"""Keeps adverts and planned products within their maximums, across all processes."""

import logging
from collections.abc import Collection
from typing import Any

from django.db import InterfaceError, OperationalError, transaction

from storefront.campaigns.models import Campaign, Quota, Reservation
from storefront.customers.locks import unsynced

log = logging.getLogger(__name__)


def reserve(key: str, model: type[Campaign] | type[Quota], pks: Collection[int]) -> set[int]:
    """Takes one impression of each of these rows, or of none. Returns the rows that refuse.

    The same `key` again is the same impression, and takes nothing more.
    """
    if Reservation.objects.filter(pk=key).exists():
        return set()
    rows: Any = model.objects.filter(pk__in=pks)
    try:
        with unsynced(), transaction.atomic():
            locked = list(rows.select_for_update(no_key=True).order_by("pk"))
            refusing = {row.pk for row in locked if row.full}
            if not refusing and Reservation.objects.get_or_create(pk=key)[1]:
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
