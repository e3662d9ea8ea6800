"""What is known of one shopper, loaded once for all the lists on a page."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from django.utils.functional import cached_property

from recommender.arrays import NO_INTS, Ints, floats, ints, row
from recommender.data.events import BASKET, NO_HISTORY, PURCHASE, RATING, VIEW, History
from recommender.data.timeline import ages
from recommender.query import Query
from storefront.customers.bulk import stamp
from storefront.serving import statements
from storefront.serving.runtime.engines import LoadedSnapshot
from storefront.serving.runtime.state import StoreState
from storefront.serving.statements import EventRow, ImpressionRow

CONTEXT_PRODUCTS = 6
MAX_NEW_EVENTS = 200
CAP_MEMORY = timedelta(days=14)


@dataclass
class ShopperContext:
    """A guest or a customer, with their history, visit and basket."""

    state: StoreState
    visit: str = ""
    customer_id: str = ""
    customer_pk: int | None = None
    revision: int = 0
    snapshot_row: int = -1  # in the data set of `state.engines.snapshot`
    personalised: bool = True
    demographics_json: str = "{}"
    prestored: tuple[str, bytes] | None = None  # the build's folder, and the packed scores
    viewed: Ints = field(default_factory=lambda: NO_INTS)  # in this visit, oldest first
    basket: Ints = field(default_factory=lambda: NO_INTS)
    visit_history: History = NO_HISTORY
    stored_history: History | None = None  # None while the snapshot holds all of it
    has_guest_events: bool = False  # this visit has events that are not the customer's yet
    impressions: Sequence[ImpressionRow] = ()  # of earlier visits
    _queries: dict[LoadedSnapshot, Query] = field(default_factory=dict)

    @cached_property
    def demographics(self) -> dict[str, Any]:
        stated = json.loads(self.demographics_json)
        return stated if isinstance(stated, dict) else {}

    @cached_property
    def history(self) -> History:
        snapshot = self.state.engines.snapshot
        if self.stored_history is not None or snapshot is None:
            return self.stored_history or NO_HISTORY
        return snapshot.data.history(self.snapshot_row)

    @cached_property
    def rejected(self) -> Ints:
        """The products on which their last word is a dislike or a low rating."""
        history = self.history
        if not history.has_verdicts:
            return NO_INTS
        judged = history.product[history.kind >= RATING]
        return judged[history.is_rejected(judged, self.state.store.scale)]

    @cached_property
    def visit_context(self) -> list[int]:
        """The lowest categories of what this visit last viewed, liked, bought or has in its basket.

        A category that few of those products share, such as one film's decade, is left out.
        """
        events, met = self.visit_history, set(self.visit_history.product.tolist())
        liked = events.product[events.interest(self.state.store.scale) > 0].tolist()
        given = [product for product in self.viewed.tolist() if product not in met]
        latest_first = dict.fromkeys(reversed([*self.basket.tolist(), *liked, *given]))
        shared = self.state.catalogue.lattice.lowest(islice(latest_first, CONTEXT_PRODUCTS))
        most = max(shared.values(), default=0)
        return sorted(category for category, count in shared.items() if 2 * count > most)

    def query(self, snapshot: LoadedSnapshot) -> Query:
        """The shopper as this snapshot's engines get them: without products newer than it."""
        if snapshot not in self._queries:
            data = snapshot.data
            customer = snapshot.customer(self.customer_pk) if self.personalised else -1
            if _is_current(snapshot, customer, self.revision) and not self.has_guest_events:
                history, changed = data.history(customer), False
                traits = row(data.demographics.customer_traits, customer)[0]
            else:
                known, changed = self.history.product < data.n_products, True
                history = self.history if known.all() else self.history[known]
                traits = data.demographics.encode(self.demographics)
            viewed, basket = snapshot.known(self.viewed), snapshot.known(self.basket)
            self._queries[snapshot] = Query(history, customer, changed, viewed, basket, traits)
        return self._queries[snapshot]


