"""Answers a valid query form through the asking path, and finds the evidence for each row."""

from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from recommender.arrays import NO_INTS, Ints
from recommender.engines.horting.engine import MAX_AUDIENCE_PRODUCTS, Horting
from recommender.engines.peers.base import PeerEngine
from recommender.query import Query
from recommender.scores import ReasonType
from storefront.console.queries.forms import QueryForm
from storefront.console.queries.grounds import Grounds, name_paths, peer_group
from storefront.serving.pipeline import reverse
from storefront.serving.pipeline.candidates import engine_query
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import Item, ListRequest
from storefront.serving.pipeline.rules import match_rules
from storefront.serving.pipeline.scopes import scopes
from storefront.serving.pipeline.selection import Selection
from storefront.serving.pipeline.shopper import ShopperContext, load_context
from storefront.serving.runtime.state import Model

ASSOCIATION = frozenset(ReasonType) - {ReasonType.POPULAR, ReasonType.NEW, ReasonType.WELL_RATED}


@dataclass
class Result:
    title: str
    products: list[tuple[Item, Grounds]] = field(default_factory=list)
    customers: list[tuple[reverse.Match, Grounds]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    climb: list[list[str]] = field(default_factory=list)
    peer_group: tuple[str, list[str]] | None = None
    customer_id: str = ""  # whom the products are for
    persona: str = ""


def answer(form: QueryForm) -> Result:
    values = form.cleaned_data
    customer, keywords, chosen = values["customer"], values.get("keywords", ""), form.chosen
    shopper = load_context(form.state, customer.external_id if customer else "")
    common = {
        "engine": values["engine"],
        "top": values["length"],
        "threshold": values["threshold"],
        "rules": values["rules"],
        "context": [values["context"].pk] if values["context"] else [],
    }
    match values["query"]:
        case "promotions":
            ask = ListRequest(among=chosen, repeats=values["repeats"], **common)
            result = _products(f"Promotions for {customer}", shopper, ask)
            return replace(result, persona=customer.persona if customer.simulated else "")
        case "search":
            ask = ListRequest(keywords=keywords, repeats=values["repeats"], **common)
            return _products(f"Products for “{keywords}”", shopper, ask)
        case "associated":
            ask = ListRequest(along_with=chosen or (), only=ASSOCIATION, fill=False, **common)
            return _products(f"Associated with {_named(form)}", load_context(form.state), ask)
        case "customers":
            return _audience(f"Customers for {_named(form)}", form, chosen or [], "")
        case "keyword-customers":
            return _audience(f"Customers for “{keywords}”", form, [], keywords)
    return _related(f"Customers related to {customer}", shopper, values["engine"], values["length"])


def _named(form: QueryForm) -> str:
    shelf, chosen = form.state.shelf, form.chosen or []
    if len(chosen) > 2:
        return f"{len(chosen):,} products"
    return " and ".join(shelf.names[place] for place in shelf.find(chosen))


def _products(title: str, shopper: ShopperContext, ask: ListRequest) -> Result:
    found = recommend(shopper, ask)
    rows = [(item, Grounds(item.reason)) for item in found.items]
    result = Result(title, rows, customer_id=shopper.customer_id)
    result.climb = found.context if ask.context else []
    model = shopper.state.model(ask.engine)
    if model and isinstance(model.engine, Horting | PeerEngine):
        _explain(result, model, shopper, ask)
    return result


def _explain(result: Result, model: Model, shopper: ShopperContext, ask: ListRequest) -> None:
    """Puts to the engine the same question that each row came from: peers depend on it."""
    engine, frame = model.engine, model.frame
    limit = Selection.start(shopper, ask, match_rules(shopper, ask), NO_INTS, NO_INTS).limit
    where = [scope.candidates for scope in scopes(shopper, ask, limit)]
    own = [
        (int(frame.shelf.find([item.pk])[0]), item.reason_type, grounds)
        for item, grounds in result.products
        if item.engine == engine.name
    ]
    for scope, rows in groupby(own, lambda row: _first_holding(where, row[0])):
        query = engine_query(shopper, ask, frame, where[scope])
        peers = engine.peers(query) if isinstance(engine, PeerEngine) else None
        for place, reason_type, grounds in rows:
            product = int(frame.to_data[place])
            if isinstance(engine, Horting):
                grounds.text, grounds.paths = "", engine.explain(query, product)
            elif isinstance(engine, PeerEngine) and peers and reason_type != ReasonType.TOGETHER:
                choosers = len(engine.choosers(peers, product))
                grounds.text = f"Chosen by {choosers} of {len(peers.customers)} peers"
                result.peer_group = result.peer_group or peer_group(
                    frame, engine.explain(query, product)
                )
    name_paths(frame, (grounds for _, grounds in result.products))


def _first_holding(where: list[Ints | None], place: int) -> int:
    return next(at for at, places in enumerate(where) if places is None or place in places)


def _audience(title: str, form: QueryForm, products: list[int], keywords: str) -> Result:
    state, values = form.state, form.cleaned_data
    matches = reverse.audience(state, products, keywords, values["engine"], values["length"])
    result = Result(title, customers=[(match, Grounds()) for match in matches])
    if matches and (threshold := values["threshold"]) is not None:
        if matches[0].is_rating == state.rated:
            result.customers = [row for row in result.customers if row[0].score >= threshold]
        else:
            gives = "projected ratings" if matches[0].is_rating else "scores from 0 to 1"
            result.notes.append(f"The threshold is not applied: {matches[0].engine} gives {gives}.")
    model = state.model(matches[0].engine) if matches else None
    if model and isinstance(model.engine, Horting):
        _explain_audience(result, model, model.frame.known(state.shelf.find(products)))
    return result


def _explain_audience(result: Result, model: Model, products: Ints) -> None:
    """Shows the paths for the product that suits each customer best."""
    engine, frame = model.engine, model.frame
    assert isinstance(engine, Horting)
    if len(products) > MAX_AUDIENCE_PRODUCTS:
        result.notes.append(f"The {MAX_AUDIENCE_PRODUCTS} most rated stand for these products.")
    products = engine.most_rated(products)
    for match, grounds in result.customers if len(products) else ():
        query = Query.of_customer(frame.data, frame.customer(match.customer.pk))
        unmet = np.setdiff1d(products, query.excluded)
        best = int(unmet[np.nanargmax(engine.predict(query, unmet))])
        grounds.paths = engine.explain(query, best)
        if len(products) > 1:
            grounds.text = f"Best for them: {frame.shelf.names[frame.to_shelf[best]]}"
    name_paths(frame, (grounds for _, grounds in result.customers))


def _related(title: str, shopper: ShopperContext, engine: str, length: int) -> Result:
    result = Result(title)
    for match in reverse.related_customers(shopper, engine, length):
        grounds, model = Grounds(), shopper.state.model(match.engine)
        if model and isinstance(model.engine, Horting):
            other = model.frame.customer(match.customer.pk)
            grounds.arc = model.engine.arc(shopper.query(model.frame), other)
        result.customers.append((match, grounds))
    return result
