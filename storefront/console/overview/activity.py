"""How much a store's shoppers have done, and how lately, without a scan of the events table."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from recommender.data.kinds import PURCHASE, RATING, VIEW
from storefront.customers.models import Event
from storefront.serving.runtime.engines import LoadedSnapshot
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

LATEST_ROWS = 500
NOUNS = {PURCHASE: "order", RATING: "rating", VIEW: "view"}


@dataclass(frozen=True)
class Activity:
    counts: dict[str, int]  # by noun, as of the last rebuild
    newest: dict[str, datetime]  # by noun; undated events give none
    exists: bool = False
    main: str = "order"  # what the store mostly learns from

    @property
    def latest(self) -> datetime | None:
        return self.newest.get(self.main)


def activity(state: StoreState) -> Activity:
    """The snapshot's, with the dates of the rows that were stored last."""
    known = _in_snapshot(state)
    newest = dict(known.newest)
    latest = Event.objects.filter(store=state.store).order_by("-pk")[:LATEST_ROWS]
    rows = list(latest.values_list("kind", "timestamp"))
    for kind, when in rows:
        if when and (noun := NOUNS.get(kind)):
            newest[noun] = max(when, newest.get(noun, when))
    nouns = ["rating"] if state.engines.rated else NOUNS.values()
    main = next((noun for noun in nouns if noun in newest or noun in known.counts), "order")
    return replace(known, newest=newest, exists=bool(rows), main=main)


@part(Input.ENGINES)
def _in_snapshot(state: StoreState) -> Activity:
    found = Activity({}, {})
    if (snapshot := state.engines.snapshot) is None:
        return found
    events = snapshot.data.events
    for kind, noun in NOUNS.items():
        if (rows := events.kind == kind).any():
            found.counts[noun] = _count_orders(snapshot) if kind == PURCHASE else int(rows.sum())
            if when := _date(snapshot, float(events.age[rows].min())):
                found.newest[noun] = when
    return found


def _count_orders(snapshot: LoadedSnapshot) -> int:
    """A purchase without an order id counts as an order."""
    events = snapshot.data.events
    lines = np.bincount(events.order[events.kind == PURCHASE] + 1)
    return int(lines[0] + np.count_nonzero(lines[1:]))


def _date(snapshot: LoadedSnapshot, age: float) -> datetime | None:
    clock = snapshot.keys.clock
    # Trading time stands still between days, so rounding must not push midnight back a day.
    second = clock.second(clock.days[-1] - age * (1 - 1e-6))
    return datetime.fromtimestamp(second, UTC) if second else None
