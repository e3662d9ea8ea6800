"""Gathers what is known of a shopper, once for all the lists on a page."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from recommender.arrays import NO_INTS, Ints, floats, positions, row
from recommender.data.events import BASKET, NO_HISTORY, PURCHASE, VIEW, History
from recommender.query import Query
from storefront.serving import rotation, statements
from storefront.serving.reading import ages
from storefront.serving.state import Frame, StoreState
from storefront.serving.statements import HISTORY, SHOWN, VISIT, Row


@dataclass
class Shopper:
    """Products are shelf places."""

    state: StoreState
    visit: str = ""
    customer_id: str = ""
    customer_pk: int | None = None
    revision: int = 0
    personalised: bool = True
    demographics_json: str = "{}"
    prestored: tuple[str, bytes] | None = None  # the build's folder, and the packed scores
    viewed: Ints = field(default_factory=lambda: NO_INTS)  # in this visit, oldest first
    basket: Ints = field(default_factory=lambda: NO_INTS)
    visit_history: History = NO_HISTORY
    stored_history: History | None = None  # None while the snapshot holds all of it
    has_guest_events: bool = False  # this visit has events that are not the customer's yet
    shown_before: list[rotation.Showing] = field(default_factory=list)
    _queries: dict[Frame, Query] = field(default_factory=dict)

    @cached_property
    def demographics(self) -> dict[str, Any]:
        stated = json.loads(self.demographics_json)
        return stated if isinstance(stated, dict) else {}

    @cached_property
    def history(self) -> History:
        frame = self.state.frame
        if self.stored_history is not None or frame is None:
            return self.stored_history or NO_HISTORY
        return _renumbered(frame.data.history(frame.customer(self.customer_pk)), frame.to_shelf)

    def query(self, frame: Frame) -> Query:
        """The shopper, in the numbers of one snapshot."""
        if frame not in self._queries:
            customer = frame.customer(self.customer_pk) if self.personalised else -1
            current = _is_current(frame, customer, self.revision) and not self.has_guest_events
            demographics = frame.data.demographics
            self._queries[frame] = Query(
                frame.data.history(customer)
                if current
                else _renumbered(self.history, frame.to_data),
                customer,
                not current,
                frame.known(self.viewed),
                frame.known(self.basket),
                row(demographics.customer_traits, customer)[0]
                if current
                else demographics.encode(self.demographics),
            )
        return self._queries[frame]


def gather(
    state: StoreState,
    customer_id: str = "",
    visit: str = "",
    viewed: Sequence[int] = (),
    basket: Sequence[int] | None = None,
    rotate: bool = False,
) -> Shopper:
    """At most two statements. Products are primary keys; `viewed` follows the visit's own views.

    With no basket given, it is what the visit put in its basket and has not bought.
    `rotate` also reads what earlier visits were shown.
    """
    shelf, frame = state.shelf, state.frame
    shopper = Shopper(state, visit, customer_id, basket=shelf.find(basket or ()))
    if customer_id and (found := statements.customer(state.store.pk, customer_id)):
        shopper.customer_pk, shopper.revision, personalised, demographics, folder, scores = found
        if not personalised:
            return replace(shopper, personalised=False, stored_history=NO_HISTORY)
        shopper.demographics_json = demographics
        shopper.prestored = (folder, scores) if folder else None
    pk = shopper.customer_pk
    current = frame is not None and _is_current(frame, frame.customer(pk), shopper.revision)
    rows = statements.activity(
        state.store.pk,
        None if current else pk,
        visit,
        pk if rotate else None,
        rotation.period(visit),
    )
    shopper.shown_before = [rotation.Showing(r[7], r[8], r[2], r[9]) for r in rows if r[0] == SHOWN]
    in_visit = [r for r in rows if r[0] == VISIT and (not customer_id or r[6] in (None, pk))]
    as_guest = [r for r in in_visit if pk is None or r[6] is None]
    events = shopper.visit_history = _history(state, in_visit)
    if pk is None:
        shopper.stored_history = events
    elif not current:
        shopper.stored_history = _history(state, [r for r in rows if r[0] == HISTORY] + as_guest)
    elif as_guest:
        shopper.stored_history = shopper.history.followed_by(_history(state, as_guest))
        del shopper.history
    shopper.has_guest_events = bool(as_guest)
    shopper.viewed = np.concatenate([events.product[events.kind == VIEW], shelf.find(viewed)])
    if len(shopper.viewed):
        rejected = shopper.history.is_rejected(shopper.viewed, state.store.scale)
        shopper.viewed = shopper.viewed[~rejected]
    if basket is None and len(events):
        added, bought = (events.product[events.kind == kind] for kind in (BASKET, PURCHASE))
        shopper.basket = np.setdiff1d(added, bought)
    return shopper


def _is_current(frame: Frame, customer: int, revision: int) -> bool:
    return customer >= 0 and bool(frame.keys.customer_revisions[customer] == revision)


def _history(state: StoreState, rows: list[Row]) -> History:
    if not rows:
        return NO_HISTORY
    pks, times, products, kinds, values = np.array([r[1:6] for r in rows], np.float64).T
    age = ages(state.frame.keys.clock, times) if state.frame else floats(np.zeros(len(rows)))
    places = positions(state.shelf.pks, products.astype(np.int64))
    history = History(places, kinds.astype(np.int8), floats(values.clip(*state.store.scale)), age)
    in_order = np.lexsort([pks, np.fmax(times, -np.inf)])
    return history[in_order[places[in_order] >= 0]]


def _renumbered(history: History, numbers: Ints) -> History:
    if not len(history):
        return history
    products = numbers[history.product]
    return History(products, history.kind, history.value, history.age)[products >= 0]
