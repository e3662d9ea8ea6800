"""`recommend()`: the one function behind pages, console, API, commands and mail."""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from django.core.exceptions import ValidationError

from recommender.arrays import NO_INTS, Ints, ints
from recommender.query import Query
from recommender.registry import ENGINES
from recommender.scores import ReasonType
from storefront.serving.pipeline import frequency_cap
from storefront.serving.pipeline.candidates import Source, prestored, sources
from storefront.serving.pipeline.impressions import log_impression
from storefront.serving.pipeline.placements import placement_settings
from storefront.serving.pipeline.predictions import predict
from storefront.serving.pipeline.reasons import Reasons
from storefront.serving.pipeline.request import MAX_RESULTS, Answer, Item, ListRequest
from storefront.serving.pipeline.rules import Effect, match_rules
from storefront.serving.pipeline.scopes import Scope, scopes
from storefront.serving.pipeline.selection import Pick, Selection
from storefront.serving.pipeline.shopper import ShopperContext

REASON_TYPES = list(ReasonType)


def recommend(shopper: ShopperContext, ask: ListRequest) -> Answer:
    """Works from what `load_context` read and the process holds. Raises `ValidationError` by field."""
    started = time.perf_counter()
    check(ask)
    shelf = shopper.state.shelf
    own = Query(shopper.history, viewed=shopper.viewed, basket=shopper.basket, repeats=ask.repeats)
    live, excluded = own, own.excluded
    if ask.like or ask.along_with:
        live = Query(viewed=shelf.find(ask.like), basket=shelf.find(ask.along_with))
        # What they viewed in this visit may still be similar to the product in front of them.
        unviewed = replace(own, viewed=NO_INTS)
        excluded = np.concatenate([unviewed.excluded, live.excluded])
    effects = match_rules(shopper, ask)
    selection = Selection.start(shopper, ask, effects, excluded, _resting(shopper, ask))
    for effect in [*effects.pin, *(Effect("", shelf.find([pk])) for pk in ask.pins)]:
        selection.pin(effect)
    where = list(scopes(shopper, ask, selection.limit))
    stored = prestored(shopper, ask) if selection.limit is None else None
    if stored:
        selection.take(stored.score(None), stored.engine, where[-1])
    from_store = bool(stored) and not selection.room
    search = _search_order(sources(shopper, ask, live), where, ask.engine)
    while selection.room and (step := next(search, None)):
        source, scope = step
        selection.take(source.score(scope.candidates), source.engine, scope)
    picks = _projected(shopper, selection.finished()) if ask.project else selection.finished()
    items = _items(shopper, picks, own if live is own else None)
    key = log_impression(shopper, ask, items) if ask.shown else ""
    return Answer(
        key, items, _reached(shopper, where, items), from_store, time.perf_counter() - started
    )


def check(ask: ListRequest) -> None:
    if ask.engine not in ENGINES:
        names = ", ".join(ENGINES)
        raise ValidationError({"engine": f"There is no engine {ask.engine!r}. Engines: {names}."})
    if not 1 <= ask.top <= MAX_RESULTS:
        raise ValidationError({"top": f"The list length is from 1 to {MAX_RESULTS}."})
    if ask.threshold is not None and not math.isfinite(ask.threshold):
        raise ValidationError({"threshold": "The threshold is a number."})


def _search_order(
    available: Iterable[Source], where: list[Scope], engine: str
) -> Iterator[tuple[Source, Scope]]:
    """A named engine climbs alone first, as in the report. The rest fill each level in turn."""
    others = []
    for source in available:
        if source.engine == engine != "auto":
            yield from ((source, scope) for scope in where)
        else:
            others.append(source)
    yield from ((source, scope) for scope in where for source in others)


def _resting(shopper: ShopperContext, ask: ListRequest) -> Ints:
    if not ask.shown or not shopper.shown_before:
        return NO_INTS
    placement = placement_settings(shopper.state, ask.placement)
    return shopper.state.shelf.find(frequency_cap.resting(shopper.shown_before, placement))


def _projected(shopper: ShopperContext, picks: list[Pick]) -> list[Pick]:
    unrated = [pick.place for pick in picks if math.isnan(pick.rating)]
    if not (unrated and shopper.state.rated and len(shopper.history.ratings[0])):
        return picks
    ratings = dict(zip(unrated, predict(shopper, ints(unrated))[0].tolist(), strict=True))
    return [pick._replace(rating=ratings.get(pick.place, pick.rating)) for pick in picks]


def _items(shopper: ShopperContext, picks: list[Pick], own: Query | None) -> list[Item]:
    shelf = shopper.state.shelf
    reason = Reasons(shelf.names, own).worded
    return [
        Item(
            shelf.pks.item(place),
            shelf.ids[place],
            shelf.names[place],
            score,
            None if math.isnan(rating) else rating,
            engine,
            REASON_TYPES[reason_type],
            reason(REASON_TYPES[reason_type], source_item),
            rule,
            level,
        )
        for place, score, reason_type, source_item, rating, engine, level, rule in picks
    ]


def _reached(shopper: ShopperContext, where: list[Scope], items: list[Item]) -> list[list[str]]:
    paths = shopper.state.shelf.lattice.paths
    furthest = max((item.level for item in items), default=0)
    return [[paths[category] for category in scope.categories] for scope in where[: furthest + 1]]
