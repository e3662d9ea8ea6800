"""Test cases from the store's own past: a query, and the products that were then chosen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import islice

import numpy as np

from recommender.arrays import (
    Floats,
    Ints,
    Mask,
    floats,
    ints,
    is_in,
    last_of_each,
    places_from_end,
)
from recommender.data.dataset import Dataset
from recommender.data.events import PURCHASE, VIEW, Events
from recommender.query import Query

LAUNCHES = 100
LATER_VIEWS = 0.25


class Situation(StrEnum):
    DISCOVER = "discover"  # a known customer, and products new to them
    REORDER = "reorder"  # the same, with repeats allowed
    BASKET = "basket"
    VISIT = "visit"

    @classmethod
    def of(cls, query: Query) -> "Situation":
        if query.in_visit:
            return cls.BASKET if len(query.basket) else cls.VISIT
        return cls.REORDER if query.repeats else cls.DISCOVER


# The most products that a case is given, and the most cases that one session gives.
BREAKS = {Situation.BASKET: (6, 3), Situation.VISIT: (15, 8)}


@dataclass(frozen=True)
class Case:
    query: Query
    wanted: Ints  # sorted
    gains: Floats  # how much each wanted product counts, up to 1


@dataclass(frozen=True)
class Split:
    """What the engines may know of a store, and the events that they are asked to foresee."""

    past: Dataset
    future: Dataset
    unlaunched: Mask  # products first met after both, which nobody could have chosen

    @classmethod
    def at(cls, data: Dataset, age: float, length: float) -> "Split":
        """The store as it stood at some moment, and the period that followed."""
        following = (data.events.age <= age) & (data.events.age >= age - length)
        first = np.full(data.n_products, -np.inf, np.float32)
        np.maximum.at(first, data.events.product, data.events.age)
        unlaunched = (first < age - length) & (first >= 0)
        return cls(data.before(age), replace(data, events=data.events[following]), unlaunched)

    @classmethod
    def fold(cls, data: Dataset, fold: int, folds: int) -> "Split":
        """Leaves out a run of whole orders and visits, the latest for fold 0.

        Later sessions are known too, and are as old as they are far from the run. So recency
        means what it will mean in a request.
        """
        events = data.events
        ages = events.age[last_of_each(events.session)]
        rank = np.argsort(np.argsort(ages, kind="stable"))
        hidden = (rank * folds // max(len(rank), 1) == fold)[events.session]
        ages = ages[events.session]
        newest, oldest = ages[hidden].min(initial=np.inf), ages[hidden].max(initial=0)
        distance = np.where(ages >= oldest, ages - oldest, np.abs(np.fmin(newest, oldest) - ages))
        past = replace(events, age=floats(distance))[~hidden]
        past = past[np.lexsort([-past.age, past.customer])]
        future = replace(data, events=events[hidden])
        return cls(replace(data, events=past), future, np.zeros(data.n_products, bool))

    def cases(self, situation: Situation, most: int, rng: np.random.Generator) -> list[Case]:
        if situation in (Situation.DISCOVER, Situation.REORDER):
            return list(islice(self._customers(situation is Situation.REORDER, rng), most))
        return list(islice(self._sessions(situation, rng), most))

    def launch_cases(self, situation: Situation, most: int, rng: np.random.Generator) -> list[Case]:
        """Cases about products that the past had not met, which are too rare to learn by chance.

        In turn: what goes with such a product, and which of them goes with the others.
        """
        if situation not in BREAKS:
            return []
        is_new = np.bincount(self.past.events.product, minlength=self.past.n_products) == 0
        steps, cases = self._steps(situation), list[Case]()
        others = np.unique(steps.product[is_new[steps.product]])
        for session in rng.permutation(np.unique(steps.visit[is_new[steps.product]]))[: most // 2]:
            products = steps.product[slice(*steps.visit.searchsorted([session, session + 1]))]
            new, old = products[is_new[products]], products[~is_new[products]]
            if not len(old):
                continue
            rivals = np.union1d(new, rng.permutation(others)[:LAUNCHES])
            for given, wanted, among in (
                (new[:1], np.setdiff1d(products, new[:1]), None),
                (old[: rng.integers(1, 5)], np.unique(new), ints(rivals)),
            ):
                part = "basket" if situation is Situation.BASKET else "viewed"
                query = replace(Query(candidates=among), **{part: given})
                cases.append(Case(query, wanted, floats(np.ones(len(wanted)))))
        return cases

    def _customers(self, repeats: bool, rng: np.random.Generator) -> Iterator[Case]:
        if repeats and not (self.past.events.kind == PURCHASE).any():
            return
        taken = self.future.customer_products()
        for customer in rng.permutation(np.flatnonzero(np.diff(taken.indptr))).tolist():
            query = Query.of_customer(self.past, customer, repeats=repeats)
            cells = slice(*taken.indptr[customer : customer + 2])
            allowed = ~is_in(taken.indices[cells], query.excluded)
            if len(query.history) and allowed.any():
                yield Case(query, taken.indices[cells][allowed], taken.data[cells][allowed])

    def _sessions(self, situation: Situation, rng: np.random.Generator) -> Iterator[Case]:
        """Breaks sessions off at random steps. A longer one gives more cases, up to a limit."""
        steps, (longest, most) = self._steps(situation), BREAKS[situation]
        starts = np.flatnonzero(np.diff(steps.visit, prepend=-1))
        lengths = np.diff(starts, append=len(steps))
        session = np.arange(len(starts)).repeat(lengths)
        given = np.arange(len(steps)) - starts[session]
        breaks = rng.permutation(np.flatnonzero((given > 0) & (given <= longest)))
        for at in breaks[places_from_end(session[breaks]) < most].tolist():
            start = at - given[at]
            events = steps[start : start + lengths[session[at]]]
            yield from self._broken_off(situation, events, given[at], rng)

    def _steps(self, situation: Situation) -> Events:
        """The events of each session, numbered as `visit`. Views keep their repeats."""
        future = self.future
        kind = PURCHASE if situation is Situation.BASKET else VIEW
        if kind == PURCHASE or (future.events.kind == VIEW).any():
            future = replace(future, events=future.events[future.events.kind == kind])
        rows = future.steps
        if (future.events.kind == VIEW).any():
            rows = np.flatnonzero(future.counted)
            rows = rows[np.argsort(future.events.session[rows], kind="stable")]
        return replace(future.events[rows], visit=future.events.session[rows])

    def _broken_off(
        self, situation: Situation, session: Events, given: int, rng: np.random.Generator
    ) -> Iterator[Case]:
        """Half of the known customers come as guests, and half of the visits allow repeats."""
        products, customer = session.product, int(session.customer[0])
        query = (
            Query.of_customer(self.past, customer) if customer >= 0 and rng.integers(2) else Query()
        )
        rest = products[given:]
        if situation is Situation.BASKET:
            query, gains = replace(query, basket=products[:given]), floats(np.ones(len(rest)))
        else:
            repeats = bool(session.kind[0] == VIEW and rng.integers(2))
            query = replace(query, viewed=products[:given], repeats=repeats)
            rest = rest[~is_in(rest, query.excluded)][:3]
            gains = floats(LATER_VIEWS ** np.arange(len(rest)))
        wanted, first = np.unique(rest, return_index=True)
        allowed = ~is_in(wanted, query.excluded)
        if allowed.any():
            yield Case(query, wanted[allowed], gains[first][allowed])
