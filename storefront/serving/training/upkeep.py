"""Keeps snapshots fresh and whole, and bounds what serving leaves behind."""

import logging
import shutil
import time
from contextlib import suppress
from datetime import timedelta

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.jobs.registry import every, handler
from storefront.jobs.retention import delete_in_batches
from storefront.serving import snapshot_files
from storefront.serving.models import Build, Click, Impression, Snapshot

REBUILD_PERIOD = timedelta(hours=24)
BETWEEN_TRIES = timedelta(hours=1)
CLOCK_SLACK = timedelta(minutes=10)
KEEP_IMPRESSIONS = timedelta(days=90)

log = logging.getLogger(__name__)


def rebuild_jobs() -> QuerySet[Job]:
    """Those that are waiting or running."""
    return Job.objects.filter(
        kind__in=("rebuild", "build"), state__in=(Job.State.WAITING, Job.State.RUNNING)
    )


@every(timedelta(minutes=10))
def queue_nightly_rebuilds() -> None:
    now = timezone.now()
    ahead = now + CLOCK_SLACK  # a later date was written under a wrong clock, and proves nothing
    built = Max("build__snapshot__created_at", filter=Q(build__engine="auto"))
    tried = Snapshot.objects.filter(created_at__range=(now - BETWEEN_TRIES, ahead)).values("store")
    idle = Store.objects.exclude(slug__in=rebuild_jobs().values("store")).exclude(pk__in=tried)
    for store in idle.annotate(built=built):
        if store.built is None or not now - REBUILD_PERIOD < store.built < ahead:
            enqueue("rebuild", store.slug)


@every(timedelta(seconds=30))
def rebuild_damaged_snapshots() -> None:
    """Running processes hold their own copies, so only a new one would notice the damage."""
    for store in Store.objects.exclude(slug__in=rebuild_jobs().values("store")):
        damaged = {name for name in _parts(store) if not snapshot_files.is_intact(name)}
        if damaged and (damaged := damaged & _parts(store)):  # and not just pruned
            log.error("%s is damaged, so %s will be rebuilt", min(damaged), store.slug)
            enqueue("rebuild", store.slug)


@every(timedelta(minutes=10))
def prune_cache() -> None:
    """Runs on each machine. A part is cached before its build is published, hence the hour."""
    cached = list(snapshot_files.cache_folder().glob("*/*"))
    snapshots = set(Snapshot.objects.values_list("folder", flat=True))
    parts = {"data", "keys", *Build.objects.values_list("folder", flat=True)}
    for part in cached:
        with suppress(FileNotFoundError):
            if part.parent.name not in snapshots:
                shutil.rmtree(part.parent)
            elif part.name not in parts and part.stat().st_mtime < time.time() - 3600:
                shutil.rmtree(part)


@every(timedelta(hours=6))
def queue_pruning() -> None:
    enqueue("prune")


@handler("prune", "slow")
def prune_everything(job: Job) -> None:
    from storefront.serving.training.pruning import prune

    cutoff = timezone.now() - KEEP_IMPRESSIONS
    count = delete_in_batches(Impression.objects.filter(shown_at__lt=cutoff))
    delete_in_batches(Click.objects.filter(clicked_at__lt=cutoff))
    for store in Store.objects.all():
        prune(store)
    stored = set(snapshot_files.stored_snapshots())  # listed first, since rows come before files
    for name in stored - set(Snapshot.objects.values_list("folder", flat=True)):
        snapshot_files.delete(name)
    job.report(1, f"Deleted {count:,} old impressions")


def _parts(store: Store) -> set[str]:
    builds = Build.objects.filter(store=store, unsuited="")
    return {
        f"{snapshot}/{part}"
        for snapshot, folder in builds.values_list("snapshot__folder", "folder")
        for part in ("data", "keys", folder)
    }
