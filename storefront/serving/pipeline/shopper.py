"""Gathers what is known of a shopper, once for all the lists on a page."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from django.utils.functional import cached_property

from recommender.arrays import NO_INTS, Ints, floats, ints, positions, row
from recommender.data.events import BASKET, NO_HISTORY, PURCHASE, VIEW, History
from recommender.query import Query
from storefront.serving import statements
from storefront.serving.pipeline import frequency_cap
from storefront.serving.runtime.state import LoadedSnapshot, StoreState
from storefront.serving.statements import CUSTOMER, EVENT, SHOWN, Row
from storefront.serving.training.reading import ages

CONTEXT_PRODUCTS = 6


@dataclass
class ShopperContext:
    """Products are shelf places."""

    state: StoreState
    visit: str = ""
    customer_id: str = ""
    customer_pk: int | None = None
    revision: int = 0
    snapshot_row: int = -1  # in the data set of `state.frame`
    personalised: bool = True
    demographics_json: str = "{}"
    prestored: tuple[str, bytes] | None = None  # the build's folder, and the packed scores
    viewed: Ints = field(default_factory=lambda: NO_INTS)  # in this visit, oldest first
    basket: Ints = field(default_factory=lambda: NO_INTS)
    visit_history: History = NO_HISTORY
    stored_history: History | None = None  # None while the snapshot holds all of it
    has_guest_events: bool = False  # this visit has events that are not the customer's yet
    shown_before: list[frequency_cap.Showing] = field(default_factory=list)
    _queries: dict[LoadedSnapshot, Query] = field(default_factory=dict)

    @cached_property
    def demographics(self) -> dict[str, Any]:
        stated = json.loads(self.demographics_json)
        return stated if isinstance(stated, dict) else {}

    @cached_property
    def history(self) -> History:
        frame = self.state.frame
        if self.stored_history is not None or frame is None:
            return self.stored_history or NO_HISTORY
        return _renumbered(frame.data.history(self.snapshot_row), frame.to_shelf)

    @cached_property
    def visit_context(self) -> list[int]:
        """The lowest categories of what this visit last viewed, liked, bought or has in its basket.

        A category that few of those products share, such as one film's decade, is left out.
        """
        events, met = self.visit_history, set(self.visit_history.product.tolist())
        liked = events.product[events.interest(self.state.store.scale) > 0].tolist()
        given = [product for product in self.viewed.tolist() if product not in met]
        latest_first = dict.fromkeys(reversed([*self.basket.tolist(), *liked, *given]))
        shared = self.state.shelf.lattice.lowest(islice(latest_first, CONTEXT_PRODUCTS))
        most = max(shared.values(), default=0)
        return sorted(category for category, count in shared.items() if 2 * count > most)

    def query(self, frame: LoadedSnapshot) -> Query:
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


def load_context(
    state: StoreState,
    customer_id: str = "",
    visit: str = "",
    viewed: Sequence[int] = (),
    basket: Sequence[int] | None = None,
    rotate: bool = False,
) -> ShopperContext:
    """At most two statements. Products are primary keys; `viewed` follows the visit's own views.

    With no basket given, it is what the visit put in its basket and has not bought.
    `rotate` also reads what earlier visits were shown.
    """
    shelf, frame = state.shelf, state.frame
    shopper = ShopperContext(state, visit, customer_id, basket=shelf.find(basket or ()))
    between = frequency_cap.period(visit) if rotate and customer_id else None
    rows = statements.shopper(state.store.pk, customer_id, visit, between)
    if found := next((r for r in rows if r[0] == CUSTOMER), None):
        _, key, _, shopper.revision, personalised, _, _, demographics, folder, _, scores = found
        shopper.customer_pk = key
        if not personalised:
            return replace(shopper, personalised=False, stored_history=NO_HISTORY)
        shopper.demographics_json = demographics
        shopper.prestored = (folder, scores) if folder else None
        shopper.snapshot_row = frame.customer(key) if frame else -1
    pk = shopper.customer_pk
    shopper.shown_before = [
        frequency_cap.Showing(r[7], r[8], r[2], r[9]) for r in rows if r[0] == SHOWN
    ]
    in_visit = [r for r in rows if r[0] == EVENT and (not customer_id or r[6] in (None, pk))]
    as_guest = [r[1:6] for r in in_visit if pk is None or r[6] is None]
    events = shopper.visit_history = _history(state, [r[1:6] for r in in_visit])
    if pk is None:
        shopper.stored_history = events
    elif not (frame and _is_current(frame, shopper.snapshot_row, shopper.revision)):
        shopper.stored_history = _history(state, statements.history(pk) + as_guest)
    elif as_guest:
        shopper.stored_history = shopper.history.followed_by(_history(state, as_guest))
        del shopper.history
    shopper.has_guest_events = bool(as_guest)
    shopper.viewed = shelf.find(viewed)
    if in_visit:
        shopper.viewed = np.concatenate([events.product[events.kind == VIEW], shopper.viewed])
    if len(shopper.viewed) and shopper.history.has_verdicts:
        rejected = shopper.history.is_rejected(shopper.viewed, state.store.scale)
        shopper.viewed = shopper.viewed[~rejected]
    if basket is None and in_visit:
        added, bought = (events.product[events.kind == kind] for kind in (BASKET, PURCHASE))
        shopper.basket = ints(sorted({*added.tolist()}.difference(bought.tolist())))
    return shopper


def _is_current(frame: LoadedSnapshot, customer: int, revision: int) -> bool:
    return customer >= 0 and bool(frame.keys.customer_revisions.item(customer) == revision)


def _history(state: StoreState, rows: list[Row]) -> History:
    if not rows:
        return NO_HISTORY
    pks, times, products, kinds, values = np.array(rows, np.float64).T
    age = ages(state.frame.keys.clock, times) if state.frame else floats(np.zeros(len(rows)))
    places = positions(state.shelf.pks, products.astype(np.int64))
    history = History(places, kinds.astype(np.int8), floats(values.clip(*state.store.scale)), age)
    in_order = np.lexsort([pks, np.fmax(times, -np.inf)])
    return history[in_order[places[in_order] >= 0]]


def _renumbered(history: History, numbers: Ints) -> History:
    if not len(history):
        return history
    products = numbers.take(history.product)
    renumbered = History(products, history.kind, history.value, history.age)
    return renumbered if products[products.argmin()] >= 0 else renumbered[products >= 0]
