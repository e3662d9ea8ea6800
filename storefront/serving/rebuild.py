"""Builds snapshots and engines, and publishes them."""

import time
from datetime import timedelta

from django.utils import timezone

from recommender import registry
from recommender.data.dataset import Dataset
from recommender.engines.warming import warm
from storefront.catalogue.models import Store
from storefront.serving import snapshots
from storefront.serving.models import Build, EngineOptions, Snapshot
from storefront.serving.reading import read_store
from storefront.serving.state import current_builds

FIRST = ("best-sellers", "auto")  # what the shop needs; the other engines never delay them
UNFINISHED_AFTER = timedelta(hours=6)


def build_order(engines: list[str] | None = None) -> list[str]:
    """Best sellers are always built: they are every engine's last fallback."""
    return list(dict.fromkeys([FIRST[0], *(engines or [*FIRST, *registry.ENGINES])]))


def take_snapshot(store: Store) -> Snapshot:
    """The row comes before the data is read, so of two overlapping rebuilds the later one wins."""
    snapshot = Snapshot.objects.create(store=store)
    data, keys = read_store(store)
    snapshots.write(snapshot.folder, "data", data)
    snapshots.write(snapshot.folder, "keys", keys)
    Snapshot.objects.filter(pk=snapshot.pk).update(event_count=len(data.events))
    return snapshot


def build_engine(snapshot: Snapshot, name: str) -> Build:
    """Fits one engine and publishes it. If this fails, the engine's last build goes on serving."""
    started = time.perf_counter()
    data = snapshots.read(snapshot.folder, "data", Dataset)
    kind = registry.ENGINES[name]
    build = Build(store=snapshot.store, snapshot=snapshot, engine=name)
    build.unsuited = kind.unsuited(data) or ""
    if not build.unsuited:
        chosen = EngineOptions.objects.filter(store=snapshot.store, engine=name).first()
        engine = registry.fit(name, data, chosen.options if chosen else {})
        snapshots.write(snapshot.folder, build.folder, engine)
        warm(snapshots.read(snapshot.folder, build.folder, kind, data))
    build.seconds = time.perf_counter() - started
    build.save()
    return build


def rebuild(store: Store, engines: list[str] | None = None) -> list[Build]:
    snapshot = take_snapshot(store)
    builds = [build_engine(snapshot, name) for name in build_order(engines)]
    prune(store)
    return builds


def prune(store: Store) -> None:
    """Deletes the snapshots that serve no engine, except one that a rebuild may still be using."""
    serving = {build.snapshot_id for build in current_builds(store).values()}
    unused = Snapshot.objects.filter(store=store).exclude(pk__in=serving)
    overtaken = unused.filter(pk__lt=min(serving, default=0), builds__isnull=False)
    abandoned = unused.filter(created_at__lt=timezone.now() - UNFINISHED_AFTER)
    for snapshot in {*overtaken, *abandoned}:
        snapshot.delete()
        snapshots.delete(snapshot.folder)