def load_context(
    state: StoreState,
    customer_id: str = "",
    visit: str = "",
    viewed: Sequence[int] = (),
    basket: Sequence[int] | None = None,
    capped_placements: Sequence[str] = (),
    unstored_view: int | None = None,
    trust_visit: bool = True,
) -> ShopperContext:
    """Loads a shopper in two statements as a rule. `viewed` follows the visit's own views.

    With no basket given, it is what the visit put in its basket and has not bought.
    For `capped_placements`, it also reads what they showed in earlier visits.
    `unstored_view` is the page's product, whose view may not be stored yet.
    Unless `trust_visit`, a visit's id alone never brings up what a customer did in it.
    """
    snapshot = state.engines.snapshot
    shopper = ShopperContext(state, visit, customer_id, basket=ints(basket or ()))
    earlier = _earlier_visits(int(time.time()) + 1, bool(visit))
    rows = statements.shopper(state.store.pk, customer_id, visit, capped_placements, earlier)
    if customer := rows.customer:
        shopper.customer_pk, shopper.revision = customer.pk, customer.revision
        if not customer.personalised:
            return replace(shopper, personalised=False, stored_history=NO_HISTORY)
        shopper.demographics_json = customer.demographics_json
        if customer.list_build and customer.list_scores is not None:
            shopper.prestored = customer.list_build, customer.list_scores
        shopper.snapshot_row = snapshot.customer(customer.pk) if snapshot else -1
    pk, shopper.impressions = shopper.customer_pk, rows.impressions
    anyones = trust_visit and not customer_id
    in_visit = [e for e in rows.visit_events if anyones or e.customer_pk in (None, pk)]
    if unstored_view is not None:
        in_visit += _new_view(state.catalogue.listings[unstored_view].pk, in_visit)
    as_guest = [event for event in in_visit if pk is None or event.customer_pk is None]
    events = shopper.visit_history = _history(state, in_visit)
    if pk is None:
        shopper.stored_history = events
    elif as_guest or not (
        snapshot and _is_current(snapshot, shopper.snapshot_row, shopper.revision)
    ):
        shopper.stored_history = _latest_history(shopper, pk, as_guest)
    shopper.has_guest_events = bool(as_guest)
    shopper.viewed = ints(viewed)
    if in_visit:
        shopper.viewed = np.concatenate([events.product[events.kind == VIEW], shopper.viewed])
    if len(shopper.viewed) and shopper.history.has_verdicts:
        rejected = shopper.history.is_rejected(shopper.viewed, state.store.scale)
        shopper.viewed = shopper.viewed[~rejected]
    if basket is None and in_visit:
        added, bought = (events.product[events.kind == kind] for kind in (BASKET, PURCHASE))
        shopper.basket = ints(sorted({*added.tolist()}.difference(bought.tolist())))
    return shopper


@lru_cache(maxsize=2)
def _earlier_visits(second: int, visit_is_named: bool) -> tuple[str, str]:
    """When they lie. For a caller that names no visit, the last half hour is this one."""
    now = datetime.fromtimestamp(second, UTC)
    this_visit = timedelta(seconds=0 if visit_is_named else statements.VISIT_SECONDS)
    return stamp(now - CAP_MEMORY), stamp(now - this_visit)


def _latest_history(shopper: ShopperContext, pk: int, as_guest: list[EventRow]) -> History:
    """The snapshot's history and the events since, or all of it afresh if more has changed."""
    state, row = shopper.state, shopper.snapshot_row
    if (snapshot := state.engines.snapshot) and row >= 0:
        count, last = (
            shopper.revision - snapshot.keys.customer_revisions.item(row),
            snapshot.keys.last_event_pk,
        )
        new = (
            statements.events_after(pk, last, MAX_NEW_EVENTS + 1)
            if 0 < count <= MAX_NEW_EVENTS
            else []
        )
        if len(new) == count:
            both = snapshot.data.history(row).followed_by(_history(state, new + as_guest))
            return both[np.argsort(-both.age, kind="stable")]  # one may be dated in the past
    return _history(state, statements.history(pk) + as_guest)


def _new_view(product_pk: int, in_visit: list[EventRow]) -> list[EventRow]:
    """A view at this moment, unless it would only be a reload."""
    last = max((event for event in in_visit if event.kind == VIEW), default=None)
    if last and last.product_pk == product_pk:
        return []
    return [EventRow(0, time.time(), product_pk, VIEW, None, None)]


def _is_current(snapshot: LoadedSnapshot, customer: int, revision: int) -> bool:
    return customer >= 0 and bool(snapshot.keys.customer_revisions.item(customer) == revision)


def _history(state: StoreState, rows: list[EventRow]) -> History:
    if not rows:
        return NO_HISTORY
    pks, times, product_pks, kinds, values, _ = np.array(rows, np.float64).T
    snapshot = state.engines.snapshot
    age = ages(snapshot.keys.clock, times) if snapshot else floats(np.zeros(len(rows)))
    products = state.catalogue.indices_of(product_pks.astype(np.int64))
    history = History(products, kinds.astype(np.int8), floats(values.clip(*state.store.scale)), age)
    in_order = np.lexsort([pks, np.fmax(times, -np.inf)])
    return history[in_order[products[in_order] >= 0]]
