"""The queries that list products: each row's evidence, why that order, and why none."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from recommender.arrays import Ints, ints
from recommender.engines.horting.engine import Horting
from recommender.engines.peers.base import PeerEngine
from recommender.scores import ReasonType
from storefront.console.queries.evidence import Evidence, Result, name_paths, peer_group
from storefront.console.workings import peer_choices
from storefront.serving.pipeline.candidates import engine_query
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import MAX_RESULTS, Item, ListRequest
from storefront.serving.pipeline.rules import match_rules
from storefront.serving.pipeline.scopes import scopes
from storefront.serving.pipeline.selection import Selection
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.engines import LoadedEngine


def products(title: str, shopper: ShopperContext, request: ListRequest) -> Result:
    found = recommend(shopper, request)
    rows = [(item, Evidence(item.reason)) for item in found.items]
    result = Result(title, rows, customer_id=shopper.customer_id)
    if not rows:
        return replace(result, why_empty=_why_empty(shopper, request))
    result.climb = found.context if request.context else []
    loaded = shopper.state.engines.get(request.engine)
    if loaded and isinstance(loaded.engine, Horting | PeerEngine):
        _explain(result, loaded, shopper, request)
    projects = bool(loaded and loaded.engine.rates_audience)
    result.by_rating = projects and all(item.rating is not None for item in found.items)
    result.order = list(dict.fromkeys(_order(found.items, result.by_rating, shopper, request)))
    return result


def _order(
    items: list[Item], by_rating: bool, shopper: ShopperContext, request: ListRequest
) -> Iterator[str]:
    """Why a row stands above one with a higher figure, for each that does."""
    words = shopper.state.words if request.keywords else None
    tiers = words.matching(words.known(request.keywords)) if words else []
    for above, below in pairwise(items):
        upper, lower = ((item.rating or 0) if by_rating else item.score for item in (above, below))
        if round(upper, 2) >= round(lower, 2):
            continue
        if above.rule or below.rule:
            yield "The store's rules moved the rows that name them."
        elif any((above.product in tier) != (below.product in tier) for tier in tiers):
            yield "Products that match more of the words come first."
        elif above.level != below.level:
            yield "Products nearer to the chosen category come first."
        elif above.engine != below.engine:
            yield "Another engine filled up the list, and its figures do not compare."
        else:
            yield "A high rating stands lower when few customers vouch for it, as in the shop."


def _why_empty(shopper: ShopperContext, request: ListRequest) -> str:
    """Lifts each condition in turn, and names the first whose removal gives an answer."""
    state, offered = shopper.state, shopper.state.availability.offered
    if not offered.any():
        return "This store has no product that can be offered."
    if request.among is not None and not offered[ints(request.among)].any():
        return "The promotion list holds no product that is on sale."
    if request.keywords:
        tiers = state.words.matching(state.words.known(request.keywords))
        if not any(offered[tier[tier < len(offered)]].any() for tier in tiers):
            return f"No product on sale matches “{request.keywords}”."
    wider = replace(request, threshold=None, top=MAX_RESULTS)
    if request.threshold is not None and (items := recommend(shopper, wider).items):
        own = [item.score for item in items if item.engine == items[0].engine]
        ratings = [item.rating for item in items if item.rating is not None]
        best = max(ratings if state.engines.rated else own, default=None)
        reached = "" if best is None else f" The best is {best:.2f}."
        return f"Nothing reaches the threshold of {request.threshold:g}.{reached}"
    wider = replace(wider, rules=False, top=1)
    if request.rules and recommend(shopper, wider).items:
        return "The store's rules keep every one of these products out."
    if request.along_with:
        if state.engines.get(request.engine) is None:
            return "Choose an engine that is built for this store."
        return "This engine knows of no product on sale that goes with these."
    if recommend(shopper, replace(wider, repeats=True)).items:
        return "The customer has already bought or rated every one of these products."
    return "The customer has turned down every one of these products."


def _explain(
    result: Result, loaded: LoadedEngine, shopper: ShopperContext, request: ListRequest
) -> None:
    """Puts to the engine the same question that each row came from: peers depend on it."""
    engine, snapshot = loaded.engine, loaded.snapshot
    limit = Selection.start(shopper, request, match_rules(shopper, request), [], []).limit
    where = [scope.candidates for scope in scopes(shopper, request, limit)]
    own = [
        (item.product, item.reason_type, evidence)
        for item, evidence in result.products
        if item.engine == engine.name
    ]
    for scope, rows in groupby(own, lambda row: _first_holding(where, row[0])):
        query = engine_query(shopper, request, snapshot, where[scope])
        peers = engine.peers(query) if isinstance(engine, PeerEngine) else None
        for product, reason_type, evidence in rows:
            if isinstance(engine, Horting):
                evidence.add_paths(engine, engine.explain(query, product))
            elif isinstance(engine, PeerEngine) and peers and reason_type != ReasonType.TOGETHER:
                evidence.text = peer_choices(engine, query, peers, product)
                result.peer_group = result.peer_group or peer_group(
                    shopper.state.catalogue.names, engine.explain(query, product)
                )
    name_paths(snapshot, (evidence for _, evidence in result.products))


def _first_holding(where: list[Ints | None], product: int) -> int:
    return next(at for at, held in enumerate(where) if held is None or product in held)
