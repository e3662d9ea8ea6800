"""The engine lab: every engine's own list for one shopper, and the evidence for one result."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from django.http import HttpRequest, HttpResponse, QueryDict

from recommender.arrays import ints
from recommender.engines.base import Engine
from recommender.engines.evidence import Contributions
from recommender.engines.horting.engine import Horting
from recommender.engines.horting.evidence import HortingPaths
from recommender.engines.peers.base import PeerEngine
from recommender.query import Query
from recommender.registry import ENGINES
from storefront.console.engine_names import engine_title
from storefront.console.frame import page, store_view
from storefront.console.lab.forms import LabForm
from storefront.console.lab.pictures import draw
from storefront.console.lab.pictures.drawing import Drawing
from storefront.console.lab.pictures.names import Names
from storefront.console.workings import horting_sum, peer_choices
from storefront.customers.models import Customer
from storefront.serving.pipeline.candidates import engine_query
from storefront.serving.pipeline.predictions import predict
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import Item, ListRequest
from storefront.serving.pipeline.shopper import ShopperContext, load_context
from storefront.serving.runtime.state import StoreState

LENGTH = 5
RECENT = 6
REPEATING = "buy-again"


@dataclass(frozen=True)
class Result:
    product_id: str
    name: str
    figure: str  # the projected rating, else the score
    engines: int  # how many engines list it


@dataclass(frozen=True)
class Column:
    engine: str
    results: list[Result]
    note: str  # why there are none


@dataclass(frozen=True)
class Opened:
    engine: str
    product_id: str
    name: str
    summary: str
    drawings: list[Drawing]


@store_view
def lab(request: HttpRequest, state: StoreState) -> HttpResponse:
    asked = request.GET.copy()
    if not asked.keys() & LabForm.base_fields.keys():
        asked["customer"] = _example(state)
    form = LabForm(asked, store=state.store, label_suffix="")
    if not form.is_valid():
        return page(request, state, "lab/lab.html", "lab", form=form)
    customer = form.cleaned_data["customer"]
    viewed, basket = (
        [row.index for row in form.cleaned_data[part]] for part in ("viewed", "basket")
    )
    shopper = load_context(
        state, customer.external_id if customer else "", viewed=viewed, basket=basket
    )
    columns = _columns(shopper)
    return page(
        request,
        state,
        "lab/lab.html",
        "lab",
        form=form,
        asked=asked,
        customer=customer,
        shopper=shopper,
        recent=_recent(shopper),
        columns=columns,
        opened=_opened(shopper, customer, columns, asked),
    )


def _example(state: StoreState) -> str:
    """Someone worth looking at: a demo persona, else the customer with a typical history."""
    customers = Customer.objects.filter(store=state.store, personalised=True).order_by("pk")
    example = customers.exclude(persona="").first()
    if example is None and (snapshot := state.engines.snapshot):
        known = snapshot.data.events.customer
        if len(known := known[known.searchsorted(0) :]):
            pk = int(snapshot.keys.customer_pks[known[len(known) // 2]])
            example = customers.filter(pk=pk).first()
    return example.external_id if example else ""


def _request(engine: str) -> ListRequest:
    """Without filling or rules, so that a list is the engine's own work."""
    return ListRequest(engine, LENGTH, repeats=engine == REPEATING, fill=False, rules=False)


def _columns(shopper: ShopperContext) -> list[Column]:
    lists = {name: recommend(shopper, _request(name)).items for name in ENGINES}
    votes = Counter(item.product for items in lists.values() for item in items)
    columns = [
        Column(
            name, _results(shopper, name, items, votes), "" if items else _silence(shopper, name)
        )
        for name, items in lists.items()
    ]
    return sorted(columns, key=lambda column: not column.results)


def _results(
    shopper: ShopperContext, engine: str, items: list[Item], votes: Counter[int]
) -> list[Result]:
    """An item's own `rating` may be another engine's, so the ratings are asked for again."""
    ratings, sources = predict(shopper, ints([item.product for item in items]), engine)
    figures = [
        f"★ {rating:.1f}"
        if shopper.state.engines.rated and source == engine
        else f"{item.score:.2f}"
        for item, rating, source in zip(items, ratings, sources, strict=True)
    ]
    return [
        Result(item.product_id, item.name, figure, votes[item.product])
        for item, figure in zip(items, figures, strict=True)
    ]


def _silence(shopper: ShopperContext, engine: str) -> str:
    if (build := shopper.state.engines.builds.get(engine)) is None:
        return "Not built yet."
    return build.unsuited or "It has no evidence for this shopper."


def _recent(shopper: ShopperContext) -> list[str]:
    history = shopper.history
    liked = history.product[np.flatnonzero(history.interest(shopper.state.store.scale) > 0.5)]
    latest = list(dict.fromkeys(liked[::-1].tolist()))[:RECENT]
    return [shopper.state.catalogue.names[product] for product in latest]


def _opened(
    shopper: ShopperContext, customer: Customer | None, columns: list[Column], asked: QueryDict
) -> Opened | None:
    """The result that was asked for, else the first of a paper's engine that has a picture."""
    firsts = {column.engine: column.results[0].product_id for column in columns if column.results}
    if engine := asked.get("engine"):
        return _evidence(shopper, customer, engine, asked.get("product") or firsts.get(engine, ""))
    in_turn = sorted(firsts, key=lambda name: name == "auto")
    found = (_evidence(shopper, customer, name, firsts[name]) for name in in_turn)
    return next((opened for opened in found if opened and opened.drawings), None)


def _evidence(
    shopper: ShopperContext, customer: Customer | None, engine: str, product_id: str
) -> Opened | None:
    catalogue = shopper.state.catalogue
    loaded = shopper.state.engines.get(engine) if engine in ENGINES else None
    product = catalogue.by_id.get(product_id)
    if loaded is None or product is None:
        return None
    drawings: list[Drawing] = []
    if product < loaded.snapshot.data.n_products:
        query = engine_query(shopper, _request(engine), loaded.snapshot)
        evidence = loaded.engine.explain(query, product)
        if engine == "auto" and isinstance(evidence, Contributions):  # its parts are engines
            parts = [replace(part, label=engine_title(part.label)) for part in evidence.parts]
            evidence = replace(evidence, parts=parts)
        working = _working(loaded.engine, query, product, evidence)
        who = str(customer or "The guest")
        drawings = draw(evidence, Names(catalogue, loaded.snapshot, who, product, working))
    listing = catalogue.listings[product]
    return Opened(engine, listing.id, listing.name, loaded.engine.summary, drawings)


def _working(engine: Engine, query: Query, product: int, evidence: object) -> str:
    if isinstance(engine, Horting) and isinstance(evidence, HortingPaths):
        return horting_sum(engine, evidence)
    if isinstance(engine, PeerEngine):
        return f"{peer_choices(engine, query, engine.peers(query), product)}."
    return ""
