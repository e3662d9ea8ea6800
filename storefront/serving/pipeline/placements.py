"""Placements: named lists, each of a kind that says what it asks about."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from django.core.exceptions import ValidationError

from recommender.arrays import ints
from recommender.data.events import PURCHASE, VIEW
from recommender.registry import ENGINES
from recommender.scores import ReasonType
from storefront.catalogue.models import Store
from storefront.serving.models import Placement
from storefront.serving.pipeline.filters import Filter, passing, saved_filters
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.new_products import new_products
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.product_stats import product_stats
from storefront.serving.runtime.state import StoreState

MAX_RECENT = 48
MAIL, PROMOTIONS = "mail", "promotions"


@dataclass(frozen=True)
class PlacementCall:
    """One placement on one page. What is left out comes from the placement's settings."""

    name: str
    products: Sequence[int] = ()  # the page's product, or an order's
    categories: Sequence[int] = ()  # the page's, by primary key
    keywords: str = ""
    among: Sequence[int] | None = None
    engine: str | None = None
    top: int | None = None
    threshold: float | None = None
    repeats: bool = False
    project: bool = True
    tag: str = ""  # kept with the impression
    filters: Sequence[Filter] = ()  # on top of the placement's own


# Adds to a request what its kind asks about. None: there is nothing to ask about.
Subject = Callable[[ShopperContext, ListRequest], ListRequest | None]


def _shopper(shopper: ShopperContext, request: ListRequest) -> ListRequest:
    return request


def _product(shopper: ShopperContext, request: ListRequest) -> ListRequest | None:
    return replace(request, like=request.page_products) if request.page_products else None


def _companions(shopper: ShopperContext, request: ListRequest) -> ListRequest | None:
    return replace(request, along_with=request.page_products) if request.page_products else None


def _basket(shopper: ShopperContext, request: ListRequest) -> ListRequest | None:
    return replace(request, along_with=shopper.basket.tolist()) if len(shopper.basket) else None


def _category(shopper: ShopperContext, request: ListRequest) -> ListRequest:
    catalogue = shopper.state.catalogue
    of_products = catalogue.category_pks[list(catalogue.lattice.lowest(request.page_products))]
    return replace(request, context=request.context or of_products.tolist())


def _last_view(shopper: ShopperContext, request: ListRequest) -> ListRequest | None:
    return replace(request, like=viewed[:1]) if (viewed := _latest_views(shopper)) else None


def _views(shopper: ShopperContext, request: ListRequest) -> ListRequest | None:
    return _among(request, _latest_views(shopper))


def _staples(shopper: ShopperContext, request: ListRequest) -> ListRequest | None:
    """What they bought, of the products that people come back for."""
    bought = shopper.history.product[shopper.history.kind == PURCHASE]
    return _among(request, bought[product_stats(shopper.state).rebought[bought]].tolist())


def _newest(shopper: ShopperContext, request: ListRequest) -> ListRequest | None:
    """Without products that came after the opening catalogue, the end of that catalogue."""
    state = shopper.state
    newest = new_products(state).later or np.flatnonzero(state.availability.offered)[::-1].tolist()
    return _among(request, newest)


def _latest_views(shopper: ShopperContext) -> list[int]:
    history, visible = shopper.history, shopper.state.availability.visible
    viewed = np.concatenate([history.product[history.kind == VIEW], shopper.viewed])[::-1]
    rejected, latest = set(shopper.rejected.tolist()), viewed[:MAX_RECENT]
    return [
        each for each in dict.fromkeys(latest[visible[latest]].tolist()) if each not in rejected
    ]


def _among(request: ListRequest, products: list[int]) -> ListRequest | None:
    """Those of the products, in their order, that are in the caller's own list too."""
    if request.among is not None:
        products = list(filter(set(request.among).__contains__, products))
    return replace(request, among=products) if products else None


@dataclass(frozen=True)
class Kind:
    title: str
    subject: Subject = _shopper
    request: ListRequest = field(default_factory=ListRequest)  # the engine, and what defines it
    capped: bool = True
    length: int = 6

    @property
    def engine(self) -> str:
        return self.request.engine


