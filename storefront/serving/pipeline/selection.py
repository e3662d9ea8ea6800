"""Fills one list from scores: exclusions, threshold, rules, the frequency cap and variety."""

from dataclasses import dataclass, field
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from recommender.arrays import Floats, Ints, Mask, distinct, ints, top
from recommender.scores import ReasonType, Scores
from storefront.serving.pipeline.candidates import CATALOGUE
from storefront.serving.pipeline.predictions import predict
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.rules import Effect, RuleEffects
from storefront.serving.pipeline.scopes import Scope, within
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.variety import store_variety


class Pick(NamedTuple):
    product: int
    score: float
    reason_type: int
    source_item: int
    rating: float
    engine: str
    level: int
    rule: str = ""


@dataclass
class Selection:
    """A list being filled, and what may still go into it."""

    shopper: ShopperContext
    request: ListRequest
    effects: RuleEffects
    limit: Ints | None  # the promotion list, within the filters and every restriction
    open: Mask  # may be offered, and is not taken yet
    late: Mask | None  # buried or capped: offered only if nothing else is left
    factors: Floats | None
    picks: list[Pick] = field(default_factory=list)
    spares: list[Pick] = field(default_factory=list)
    first_engine: str = ""

    @classmethod
    def start(
        cls,
        shopper: ShopperContext,
        request: ListRequest,
        effects: RuleEffects,
        excluded: list[Ints],
        capped: list[int],
    ) -> "Selection":
        limits = [effect.products for effect in effects.restrict]
        limits += [] if request.among is None else [distinct(ints(request.among))]
        limits += [] if request.filtered is None else [request.filtered]
        limit = reduce(within, limits) if limits else None
        may = shopper.state.availability.offered.copy()
        for products in (*excluded, ints(request.exclude), *(e.products for e in effects.block)):
            may.put(products, False)
        late = None
        if effects.bury or capped:
            late = np.zeros(len(may), bool)
            late[np.concatenate([ints(capped), *(effect.products for effect in effects.bury)])] = (
                True
            )
        return cls(shopper, request, effects, limit, may, late, _factors(len(may), effects))

    @property
    def room(self) -> int:
        return self.request.top - len(self.picks)

    def pin(self, effect: Effect) -> None:
        products = within(effect.products, self.limit)
        products = products[self.open[products]][: self.room]
        self.open[products] = False
        featured = 1.0, ReasonType.FEATURED, -1, np.nan, CATALOGUE, 0, effect.rule
        self.picks += [Pick(product, *featured) for product in products.tolist()]

    def take(self, scores: Scores, engine: str, scope: Scope) -> None:
        if not len(scores):
            return
        self.first_engine = self.first_engine or engine
        by_score = self.request.threshold is not None and not self.shopper.state.engines.rated
        if by_score and engine != self.first_engine:
            return  # another engine's scores do not measure the same thing
        if self.effects.boost and self.request.fill and not (by_score or self.request.in_order):
            scores = self._with_boosted(scores)
        admitted = self.open.take(scores.products)
        if scope.candidates is not None:
            in_scope = np.zeros(len(self.open), bool)
            in_scope.put(scope.candidates, True)
            admitted &= in_scope.take(scores.products)
        if self.request.only is not None:
            admitted &= _wanted_reason_types(self.request.only).take(scores.reason_type)
        if self.request.threshold is not None:
            scores = self._above(scores[admitted], self.request.threshold)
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
            missing[effect.products] = True
        floor = scores.values.max() / 100
        scores = scores[~missing[scores.products] | (scores.values >= floor)]
        missing[scores.products] = False
        products = np.flatnonzero(missing)
        return scores.followed_by(
            Scores.of(products, np.full(len(products), floor), ReasonType.FEATURED)
        )

    def _above(self, scores: Scores, threshold: float) -> Scores:
        if not self.shopper.state.engines.rated:
            return scores[scores.values >= threshold]
        unrated = np.isnan(scores.ratings)
        scores.ratings[unrated] = predict(self.shopper, scores.products[unrated])[0]
        return scores[scores.ratings >= threshold]

    def _best(self, scores: Scores, admitted: Mask, engine: str, scope: Scope) -> list[Pick]:
        rows = admitted.nonzero()[0]
        values = scores.values.take(rows)
        if self.factors is not None:
            values = values * self.factors[scores.products[rows]]
        best = rows.take(self._varied(scores.products.take(rows), values))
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

    def _varied(self, products: Ints, values: Floats) -> Ints:
        """The positions of the best products that repeat no name, and crowd in no family."""
        request, variety = self.request, store_variety(self.shopper.state)
        taken = ints([*request.like, *(pick.product for pick in self.picks + self.spares)])
        for count in (2 * self.room, 20 * self.room, len(values)):  # the first usually suffices
            best = top(values, count)
            kept = variety.keep(products.take(best), self.room, request.per_family, taken)
            if len(kept) == self.room or count >= len(values):
                break
        return best.take(kept)


@cache
def _wanted_reason_types(only: frozenset[ReasonType]) -> Mask:
    return np.array([reason_type in only for reason_type in ReasonType])


def _factors(size: int, effects: RuleEffects) -> Floats | None:
    if not effects.boost:
        return None
    factors = np.ones(size, np.float32)
    for effect in effects.boost:
        factors[effect.products] *= effect.factor
    return factors


def _moved_by(effects: list[Effect], pick: Pick) -> str:
    return next((effect.rule for effect in effects if pick.product in effect.products), "")
