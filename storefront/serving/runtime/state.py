"""What a process holds in memory for each store, checked against the store's revision."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from recommender.arrays import NO_INTS, Ints, positions
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine
from recommender.registry import ENGINES
from recommender.storage import UnreadableError
from storefront.catalogue.models import Store
from storefront.jobs.queue import enqueue
from storefront.serving import snapshots, statements
from storefront.serving.models import Build
from storefront.serving.runtime.catalogue import CatalogueIndex
from storefront.serving.snapshots import Keys

Held = TypeVar("Held")
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class LoadedSnapshot:
    """A snapshot's data beside the live catalogue. Both maps end in -1, so -1 maps to itself."""

    data: Dataset
    keys: Keys
    shelf: CatalogueIndex

    @cached_property
    def to_data(self) -> Ints:
        return np.append(positions(self.keys.product_pks, self.shelf.pks), np.int32(-1))

    @cached_property
    def to_shelf(self) -> Ints:
        return np.append(positions(self.shelf.pks, self.keys.product_pks), np.int32(-1))

    def known(self, places: Ints) -> Ints:
        """The data set's numbers for shelf places, without the products that it lacks."""
        if not len(places):
            return NO_INTS
        numbers = self.to_data.take(places)
        return numbers[numbers >= 0]

    def customer(self, pk: int | None) -> int:
        pks = self.keys.customer_pks
        at = int(pks.searchsorted(pk)) if pk else len(pks)
        return at if at < len(pks) and pks.item(at) == pk else -1


@dataclass(frozen=True)
class Model:
    engine: Engine
    frame: LoadedSnapshot
    build: Build


@dataclass
class StoreState:
    store: Store
    shelf: CatalogueIndex
    builds: dict[str, Build]  # each engine's newest
    _parts: dict[tuple[str, str], Any] = field(default_factory=dict)  # mapped files
    _frames: dict[int, LoadedSnapshot] = field(default_factory=dict)
    _models: dict[str, Model | None] = field(default_factory=dict)
    _held: dict[object, object] = field(default_factory=dict)

    def held(self, read: "Callable[[StoreState], Held]") -> Held:
        """`read(state)`, kept until the store is touched. `read` is a module-level function."""
        if read not in self._held:
            self._held[read] = read(self)
        return cast(Held, self._held[read])

    def model(self, name: str) -> Model | None:
        """The engine, unless it is unbuilt, unsuited or unreadable."""
        if name not in self._models:
            self._models[name] = self._load(self.builds.get(name))
        return self._models[name]

    def models(self, name: str) -> list[Model]:
        """The engine, then its fallbacks."""
        chain = (name,) if name == "best-sellers" else dict.fromkeys((name, "auto", "best-sellers"))
        return [model for model in map(self.model, chain) if model]

    @cached_property
    def frame(self) -> LoadedSnapshot | None:
        return next((model.frame for model in self.models("auto")), None)

    @cached_property
    def rated(self) -> bool:
        """Whether thresholds and predictions are ratings."""
        return bool(self.frame and self.frame.data.rated)

    def _load(self, build: Build | None) -> Model | None:
        if build is None or build.unsuited:
            return None
        folder = build.snapshot.folder
        try:
            data, keys = self._part(folder, "data", Dataset), self._part(folder, "keys", Keys)
            engine = self._part(folder, build.folder, ENGINES[build.engine], data)
        except UnreadableError:
            log.exception("%s is unreadable and will be rebuilt", build)
            enqueue("rebuild", self.store.slug)
            return None
        frame = self._frames.setdefault(build.snapshot_id, LoadedSnapshot(data, keys, self.shelf))
        return Model(engine, frame, build)

    def _part(self, folder: str, part: str, kind: type[Held], data: Dataset | None = None) -> Held:
        if (folder, part) not in self._parts:
            self._parts[folder, part] = snapshots.read(folder, part, kind, data)
        return cast(Held, self._parts[folder, part])


_states: dict[str, StoreState] = {}
_reading = threading.Lock()


def store_state(slug: str) -> StoreState:
    """One statement while the store is unchanged. Raises `Store.DoesNotExist`."""
    found = statements.store_revisions(slug)
    if found is None:
        _states.pop(slug, None)
        raise Store.DoesNotExist(f"There is no store {slug!r}.")
    if (state := _states.get(slug)) and state.store.revision == found[1]:
        return state
    with _reading:
        state = _states.get(slug)
        if not state or state.store.revision != found[1]:
            state = _states[slug] = _read(Store.objects.get(pk=found[0]), state)
        return state


def current_builds(store: Store) -> dict[str, Build]:
    builds = Build.objects.filter(store=store, engine__in=ENGINES).select_related("snapshot__store")
    return {build.engine: build for build in builds.order_by("snapshot_id", "pk")}


def _read(store: Store, old: StoreState | None) -> StoreState:
    same_catalogue = old and old.store.catalogue_revision == store.catalogue_revision
    shelf = old.shelf if old and same_catalogue else CatalogueIndex.read(store.pk)
    builds = current_builds(store)
    wanted = {
        (build.snapshot.folder, part)
        for build in builds.values()
        for part in ("data", "keys", build.folder)
    }
    mapped = old._parts.copy() if old else {}
    return StoreState(store, shelf, builds, {key: mapped[key] for key in wanted & mapped.keys()})
