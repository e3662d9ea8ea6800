"""A store's published engines, each mapped from its snapshot when it is first used."""

import logging
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from recommender.arrays import Ints
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine
from recommender.registry import ENGINES
from recommender.storage import UnreadableError
from storefront.catalogue.models import Store
from storefront.jobs.queue import enqueue
from storefront.serving import snapshots
from storefront.serving.models import Build

RETRY_SECONDS = 5
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class LoadedSnapshot:
    data: Dataset
    keys: snapshots.Keys

    def known(self, products: Ints) -> Ints:
        """These products, without those that are newer than the snapshot."""
        return products[products < self.data.n_products] if len(products) else products

    def customer(self, pk: int | None) -> int:
        """The customer's row in the data set, or -1."""
        pks = self.keys.customer_pks
        at = int(pks.searchsorted(pk)) if pk else len(pks)
        return at if at < len(pks) and pks.item(at) == pk else -1


@dataclass(frozen=True)
class LoadedEngine:
    engine: Engine
    snapshot: LoadedSnapshot
    build: Build


@dataclass(eq=False)
class Engines:
    store: Store  # as it was when `builds` was read
    builds: dict[str, Build] = field(default_factory=dict)  # each engine's newest
    loaded: dict[str, LoadedEngine | None] = field(default_factory=dict)
    retry_at: float = math.inf  # when to try again an engine that failed to load

    def get(self, name: str) -> LoadedEngine | None:
        """The engine, unless it is unbuilt, unsuited or cannot be loaded just now."""
        if name not in self.loaded:
            self.loaded[name] = self._load(name)
        return self.loaded[name]

    def with_fallbacks(self, name: str) -> list[LoadedEngine]:
        chain = (name,) if name == "best-sellers" else dict.fromkeys((name, "auto", "best-sellers"))
        return [engine for engine in map(self.get, chain) if engine]

    @cached_property
    def snapshot(self) -> LoadedSnapshot | None:
        """The one that the shop's lists mostly come from."""
        return next((engine.snapshot for engine in self.with_fallbacks("auto")), None)

    @cached_property
    def rated(self) -> bool:
        """Whether thresholds and predictions are ratings."""
        return bool(self.snapshot and self.snapshot.data.rated)

    def is_current(self, store: Store) -> bool:
        return self.store.revision == store.revision and time.monotonic() < self.retry_at

    def renewed(self, store: Store, preload: Iterable[str] = ()) -> "Engines":
        """The store's present builds, or itself if these are they.

        Where a new build fails to load, the one before it serves until the retry.
        """
        builds = current_builds(store)
        if builds == self.builds and time.monotonic() < self.retry_at:
            self.store = store
            return self
        before = {name: engine for name, engine in self.loaded.copy().items() if engine}
        kept = {name: engine for name, engine in before.items() if engine.build == builds.get(name)}
        renewed = Engines(store, builds, dict(kept))
        for name in preload:
            if not renewed.get(name) and name in builds and not builds[name].unsuited:
                renewed.loaded[name] = before.get(name)
        return renewed

    def _load(self, name: str) -> LoadedEngine | None:
        if (build := self.builds.get(name)) is None or build.unsuited:
            return None
        try:
            snapshot = self._snapshot_of(build)
            engine = snapshots.read(
                build.snapshot.folder, build.folder, ENGINES[name], snapshot.data
            )
            return LoadedEngine(engine, snapshot, build)
        except UnreadableError:
            if current_builds(self.store).get(name) == build:  # and not just replaced
                log.exception("%s is unreadable and will be rebuilt", build)
                enqueue("rebuild", self.store.slug)
        except Exception:  # each storage has errors of its own
            log.exception("%s cannot be loaded just now", build)
            self.retry_at = time.monotonic() + RETRY_SECONDS
        return None

    def _snapshot_of(self, build: Build) -> LoadedSnapshot:
        for other in filter(None, list(self.loaded.values())):
            if other.build.snapshot_id == build.snapshot_id:
                return other.snapshot
        folder = build.snapshot.folder
        data = snapshots.read(folder, "data", Dataset)
        return LoadedSnapshot(data, snapshots.read(folder, "keys", snapshots.Keys))


def current_builds(store: Store) -> dict[str, Build]:
    builds = Build.objects.filter(store=store, engine__in=ENGINES).select_related("snapshot__store")
    return {build.engine: build for build in builds.order_by("snapshot_id", "pk")}
