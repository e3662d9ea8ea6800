"""Takes a snapshot of a store, fits an engine on it, and publishes the result."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import IntegrityError

from recommender import registry
from recommender.data.dataset import Dataset
from recommender.engines.warming import warm
from recommender.storage import UnreadableError
from storefront.catalogue.models import Store
from storefront.serving import snapshot_files, snapshots
from storefront.serving.models import Build, Snapshot
from storefront.serving.models.builds import engine_options
from storefront.serving.training.reading import read_store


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
    snapshot.event_count = len(data.events)
    row.update(event_count=snapshot.event_count)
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


def _fit_and_publish(snapshot: Snapshot, name: str, overrides: dict[str, object]) -> Build:
    started = time.perf_counter()
    data = snapshots.read(snapshot.folder, "data", Dataset)
    kind = registry.ENGINES[name]
    build = Build(store=snapshot.store, snapshot=snapshot, engine=name)
    build.unsuited = kind.unsuited(data) or ""
    if not build.unsuited:
        chosen = engine_options(snapshot.store)
        engine = registry.fit(name, data, chosen.get(name, {}) | overrides, others=chosen)
        with _all_or_nothing(f"{snapshot.folder}/{build.folder}"):
            snapshots.write(snapshot.folder, build.folder, engine)
            warm(snapshots.read(snapshot.folder, build.folder, kind, data))
    build.seconds = time.perf_counter() - started
    build.save()
    return build


@contextmanager
def _all_or_nothing(name: str) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(Exception):  # storage may be what failed; the sweep deletes it later
            snapshot_files.delete(name)
        raise
