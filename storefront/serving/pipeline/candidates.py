"""Where candidates and their scores come from, in order of preference."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from recommender.arrays import NO_INTS, Ints, ints, row
from recommender.engines.neighbours import row_sum
from recommender.query import Query
from recommender.scores import NO_SCORES, ReasonType, Scores
from storefront.serving.packing import unpack
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.engines import LoadedEngine, LoadedSnapshot

CATALOGUE = "catalogue"
PROFILE_PRODUCTS = 20


@dataclass(frozen=True)
class Source:
    engine: str
    score: Callable[[Ints | None], Scores]  # given the candidates, or None for all


def sources(shopper: ShopperContext, request: ListRequest, query: Query) -> Iterator[Source]:
    """`query` is the question about the live catalogue, whose products an engine may not know."""
    engines, reason_type = shopper.state.engines, request.in_order
    if reason_type is not None:
        yield Source(CATALOGUE, lambda _: _in_order(request.among or (), reason_type))
        return
    present, snapshot = np.concatenate([query.viewed, query.basket]), engines.snapshot
    if request.fill and len(present) and not (snapshot and len(snapshot.known(present))):
        yield Source(CATALOGUE, partial(_alike, shopper, query))  # no engine knows them yet
    for loaded in engines.with_fallbacks(request.engine):
        if request.fill or loaded.engine.name == request.engine:
            yield Source(loaded.engine.name, partial(_score, loaded, shopper, request))
    if request.fill:
        yield Source(CATALOGUE, partial(_alike, shopper, query))
        yield Source(CATALOGUE, partial(_newest, len(shopper.state.catalogue)))


def prestored(shopper: ShopperContext, request: ListRequest) -> Source | None:
    """The pre-stored list, if the customer is unchanged and the request adds nothing."""
    adds = request.keywords or request.context or request.like or request.along_with
    in_visit = len(shopper.viewed) or len(shopper.basket) or len(shopper.visit_history)
    if not shopper.prestored or request.engine != "auto" or request.repeats or adds or in_visit:
        return None
    loaded, (folder, packed) = shopper.state.engines.get("auto"), shopper.prestored
    if loaded is None or loaded.build.folder != folder:
        return None
    return Source("auto", lambda _: unpack(packed))


def engine_query(
    shopper: ShopperContext,
    request: ListRequest,
    snapshot: LoadedSnapshot,
    candidates: Ints | None = None,
) -> Query:
    """The question as an engine of this snapshot gets it."""
    if request.like or request.along_with:
        viewed, basket = (snapshot.known(ints(each)) for each in (request.like, request.along_with))
        query = Query(changed=True, viewed=viewed, basket=basket)
    else:
        query = shopper.query(snapshot)
    if candidates is None and not request.keywords and not request.repeats:
        return query
    words = snapshot.data.catalogue.words
    return replace(
        query,
        keywords=words.known(request.keywords) if request.keywords else NO_INTS,
        candidates=None if candidates is None else snapshot.known(candidates),
        repeats=request.repeats,
    )


def _score(
    loaded: LoadedEngine, shopper: ShopperContext, request: ListRequest, candidates: Ints | None
) -> Scores:
    query = engine_query(shopper, request, loaded.snapshot, candidates)
    if query.candidates is not None and not len(query.candidates):
        return NO_SCORES
    return loaded.engine.score(query)


def _in_order(products: Sequence[int], reason_type: ReasonType) -> Scores:
    once = list(dict.fromkeys(products))
    return Scores.of(once, 1 / (1 + np.arange(len(once))), reason_type)


def _alike(shopper: ShopperContext, query: Query, candidates: Ints | None) -> Scores:
    """Likeness by the live catalogue's words, for products newer than the snapshot too."""
    liked, weights = query.liked(shopper.state.store.scale, half_life=30)
    if not len(liked):
        return NO_SCORES
    words, size = shopper.state.words, len(shopper.state.catalogue)
    indexed = np.flatnonzero(liked < words.vectors.shape[0])
    if not len(
        strongest := indexed[np.argsort(-weights[indexed], kind="stable")[:PROFILE_PRODUCTS]]
    ):
        return NO_SCORES
    likeness = np.array(
        [weights[at] * row_sum(words.postings, *row(words.vectors, liked[at])) for at in strongest]
    )
    likeness[np.arange(len(strongest)), liked[strongest]] = 0  # no product is like itself
    found = np.flatnonzero(likeness[:, :size].any(axis=0))
    source_item = liked[strongest][likeness[:, found].argmax(axis=0)]
    values = likeness[:, found].mean(axis=0).clip(0, 1)
    return Scores.of(found, values, ReasonType.ALIKE, source_item)


def _newest(size: int, candidates: Ints | None) -> Scores:
    products = np.arange(size) if candidates is None else candidates
    return Scores.of(products[::-1], np.zeros(len(products)), ReasonType.NEW)
