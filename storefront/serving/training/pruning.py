"""Deletes old builds and snapshots, and those that hold an erased customer."""

from contextlib import suppress
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from recommender.storage import UnreadableError
from storefront.catalogue.models import Store
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.serving import snapshot_files, snapshots
from storefront.serving.models import Build, Snapshot
from storefront.serving.runtime.engines import current_builds
from storefront.serving.training.building import newest_published

UNFINISHED_AFTER = timedelta(hours=6)


def prune(store: Store) -> None:
    """Deletes what serves no engine, except a snapshot that a rebuild may still be writing."""
    _withdraw_erased(store)
    with transaction.atomic():
        store.lock()  # no build is published meanwhile
        current = current_builds(store).values()
        serving = {build.snapshot_id for build in current}
        builds = Build.objects.filter(store=store).exclude(pk__in=[build.pk for build in current])
        overtaken = Q(pk__lt=max(serving, default=0))
        abandoned = Q(created_at__lt=timezone.now() - UNFINISHED_AFTER)
        unused = Snapshot.objects.filter(overtaken | abandoned, store=store).exclude(pk__in=serving)
        names = [f"{top}/{part}" for top, part in builds.values_list("snapshot__folder", "folder")]
        names += unused.values_list("folder", flat=True)
        builds.delete()
        unused.delete()
    for name in names:
        snapshot_files.delete(name)


def _withdraw_erased(store: Store) -> None:
    """An engine whose rebuild failed or was left out must not go on serving an erased customer."""
    if (newest := newest_published(store)) is None:
        return
    under_way = Job.objects.filter(
        Q(state=Job.State.RUNNING) | Q(state=Job.State.WAITING, attempts=0),
        kind="build",
        store=store.slug,
    )
    coming = set(under_way.values_list("arguments__engine", flat=True))
    for build in holding_erased(newest):
        if build.engine not in coming:
            with transaction.atomic():
                Build.objects.filter(store=store, engine=build.engine, pk__lte=build.pk).delete()
                enqueue("build", store.slug, snapshot=newest.pk, engine=build.engine)


def holding_erased(newest: Snapshot) -> list[Build]:
    """The serving builds that know a customer whom this snapshot no longer has."""
    older = [b for b in current_builds(newest.store).values() if b.snapshot_id < newest.pk]
    tainted = set()
    for folder in {build.snapshot.folder for build in older}:
        with suppress(UnreadableError):
            then, now = (
                snapshots.read(at, "keys", snapshots.Keys) for at in (folder, newest.folder)
            )
            if not np.isin(then.customer_pks, now.customer_pks).all():
                tainted.add(folder)
    return [build for build in older if build.snapshot.folder in tainted]
