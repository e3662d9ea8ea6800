"""Test cases from the store's own past: a query, and the products that were then chosen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import islice

import numpy as np

from recommender.arrays import Floats, Ints, floats, is_in
from recommender.data.dataset import Dataset
from recommender.data.events import PURCHASE, VIEW, Events
from recommender.query import Query

LONGEST_PREFIX = 6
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


@dataclass(frozen=True)
class Case:
    query: Query
    wanted: Ints  # sorted
    gains: Floats  # how much each wanted product counts, up to 1


@dataclass(frozen=True)
class TemporalSplit:
    """The store as it stood at some moment, and the period that followed."""

    past: Dataset
    future: Dataset

    @classmethod
    def at(cls, data: Dataset, age: float, length: float) -> "TemporalSplit":
        """The future holds only products that the past had met."""
        past, events = data.before(age), data.events
        met = np.zeros(data.n_products, bool)
        met[past.events.product] = True
        following = (events.age <= age) & (events.age >= age - length) & met[events.product]
        return cls(past, replace(data, events=events[following]))

    def cases(self, situation: Situation, most: int, rng: np.random.Generator) -> list[Case]:
        if situation in (Situation.DISCOVER, Situation.REORDER):
            return list(islice(self._customers(situation is Situation.REORDER, rng), most))
        return list(islice(self._sessions(situation, rng), most))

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
        """A session is broken off at a random step. Half of the known customers come as guests."""
        steps = self._steps(situation)
        sessions = np.split(np.arange(len(steps)), np.flatnonzero(np.diff(steps.session)) + 1)
        sessions = [rows for rows in sessions if len(rows) > 1]
        for turn in range(3):
            for at in rng.permutation(len(sessions)).tolist():
                if len(rows := sessions[at]) > 1 + 2 * turn:
                    yield from self._broken_off(situation, steps[rows], rng)

    def _steps(self, situation: Situation) -> Events:
        future = self.future
        kind = PURCHASE if situation is Situation.BASKET else VIEW
        if kind == PURCHASE or (future.events.kind == VIEW).any():
            future = replace(future, events=future.events[future.events.kind == kind])
        steps = future.events[future.steps]
        return replace(steps, visit=future.events.session[future.steps])

    def _broken_off(
        self, situation: Situation, session: Events, rng: np.random.Generator
    ) -> Iterator[Case]:
        products, customer = session.product, int(session.customer[0])
        if situation is Situation.VISIT:  # a visit may be joined at any point
            products = products[rng.integers(max(1, len(products) - 1)) * rng.integers(2) :]
        given = rng.integers(1, min(len(products), LONGEST_PREFIX + 1))
        query = (
            Query.of_customer(self.past, customer) if customer >= 0 and rng.integers(2) else Query()
        )
        rest, gains = products[given:], floats(np.ones(len(products) - given))
        if situation is Situation.BASKET:
            query = replace(query, basket=products[:given])
        else:
            query = replace(query, viewed=products[:given])
            rest, gains = rest[:3], floats(LATER_VIEWS ** np.arange(len(rest)))[:3]
        allowed = np.flatnonzero(~is_in(rest, query.excluded))
        if len(allowed):
            order = allowed[np.argsort(rest[allowed])]
            yield Case(query, rest[order], gains[order])
