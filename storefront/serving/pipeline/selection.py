"""Fills one list from scores: narrowing, threshold, rules and rotation."""

from dataclasses import dataclass, field
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from recommender.arrays import Floats, Ints, Mask, distinct, top
from recommender.scores import ReasonType, Scores
from storefront.serving.pipeline.candidates import CATALOGUE
from storefront.serving.pipeline.predictions import predict
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.rules import Effect, RuleEffects
from storefront.serving.pipeline.scopes import Scope, within
from storefront.serving.pipeline.shopper import ShopperContext


class Pick(NamedTuple):
    place: int
    score: float
    reason_type: int
    source_item: int
    rating: float
    engine: str
    level: int
    rule: str = ""


@dataclass
class Selection:
    """Masks have a last, false cell, which is where a deleted product's place of -1 points."""

    shopper: ShopperContext
    ask: ListRequest
    effects: RuleEffects
    limit: Ints | None  # the promotion list, within every restriction
    open: Mask  # may be offered, and is not taken yet
    late: Mask | None  # buried or resting: offered only if nothing else is left
    factors: Floats | None
    picks: list[Pick] = field(default_factory=list)
    spares: list[Pick] = field(default_factory=list)
    first_engine: str = ""

    @classmethod
    def start(
        cls,
        shopper: ShopperContext,
        ask: ListRequest,
        effects: RuleEffects,
        excluded: Ints,
        resting: Ints,
    ) -> "Selection":
        shelf = shopper.state.shelf
        limits = [effect.places for effect in effects.restrict]
        limits += [] if ask.among is None else [distinct(shelf.find(ask.among))]
        limit = reduce(within, limits) if limits else None
        may = shelf.offered_or_gone.copy()
        for places in (excluded, shelf.find(ask.exclude), *(e.places for e in effects.block)):
            may.put(places, False)
        late = None
        if effects.bury or len(resting):
            late = np.zeros(len(may), bool)
            late[np.concatenate([resting, *(effect.places for effect in effects.bury)])] = True
        return cls(shopper, ask, effects, limit, may, late, _factors(shopper, ask, effects))

    @property
    def room(self) -> int:
        return self.ask.top - len(self.picks)

    def pin(self, effect: Effect) -> None:
        places = within(effect.places, self.limit)
        places = places[self.open[places]][: self.room]
        self.open[places] = False
        featured = 1.0, ReasonType.FEATURED, -1, np.nan, CATALOGUE, 0, effect.rule
        self.picks += [Pick(place, *featured) for place in places.tolist()]

    def take(self, scores: Scores, engine: str, scope: Scope) -> None:
        if not len(scores):
            return
        self.first_engine = self.first_engine or engine
        by_score = self.ask.threshold is not None and not self.shopper.state.rated
        if by_score and engine != self.first_engine:
            return  # another engine's scores do not measure the same thing
        if self.effects.boost and self.ask.fill and not (by_score or self.ask.in_order):
            scores = self._with_boosted(scores)
        admitted = self.open.take(scores.products)
        if scope.candidates is not None:
            in_scope = np.zeros(len(self.open), bool)
            in_scope.put(scope.candidates, True)
            admitted &= in_scope.take(scores.products)
        if self.ask.only is not None:
            admitted &= _wanted_reason_types(self.ask.only).take(scores.reason_type)
        if self.ask.threshold is not None:
            scores = self._above(scores[admitted], self.ask.threshold)
            admitted = np.ones(len(scores), bool)
        if self.late is not None:
            late = self.late[scores.products]
            self.spares += self._best(scores, admitted & late, engine, scope)
            admitted &= ~late
        self.picks += self._best(scores, admitted, engine, scope)

    def finished(self) -> list[Pick]:
        picks = self.picks + self.spares[: self.room]
        moving = [*self.effects.bury, *self.effects.boost, *self.effects.restrict]
        return (
            [pick._replace(rule=pick.rule or _moved_by(moving, pick)) for pick in picks]
            if moving
            else picks
        )

    def _with_boosted(self, scores: Scores) -> Scores:
        """Boosted products that the engine passed over start from a hundredth of its best score."""
        missing = np.zeros(len(self.open), bool)
        for effect in self.effects.boost:
            missing[effect.places] = True
        floor = scores.values.max() / 100
        scores = scores[~missing[scores.products] | (scores.values >= floor)]
        missing[scores.products] = False
        places = np.flatnonzero(missing)
        return scores.followed_by(
            Scores.of(places, np.full(len(places), floor), ReasonType.FEATURED)
        )

    def _above(self, scores: Scores, threshold: float) -> Scores:
        if not self.shopper.state.rated:
            return scores[scores.values >= threshold]
        unrated = np.isnan(scores.ratings)
        scores.ratings[unrated] = predict(self.shopper, scores.products[unrated])[0]
        return scores[scores.ratings >= threshold]

    def _best(self, scores: Scores, admitted: Mask, engine: str, scope: Scope) -> list[Pick]:
        rows = admitted.nonzero()[0]
        values = scores.values.take(rows)
        if self.factors is not None:
            values = values * self.factors[scores.products[rows]]
        best = rows.take(top(values, self.room))
        self.open.put(scores.products.take(best), False)
        columns = (
            scores.products,
            scores.values,
            scores.reason_type,
            scores.source_item,
            scores.ratings,
        )
        cells = zip(*[column.take(best).tolist() for column in columns], strict=True)
        engines, level = {ReasonType.FEATURED: CATALOGUE}, scope.level
        return [Pick._make((*row, engines.get(row[2], engine), level, "")) for row in cells]


@cache
def _wanted_reason_types(only: frozenset[ReasonType]) -> Mask:
    return np.array([reason_type in only for reason_type in ReasonType])


def _factors(shopper: ShopperContext, ask: ListRequest, effects: RuleEffects) -> Floats | None:
    if not ask.boosts and not effects.boost:
        return None
    shelf = shopper.state.shelf
    factors = np.ones(len(shelf), np.float32)
    boosted = shelf.find(ask.boosts)
    factors[boosted] = [ask.boosts[pk] for pk in shelf.pks[boosted].tolist()]
    for effect in effects.boost:
        factors[effect.places] *= effect.factor
    return factors


def _moved_by(effects: list[Effect], pick: Pick) -> str:
    return next((effect.rule for effect in effects if pick.place in effect.places), "")
