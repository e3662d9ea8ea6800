"""Each store as this process holds it, checked against the store's revisions at every request."""

import threading
import time
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from recommender.data.words import Words
from storefront.catalogue.models import Store
from storefront.serving import statements
from storefront.serving.runtime.catalogue import (
    Availability,
    CatalogueIndex,
    read_catalogue,
    read_changes,
)
from storefront.serving.runtime.engines import Engines
from storefront.serving.runtime.parts import Cell, Part
from storefront.serving.runtime.text import NO_TEXT, TextIndex
from storefront.serving.statements import Revisions


@dataclass(frozen=True, eq=False)
class StoreState:
    """One store at one moment. A request keeps the state that it began with."""

    store: Store
    catalogue: CatalogueIndex
    availability: Availability
    engines: Engines
    runtime: "Runtime"
    parts: dict[Part[Any], Cell] = field(default_factory=dict)

    @property
    def text(self) -> TextIndex:
        """The word index. In a web process it may lag, so its size may not be the catalogue's."""
        text = self.runtime.text
        return text if text and Runtime.lagging else self.runtime.update_text(self)

    @property
    def words(self) -> Words:
        return self.text.words

    def changed(self, **members: Any) -> "StoreState":
        """A copy with other members, and without the parts that depend on those."""
        new = replace(self, parts={}, **members)
        parts = self.parts.copy().items()
        new.parts.update({part: cell for part, cell in parts if part.outlives(self, new)})
        return new

    def is_at(self, revisions: Revisions) -> bool:
        held = self.store.revision, self.catalogue.revision, self.availability.revision
        return held == revisions[1:]


class Runtime:
    """Keeps one store's state current. Its locks are its own, so no store waits for another."""

    # Set where a thread renews engines and word indexes. Elsewhere their first user does.
    lagging: ClassVar[bool] = False
    outdated: ClassVar[threading.Event] = threading.Event()  # wakes that thread

    def __init__(self, store_pk: int) -> None:
        self.store_pk, self.used_at = store_pk, time.monotonic()
        self.state: StoreState | None = None
        self.text: TextIndex | None = None
        self._lock, self._text_lock = threading.Lock(), threading.Lock()

    def at(self, revisions: Revisions) -> StoreState:
        state = self.state
        if state is None or not state.is_at(revisions):
            with self._lock:
                state = self.state = self._read(self.state, revisions)
        if state.engines.is_current(state.store):
            return state
        if self.lagging:
            self.outdated.set()
            return state
        return self.swap(state.engines.renewed(state.store))

    def swap(self, engines: Engines) -> StoreState:
        with self._lock:
            assert self.state
            self.state = self.state.changed(engines=engines)
            return self.state

    def update_text(self, state: StoreState) -> TextIndex:
        """The first index starts from the snapshot's, whose pages all processes share."""
        with self._text_lock:
            text = self.text
            if text is None:
                snapshot = state.engines.snapshot
                text = (
                    TextIndex(snapshot.data.catalogue.words, snapshot.keys.text)
                    if snapshot
                    else NO_TEXT
                )
            if not text.is_current(state.store, state.catalogue, state.availability.revision):
                text = text.updated(state.store, state.catalogue, state.availability.revision)
            self.text = text
            return text

    def _read(self, old: StoreState | None, revisions: Revisions) -> StoreState:
        """Reads what changed since the old state, and nothing else."""
        if old and old.is_at(revisions):
            return old
        store = Store.objects.get(pk=self.store_pk)  # another thread may have read a later revision
        if old is None:
            return StoreState(store, *read_catalogue(store), Engines(store).renewed(store), self)
        catalogue, stock = old.catalogue, old.availability
        # A restored backup takes the count of product changes back.
        if (
            catalogue.revision != store.catalogue_revision
            or stock.revision > store.product_revision
        ):
            catalogue, stock = read_catalogue(store)
        elif stock.revision < store.product_revision:
            catalogue, stock = read_changes(store.pk, store.product_revision, catalogue, stock)
        store = old.store if old.store.revision == store.revision else store
        return old.changed(store=store, catalogue=catalogue, availability=stock)


runtimes: dict[str, Runtime] = {}  # by the store's slug


def store_state(slug: str, *, in_use: bool = True) -> StoreState:
    """One statement while the store is unchanged. Raises `Store.DoesNotExist`.

    A store that is not `in_use` for a while is dropped from a web process's memory.
    """
    revisions = statements.store_revisions(slug)
    if revisions is None:
        runtimes.pop(slug, None)
        raise Store.DoesNotExist(f"There is no store {slug!r}.")
    runtime = runtimes.get(slug) or runtimes.setdefault(slug, Runtime(revisions.store_pk))
    if runtime.store_pk != revisions.store_pk:  # another store has taken the name
        runtime = runtimes[slug] = Runtime(revisions.store_pk)
    if in_use:
        runtime.used_at = time.monotonic()
    return runtime.at(revisions)
