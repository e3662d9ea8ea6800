"""Products for a shopper."""

from typing import Annotated

from django.http import HttpResponse
from ninja import Path, Query, Router
from pydantic import BaseModel, Field, FiniteFloat

from recommender.arrays import ints
from storefront.api.access import Call
from storefront.api.fields import MAX_RECORDS, Engine, Id, IdOrBlank, Top, text
from storefront.api.lists import Filters, Item, Who, check_top, items_of, load_shopper
from storefront.api.lookups import product_index
from storefront.api.wire import json_response
from storefront.campaigns.page_server import PageServer
from storefront.serving.pipeline.filters import parse_filters
from storefront.serving.pipeline.placements import PlacementCall
from storefront.serving.pipeline.predictions import predict
from storefront.serving.pipeline.recommend import check
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import ShopperContext, load_context
from storefront.serving.runtime.category_names import category_pk

router = Router(tags=["Recommendations"])


class Strip(Who):
    engine: Engine | None = Field(None, description="By default the placement's, usually `auto`.")
    top: Top | None = Field(None, description="The list's length. By default the placement's.")
    filter: Filters


class Question(Strip):
    placement: Annotated[str, text(50)] = Field("api", description="Its name in the console.")
    product: IdOrBlank = Field("", description="The product that the page shows.")
    viewed: list[IdOrBlank] = Field(
        default_factory=list, description="Viewed in this visit, oldest first."
    )
    basket: list[IdOrBlank] = Field(
        default_factory=list, description="By default, what the visit's events say."
    )
    among: list[IdOrBlank] = Field(
        default_factory=list, description="A promotion list: nothing else is offered."
    )
    context: Annotated[str, text(1000)] = Field("", description="The category to start from.")
    keywords: Annotated[str, text(1000)] = ""
    threshold: FiniteFloat | None = Field(
        None, description="The lowest projected rating in a rating store, otherwise score."
    )
    repeats: bool = Field(False, description="Admit what was bought, rated or just viewed.")


class Recommendations(BaseModel):
    id: str = Field(description="Names this list when you report a click.")
    items: list[Item]


class Pairs(BaseModel):
    customer: Id
    product: list[Id] = Field(max_length=MAX_RECORDS)
    engine: Engine = "auto"


class Prediction(BaseModel):
    product_id: str
    prediction: float
    engine: str


class Predictions(BaseModel):
    items: list[Prediction]


@router.get("/recommendations", response=Recommendations)
def recommendations(request: Call, question: Query[Question]) -> HttpResponse:
    """What to offer a customer, a visit or a basket. Unknown products are passed over."""
    state = request.auth
    find = state.catalogue.find_ids
    products = find([question.product])
    call = PlacementCall(
        question.placement or "api",
        products,
        categories=[category_pk(state, question.context, "context")] if question.context else (),
        keywords=question.keywords,
        among=find(question.among) if question.among else None,
        engine=question.engine,
        top=question.top,
        threshold=question.threshold,
        repeats=question.repeats,
        project=False,
        filters=parse_filters(state, question.filter),
    )
    basket = find(question.basket) if question.basket else None
    shopper = load_shopper(request, question, [call.name], find(question.viewed), basket, products)
    return _served(request, shopper, call)


@router.get("/similar/{path:product_id}", response=Recommendations)
def similar_products(request: Call, product_id: Path[Id], strip: Query[Strip]) -> HttpResponse:
    """Products like this one, as on the shop's product page."""
    return _about_product(request, "similar", product_id, strip)


@router.get("/associated/{path:product_id}", response=Recommendations)
def associated_products(request: Call, product_id: Path[Id], strip: Query[Strip]) -> HttpResponse:
    """Products that are bought together with this one. The list is never padded."""
    return _about_product(request, "bought-together", product_id, strip)


@router.get("/predictions", response=Predictions)
def predictions(request: Call, pairs: Query[Pairs]) -> Predictions:
    """A customer's projected rating of each product. For an unknown one, a fallback answers."""
    check(ListRequest(pairs.engine))
    products = ints([request.auth.catalogue.by_id.get(id_, -1) for id_ in pairs.product])
    ratings, engines = predict(load_context(request.auth, pairs.customer), products, pairs.engine)
    return Predictions(
        items=[
            Prediction(product_id=id_, prediction=round(rating, 5), engine=engine)
            for id_, rating, engine in zip(pairs.product, ratings.tolist(), engines, strict=True)
        ]
    )


def _about_product(request: Call, placement: str, product_id: str, strip: Strip) -> HttpResponse:
    call = PlacementCall(
        placement,
        [product_index(request.auth, product_id)],
        engine=strip.engine,
        top=strip.top,
        project=False,
        filters=parse_filters(request.auth, strip.filter),
    )
    return _served(request, load_shopper(request, strip, [placement]), call)


def _served(request: Call, shopper: ShopperContext, call: PlacementCall) -> HttpResponse:
    check_top(request, call.top)
    strip = PageServer(shopper, shown=list(call.products)).serve(call)
    return json_response({"id": strip.id if strip else "", "items": items_of(request.auth, strip)})
