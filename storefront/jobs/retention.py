"""Deletes old rows without holding the write lock for long."""

from typing import Any

from django.db.models import QuerySet

BATCH = 2_000


def delete_in_batches(rows: QuerySet[Any]) -> int:
    count = 0
    while pks := list(rows.order_by().values_list("pk", flat=True)[:BATCH]):
        rows.filter(pk__in=pks).delete()
        count += len(pks)
    return count
