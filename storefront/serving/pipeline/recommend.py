"""`recommend()`: the pipeline that makes every list."""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from django.core.exceptions import ValidationError

from recommender.arrays import NO_INTS, ints
from recommender.query import Query
from recommender.reasons import Reasons
from recommender.registry import ENGINES
from recommender.scores import ReasonType
from storefront.serving.pipeline.candidates import Source, prestored, sources
from storefront.serving.pipeline.frequency_cap import capped
from storefront.serving.pipeline.predictions import predict
from storefront.serving.pipeline.request import MAX_RESULTS, Item, ListRequest, Recommendations
from storefront.serving.pipeline.rules import Effect, match_rules
from storefront.serving.pipeline.scopes import Scope, scopes
from storefront.serving.pipeline.selection import Pick, Selection
from storefront.serving.pipeline.shopper import ShopperContext

REASON_TYPES = list(ReasonType)


def recommend(shopper: ShopperContext, request: ListRequest) -> Recommendations:
    """Makes one list from what the process holds. Raises `ValidationError` by field."""
    started = time.perf_counter()
    check(request)
    own = Query(
        shopper.history, viewed=shopper.viewed, basket=shopper.basket, repeats=request.repeats
    )
    query, excluded = own, [own.excluded]
    if request.like or request.along_with:
        query = Query(viewed=ints(request.like), basket=ints(request.along_with))
        # What they viewed in this visit may still be similar to the product in front of them.
        excluded = [replace(own, viewed=NO_INTS).excluded, query.excluded]
    if request.repeats and request.rules:  # only staff ask without rules, and may see these
        excluded.append(shopper.rejected)
    effects = match_rules(shopper, request)
    selection = Selection.start(shopper, request, effects, excluded, capped(shopper, request))
    for effect in [*effects.pin, *(Effect("", ints([product])) for product in request.pins)]:
        selection.pin(effect)
    where = list(scopes(shopper, request, selection.limit))
    stored = prestored(shopper, request) if selection.limit is None else None
    if stored:
        selection.take(stored.score(None), stored.engine, where[-1])
    from_store = bool(stored) and not selection.room
    _fill(selection, query, where)
    if request.filtered is not None and request.fill and (request.only or request.per_family):
        # Too few related or varied products may pass a filter. The others follow.
        selection.request = replace(request, only=None, per_family=0)
        _fill(selection, query, where)
    picks = _projected(shopper, selection.finished()) if request.project else selection.finished()
    state = shopper.state
    reasons = Reasons(
        state.catalogue.names, state.availability.visible, own if query is own else None
    )
    items = _items(shopper, picks, reasons)
    reached = _reached(shopper, where, items)
    return Recommendations(items, reached, from_store, time.perf_counter() - started)


def check(request: ListRequest) -> None:
    if request.engine not in ENGINES:
        unknown = f"There is no engine {request.engine!r}. Engines: {', '.join(ENGINES)}."
        raise ValidationError({"engine": unknown})
    if not 1 <= request.top <= MAX_RESULTS:
        raise ValidationError({"top": f"The list length is from 1 to {MAX_RESULTS}."})
    if request.threshold is not None and not math.isfinite(request.threshold):
        raise ValidationError({"threshold": "The threshold is a number."})


def _fill(selection: Selection, query: Query, where: list[Scope]) -> None:
    request = selection.request
    search = _search_order(sources(selection.shopper, request, query), where, request.engine)
    while selection.room and (step := next(search, None)):
        source, scope = step
        selection.take(source.score(scope.candidates), source.engine, scope)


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


def _projected(shopper: ShopperContext, picks: list[Pick]) -> list[Pick]:
    unrated = [pick.product for pick in picks if math.isnan(pick.rating)]
    if not (unrated and shopper.state.engines.rated and len(shopper.history.ratings[0])):
        return picks
    ratings = dict(zip(unrated, predict(shopper, ints(unrated))[0].tolist(), strict=True))
    return [pick._replace(rating=ratings.get(pick.product, pick.rating)) for pick in picks]


def _items(shopper: ShopperContext, picks: list[Pick], reasons: Reasons) -> list[Item]:
    ids, names = shopper.state.catalogue.ids, shopper.state.catalogue.names
    return [
        Item(
            product,
            ids[product],
            names[product],
            score,
            None if math.isnan(rating) else rating,
            engine,
            REASON_TYPES[reason_type],
            reasons.worded(product, REASON_TYPES[reason_type], source_item),
            rule,
            level,
        )
        for product, score, reason_type, source_item, rating, engine, level, rule in picks
    ]


def _reached(shopper: ShopperContext, where: list[Scope], items: list[Item]) -> list[list[str]]:
    paths = shopper.state.catalogue.category_paths
    furthest = max((item.level for item in items), default=0)
    return [[paths[category] for category in scope.categories] for scope in where[: furthest + 1]]