# A list about one product is never padded with best sellers.
RELATED = frozenset(
    ReasonType[name] for name in ("ALIKE", "CATEGORY", "ALSO_CHOSEN", "TOGETHER", "NEXT")
)
SIMILAR = ListRequest("similar", only=RELATED, per_family=3)
TOGETHER = ListRequest(
    "bought-together", only=frozenset({ReasonType.TOGETHER}), fill=False, per_family=3
)
VARIED = ListRequest(per_family=3)
AGAIN = ListRequest("buy-again", only=frozenset({ReasonType.AGAIN}), fill=False, repeats=True)
SEEN = ListRequest(in_order=ReasonType.SEEN, repeats=True)

# Every store has one placement of each kind, under the kind's name. Staff may add more.
KINDS = {
    "for-you": Kind("For you", request=ListRequest(follow_visit=True, per_family=2)),
    "because-you-viewed": Kind("Because you viewed", _last_view, replace(SIMILAR, engine="auto")),
    "category": Kind("Top picks in this category", _category, VARIED),
    "similar": Kind("Similar", _product, SIMILAR, capped=False),
    "bought-together": Kind("Bought together", _companions, TOGETHER, capped=False),
    "complete-basket": Kind("Complete your basket", _basket, VARIED, capped=False),
    "buy-again": Kind("Buy again", _staples, AGAIN, capped=False),
    "recently-viewed": Kind("Recently viewed", _views, SEEN, capped=False),
    "new-arrivals": Kind("New arrivals", _newest, ListRequest(in_order=ReasonType.NEW), False),
    "after-checkout": Kind("To go with your order", _companions, VARIED),
    "no-results": Kind("You might like these", request=VARIED),
    PROMOTIONS: Kind("Offers picked for you"),
    "api": Kind("API", length=10),
    MAIL: Kind("Target mail", capped=False, length=4),
}


def new_placement(store: Store, name: str, kind_name: str) -> Placement:
    """An unsaved placement with its kind's defaults."""
    kind = KINDS[kind_name]
    settings = {"title": kind.title, "engine": kind.engine, "length": kind.length}
    placement = Placement(store=store, name=name, kind=kind_name, **settings)
    if not kind.capped:
        placement.most_visits = 0
    return placement


@part(Input.SETTINGS)
def placements(state: StoreState) -> dict[str, Placement]:
    """The store's placements by name. A built-in one without a row has its kind's defaults."""
    built_in = {name: new_placement(state.store, name, name) for name in KINDS}
    stored = Placement.objects.filter(store=state.store, kind__in=KINDS).order_by("pk")
    return built_in | {row.name: row for row in stored}


def placement_named(state: StoreState, name: str) -> Placement:
    """A blank name gives a plain list, which only the rules for every placement apply to."""
    if placement := placements(state).get(name):
        return placement
    if not name:
        return new_placement(state.store, "", "api")
    names = ", ".join(placements(state))
    raise ValidationError({"placement": f"There is no placement {name!r}. Placements: {names}."})


def with_cap(state: StoreState, names: Iterable[str]) -> list[str]:
    """Those of these placements that have a frequency cap, for `load_context`."""
    named = filter(None, map(placements(state).get, names))
    return [each.name for each in named if each.most_visits or each.rest_hours]


def placement_request(
    shopper: ShopperContext, placement: Placement, call: PlacementCall, exclude: Sequence[int] = ()
) -> ListRequest | None:
    """The placement's request on this page. None if it is off, or has nothing to ask about."""
    if not placement.enabled:
        return None
    kind, own_variety = KINDS[placement.kind], placement.per_family
    filters = *saved_filters(placement.filters), *call.filters
    passes = passing(shopper.state, filters, call.products) if filters else None
    request = replace(
        kind.request,
        engine=call.engine or (placement.engine if placement.engine in ENGINES else "auto"),
        top=placement.length if call.top is None else call.top,
        threshold=placement.threshold if call.threshold is None else call.threshold,
        repeats=call.repeats or kind.request.repeats,
        per_family=kind.request.per_family if own_variety is None else own_variety,
        among=call.among,
        filtered=None if passes is None else ints(passes.nonzero()[0]),
        keywords=call.keywords,
        context=call.categories,
        project=call.project,
        exclude=exclude,
        placement=placement.name,
        page_products=call.products,
    )
    return kind.subject(shopper, request)
