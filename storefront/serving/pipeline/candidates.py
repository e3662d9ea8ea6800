"""Where scores come from, in order of preference. All of them answer in shelf places."""

from collections.abc import Callable, Iterator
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
from storefront.serving.runtime.catalogue import CatalogueIndex
from storefront.serving.runtime.state import LoadedSnapshot, Model

CATALOGUE = "catalogue"
PROFILE_PRODUCTS = 20


@dataclass(frozen=True)
class Source:
    engine: str
    score: Callable[[Ints | None], Scores]


def sources(shopper: ShopperContext, ask: ListRequest, live: Query) -> Iterator[Source]:
    """`live` is the question in shelf places."""
    state = shopper.state
    if ask.in_order:
        yield Source(CATALOGUE, lambda _: _in_order(state.shelf.find(ask.among or ())))
        return
    present = np.concatenate([live.viewed, live.basket])
    if ask.fill and len(present) and not (state.frame and len(state.frame.known(present))):
        yield Source(CATALOGUE, partial(_alike, shopper, live))  # no engine knows them yet
    for model in state.models(ask.engine):
        if ask.fill or model.engine.name == ask.engine:
            yield Source(model.engine.name, partial(_score, model, shopper, ask))
    if ask.fill:
        yield Source(CATALOGUE, partial(_alike, shopper, live))
        yield Source(CATALOGUE, partial(_newest, state.shelf))


def prestored(shopper: ShopperContext, ask: ListRequest) -> Source | None:
    """The pre-stored list, if the customer is unchanged and the question adds nothing."""
    adds = ask.among is not None or ask.keywords or ask.context or ask.like or ask.along_with
    in_visit = len(shopper.viewed) or len(shopper.basket) or len(shopper.visit_history)
    if not shopper.prestored or ask.engine != "auto" or ask.repeats or adds or in_visit:
        return None
    model, (folder, packed) = shopper.state.model("auto"), shopper.prestored
    if model is None or model.build.folder != folder:
        return None
    return Source("auto", lambda _: _on_shelf(unpack(packed), model.frame))


def engine_query(
    shopper: ShopperContext, ask: ListRequest, frame: LoadedSnapshot, candidates: Ints | None = None
) -> Query:
    """The question as an engine of this snapshot gets it."""
    if ask.like or ask.along_with:
        viewed, basket = (frame.known(frame.shelf.find(pks)) for pks in (ask.like, ask.along_with))
        query = Query(changed=True, viewed=viewed, basket=basket)
    else:
        query = shopper.query(frame)
    if candidates is None and not ask.keywords and not ask.repeats:
        return query
    return replace(
        query,
        keywords=frame.data.catalogue.words.known(ask.keywords) if ask.keywords else NO_INTS,
        candidates=None if candidates is None else frame.known(candidates),
        repeats=ask.repeats,
    )


def _score(
    model: Model, shopper: ShopperContext, ask: ListRequest, candidates: Ints | None
) -> Scores:
    query = engine_query(shopper, ask, model.frame, candidates)
    if query.candidates is not None and not len(query.candidates):
        return NO_SCORES
    return _on_shelf(model.engine.score(query), model.frame)


def _on_shelf(scores: Scores, frame: LoadedSnapshot) -> Scores:
    products, source_item = (
        frame.to_shelf.take(scores.products),
        frame.to_shelf.take(scores.source_item),
    )
    return Scores(products, scores.values, scores.reason_type, source_item, scores.ratings)


def _in_order(places: Ints) -> Scores:
    places = ints(list(dict.fromkeys(places.tolist())))
    return Scores.of(places, 1 / (1 + np.arange(len(places))), ReasonType.SEEN)


def _alike(shopper: ShopperContext, live: Query, candidates: Ints | None) -> Scores:
    """By the live catalogue's words, so it also serves products newer than the snapshot."""
    liked, weights = live.liked(shopper.state.store.scale, half_life=30)
    if not len(liked):
        return NO_SCORES
    words = shopper.state.shelf.words
    strongest = np.argsort(-weights, kind="stable")[:PROFILE_PRODUCTS]
    likeness = np.array(
        [weights[at] * row_sum(words.postings, *row(words.vectors, liked[at])) for at in strongest]
    )
    found = np.flatnonzero(likeness.any(axis=0))
    source_item = liked[strongest][likeness[:, found].argmax(axis=0)]
    return Scores.of(
        found, likeness[:, found].mean(axis=0).clip(0, 1), ReasonType.ALIKE, source_item
    )


def _newest(shelf: CatalogueIndex, candidates: Ints | None) -> Scores:
    places = np.arange(len(shelf)) if candidates is None else candidates
    return Scores.of(places[::-1], np.zeros(len(places)), ReasonType.NEW)
