"""Background work: applying webhooks, and syncing each source when it is due."""

from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from storefront.connectors.errors import SourceError
from storefront.connectors.models import Delivery, Source
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.jobs.registry import every, handler

MAX_WAIT = timedelta(days=3)


@handler("apply-webhooks", "urgent")
def apply_webhooks(job: Job) -> None:
    from storefront.connectors.deliveries import apply_waiting

    if apply_waiting(job.store):
        enqueue("apply-webhooks", job.store)


@handler("look-up")
def look_up(job: Job, source: int, record: str, id_: str) -> None:
    """Fetches what a delivery left open. If that fails, the next sync finds the change."""
    from storefront.connectors.platforms import connector_for
    from storefront.connectors.storing import store_changes

    if found := Source.objects.filter(pk=source, failures=0).exclude(url="").first():
        try:
            store_changes(found, connector_for(found).look_up(record, id_))
        except SourceError as error:
            found.change(sync_at=timezone.now())
            job.report(1, found.redacted(str(error)))


@handler("sync", "slow")
def sync_source(job: Job, source: int) -> None:
    from storefront.connectors.syncing import sync

    if found := Source.objects.filter(pk=source).exclude(url="").first():
        sync(found)
        job.report(1, found.error or f"Read {found}")


@every(timedelta(seconds=10))
def queue_due_syncs() -> None:
    unfinished = Job.objects.filter(state__in=(Job.State.WAITING, Job.State.RUNNING))
    syncing = unfinished.filter(kind="sync", store=OuterRef("store__slug"))
    due = Source.objects.filter(~Exists(syncing), sync_at__lte=timezone.now())
    for pk, store in due.values_list("pk", "store__slug"):
        enqueue("sync", store, source=pk)


@every(timedelta(minutes=10))
def tend_deliveries() -> None:
    """Drops those whose record never came, and takes up those whose job has failed for good."""
    Delivery.objects.filter(waits_for__gt="", received_at__lt=timezone.now() - MAX_WAIT).delete()
    ready = Delivery.objects.filter(waits_for="")
    for store in ready.values_list("source__store__slug", flat=True).distinct():
        enqueue("apply-webhooks", store)
