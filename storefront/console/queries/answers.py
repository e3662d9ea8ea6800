"""Answers a valid query form by `recommend()`, and finds the evidence for each row."""

from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from recommender.arrays import Ints, ints
from recommender.engines.horting.engine import MAX_AUDIENCE_PRODUCTS, Horting
from recommender.engines.peers.base import PeerEngine
from recommender.query import Query
from recommender.scores import ReasonType
from storefront.console.queries.evidence import Evidence, name_paths, peer_group
from storefront.console.queries.forms import QueryForm
from storefront.serving.pipeline import reverse
from storefront.serving.pipeline.candidates import engine_query
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import Item, ListRequest
from storefront.serving.pipeline.rules import match_rules
from storefront.serving.pipeline.scopes import scopes
from storefront.serving.pipeline.selection import Selection
from storefront.serving.pipeline.shopper import ShopperContext, load_context
from storefront.serving.runtime.engines import LoadedEngine
from storefront.serving.runtime.state import StoreState

ASSOCIATION = frozenset(ReasonType) - {ReasonType.POPULAR, ReasonType.NEW, ReasonType.WELL_RATED}


@dataclass
class Result:
    title: str
    products: list[tuple[Item, Evidence]] = field(default_factory=list)
    customers: list[tuple[reverse.Match, Evidence]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    climb: list[list[str]] = field(default_factory=list)
    peer_group: tuple[str, list[str]] | None = None
    customer_id: str = ""  # whom the products are for
    persona: str = ""


def answer(form: QueryForm) -> Result:
    values = form.cleaned_data
    customer, keywords, chosen = values["customer"], values.get("keywords", ""), form.chosen
    shopper = load_context(form.state, customer.external_id if customer else "")
    common = ListRequest(
        values["engine"],
        values["length"],
        threshold=values["threshold"],
        rules=values["rules"],
        context=[values["context"].pk] if values["context"] else [],
    )
    match values["query"]:
        case "promotions":
            request = replace(common, among=chosen, repeats=values["repeats"])
            result = _products(f"Promotions for {customer}", shopper, request)
            return replace(result, persona=customer.persona if customer.simulated else "")
        case "search":
            request = replace(common, keywords=keywords, repeats=values["repeats"])
            return _products(f"Products for “{keywords}”", shopper, request)
        case "associated":
            request = replace(common, along_with=chosen or (), only=ASSOCIATION, fill=False)
            return _products(f"Associated with {_named(form)}", load_context(form.state), request)
        case "customers":
            return _audience(f"Customers for {_named(form)}", form, chosen or [], "")
        case "keyword-customers":
            return _audience(f"Customers for “{keywords}”", form, [], keywords)
    return _related(f"Customers related to {customer}", shopper, values["engine"], values["length"])


def _named(form: QueryForm) -> str:
    names, chosen = form.state.catalogue.names, form.chosen or []
    if len(chosen) > 2:
        return f"{len(chosen):,} products"
    return " and ".join(names[product] for product in chosen)


def _products(title: str, shopper: ShopperContext, request: ListRequest) -> Result:
    found = recommend(shopper, request)
    rows = [(item, Evidence(item.reason)) for item in found.items]
    result = Result(title, rows, customer_id=shopper.customer_id)
    result.climb = found.context if request.context else []
    loaded = shopper.state.engines.get(request.engine)
    if loaded and isinstance(loaded.engine, Horting | PeerEngine):
        _explain(result, loaded, shopper, request)
    return result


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
                evidence.text, evidence.paths = "", engine.explain(query, product)
            elif isinstance(engine, PeerEngine) and peers and reason_type != ReasonType.TOGETHER:
                choosers = len(engine.choosers(peers, product))
                evidence.text = f"Chosen by {choosers} of {len(peers.customers)} peers"
                result.peer_group = result.peer_group or peer_group(
                    shopper.state.catalogue.names, engine.explain(query, product)
                )
    name_paths(snapshot, (evidence for _, evidence in result.products))


def _first_holding(where: list[Ints | None], product: int) -> int:
    return next(at for at, held in enumerate(where) if held is None or product in held)


def _audience(title: str, form: QueryForm, products: list[int], keywords: str) -> Result:
    state, values = form.state, form.cleaned_data
    matches = reverse.audience(state, products, keywords, values["engine"], values["length"])
    result = Result(title, customers=[(match, Evidence()) for match in matches])
    if matches and (threshold := values["threshold"]) is not None:
        if matches[0].is_rating == state.engines.rated:
            result.customers = [row for row in result.customers if row[0].score >= threshold]
        else:
            gives = "projected ratings" if matches[0].is_rating else "scores from 0 to 1"
            result.notes.append(f"The threshold is not applied: {matches[0].engine} gives {gives}.")
    loaded = state.engines.get(matches[0].engine) if matches else None
    if loaded and isinstance(loaded.engine, Horting):
        _explain_audience(result, state, loaded, loaded.snapshot.known(ints(products)))
    return result


def _explain_audience(
    result: Result, state: StoreState, loaded: LoadedEngine, products: Ints
) -> None:
    """Shows the paths for the product that suits each customer best."""
    engine, snapshot = loaded.engine, loaded.snapshot
    assert isinstance(engine, Horting)
    if len(products) > MAX_AUDIENCE_PRODUCTS:
        result.notes.append(f"The {MAX_AUDIENCE_PRODUCTS} most rated stand for these products.")
    products = engine.most_rated(products)
    for match, evidence in result.customers if len(products) else ():
        query = Query.of_customer(snapshot.data, snapshot.customer(match.customer.pk))
        unmet = np.setdiff1d(products, query.excluded)
        best = int(unmet[np.nanargmax(engine.predict(query, unmet))])
        evidence.paths = engine.explain(query, best)
        if len(products) > 1:
            evidence.text = f"Best for them: {state.catalogue.names[best]}"
    name_paths(snapshot, (evidence for _, evidence in result.customers))


def _related(title: str, shopper: ShopperContext, engine: str, length: int) -> Result:
    result = Result(title)
    for match in reverse.related_customers(shopper, engine, length):
        evidence, loaded = Evidence(), shopper.state.engines.get(match.engine)
        if loaded and isinstance(loaded.engine, Horting):
            other = loaded.snapshot.customer(match.customer.pk)
            evidence.arc = loaded.engine.arc(shopper.query(loaded.snapshot), other)
        result.customers.append((match, evidence))
    return result
