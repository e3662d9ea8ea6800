"""Builds snapshots and engines, publishes them, and retires what they replace."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import numpy as np
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from recommender import registry
from recommender.data.dataset import Dataset
from recommender.engines.warming import warm
from recommender.storage import UnreadableError
from storefront.catalogue.models import Store
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.serving import snapshot_files, snapshots
from storefront.serving.models import Build, EngineOptions, Snapshot
from storefront.serving.runtime.state import current_builds
from storefront.serving.training.reading import read_store

FIRST = ("best-sellers", "auto")  # what the shop needs; the other engines never delay them
UNFINISHED_AFTER = timedelta(hours=6)


def build_order(engines: list[str] | None = None, snapshot: Snapshot | None = None) -> list[str]:
    """Best sellers are always built: they are every engine's last fallback.

    Given the new snapshot, so is any engine that still holds a customer erased since.
    """
    forced = [build.engine for build in _holding_erased(snapshot)] if snapshot and engines else []
    return list(dict.fromkeys([FIRST[0], *(engines or [*FIRST, *registry.ENGINES]), *forced]))


def take_snapshot(store: Store) -> Snapshot:
    """The row comes before the data is read, so of two overlapping rebuilds the later one wins."""
    snapshot = Snapshot.objects.create(store=store)
    row = Snapshot.objects.filter(pk=snapshot.pk)
    try:
        with _all_or_nothing(snapshot.folder):
            data, keys = read_store(store)
            snapshots.write(snapshot.folder, "data", data)
            snapshots.write(snapshot.folder, "keys", keys)
    except BaseException:
        row.delete()
        raise
    row.update(event_count=len(data.events))
    return snapshot


def build_engine(snapshot: Snapshot, name: str, **overrides: object) -> Build:
    """Fits one engine and publishes it. If this fails, the engine's last build goes on serving.

    A rebuild that a newer one has overtaken carries on with the newer data.
    `overrides` replace the store's options for this build alone.
    """
    builds = Build.objects.filter(store=snapshot.store)
    if newer := builds.filter(engine=name, snapshot_id__gt=snapshot.pk).last():
        return newer
    try:
        return _fit_and_publish(snapshot, name, overrides)
    except (UnreadableError, IntegrityError):
        successor = newest_published(snapshot.store)
        if successor is None or Snapshot.objects.filter(pk=snapshot.pk).exists():
            raise
    return build_engine(successor, name, **overrides)


def newest_published(store: Store) -> Snapshot | None:
    return Snapshot.objects.filter(store=store, builds__isnull=False).order_by("pk").last()


def rebuild(store: Store, engines: list[str] | None = None) -> list[Build]:
    snapshot = take_snapshot(store)
    builds = [build_engine(snapshot, name) for name in build_order(engines, snapshot)]
    prune(store)
    return builds


def prune(store: Store) -> None:
    """Deletes what serves no engine, except a snapshot that a rebuild may still be writing."""
    _withdraw_erased(store)
    with transaction.atomic():
        Store.objects.select_for_update(no_key=True).filter(pk=store.pk).first()  # no publishing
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


def _fit_and_publish(snapshot: Snapshot, name: str, overrides: dict[str, object]) -> Build:
    started = time.perf_counter()
    data = snapshots.read(snapshot.folder, "data", Dataset)
    kind = registry.ENGINES[name]
    build = Build(store=snapshot.store, snapshot=snapshot, engine=name)
    build.unsuited = kind.unsuited(data) or ""
    if not build.unsuited:
        chosen = EngineOptions.objects.filter(store=snapshot.store, engine=name).first()
        engine = registry.fit(name, data, (chosen.options if chosen else {}) | overrides)
        with _all_or_nothing(f"{snapshot.folder}/{build.folder}"):
            snapshots.write(snapshot.folder, build.folder, engine)
            warm(snapshots.read(snapshot.folder, build.folder, kind, data))
    build.seconds = time.perf_counter() - started
    build.save()
    return build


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
    for build in _holding_erased(newest):
        if build.engine not in coming:
            with transaction.atomic():
                store.touch()
                Build.objects.filter(store=store, engine=build.engine, pk__lte=build.pk).delete()
                enqueue("build", store.slug, snapshot=newest.pk, engine=build.engine)


def _holding_erased(newest: Snapshot) -> list[Build]:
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


@contextmanager
def _all_or_nothing(name: str) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(Exception):  # storage may be what failed; the sweep deletes it later
            snapshot_files.delete(name)
        raise
