"""Clears away what idle browsers and crawlers leave behind."""

from datetime import timedelta

from django.db.models import Count, Max
from django.utils import timezone

from storefront.customers import visitors
from storefront.customers.models import Event
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.jobs.registry import every, handler

LONE_VIEWS_KEPT_FOR = timedelta(days=1)
BATCH = 2_000


@every(timedelta(hours=6))
def queue_pruning() -> None:
    enqueue("prune-visits")


@handler("prune-visits", "slow")
def prune_visits(job: Job) -> None:
    """Deletes old sessions, and visits of one view, which a client without cookies leaves."""
    from storefront.shop.visit import VISIT_PREFIX

    visitors.prune()
    own = Event.objects.filter(visit_id__gt="", visit_id__startswith=VISIT_PREFIX)
    visits = own.values("visit_id").annotate(size=Count("pk"), last=Max("pk"))
    lone = Event.objects.filter(
        pk__in=visits.filter(size=1).values("last"),
        kind=Event.Kind.VIEW,
        customer=None,
        timestamp__lt=timezone.now() - LONE_VIEWS_KEPT_FOR,
    )
    pks = list(lone.values_list("pk", flat=True))  # grouping again for each batch would be slow
    for start in range(0, len(pks), BATCH):
        Event.objects.filter(pk__in=pks[start : start + BATCH]).delete()
    job.report(1, f"Pruned {len(pks):,} visits of a single view")
