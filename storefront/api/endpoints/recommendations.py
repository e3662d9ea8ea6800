"""Products for a shopper."""

from typing import Annotated, Any

from django.http import HttpResponse
from ninja import Path, Query, Router
from pydantic import BaseModel, Field, FiniteFloat

from recommender.arrays import ints
from storefront.api.access import Call
from storefront.api.fields import MAX_RECORDS, Engine, Id, IdOrBlank, Top, text
from storefront.api.lookups import category_pk, product_pk
from storefront.api.wire import json_response
from storefront.campaigns.steering import steered
from storefront.serving.pipeline.placements import placement_ask
from storefront.serving.pipeline.predictions import predict
from storefront.serving.pipeline.recommend import check, recommend
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import ShopperContext, load_context

router = Router(tags=["Recommendations"])


class Strip(BaseModel):
    customer: IdOrBlank = Field("", description="Left out for a guest.")
    visit: IdOrBlank = Field("", description="The `visit_id` of this visit's events.")
    engine: Engine | None = Field(None, description="By default the placement's, usually `auto`.")
    top: Top | None = Field(None, description="The list's length. By default the placement's.")


class Question(Strip):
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


class Item(BaseModel):
    product_id: str
    name: str
    score: float = Field(description="From 0 to 1.")
    engine: str = Field(description="What really produced it, so that a fallback shows.")
    reason: str = Field(description="Fit to show to the shopper.")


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
    pks = state.shelf.pks_of
    basket = pks(question.basket) if question.basket else None
    viewed = pks(question.viewed)
    return _answer(
        load_context(state, question.customer, question.visit, viewed, basket, rotate=True),
        "api",
        question,
        among=pks(question.among) if question.among else None,
        context=[category_pk(state, question.context)] if question.context else None,
        keywords=question.keywords,
        threshold=question.threshold,
        repeats=question.repeats,
    )


@router.get("/similar/{path:product_id}", response=Recommendations)
def similar_products(request: Call, product_id: Path[Id], strip: Query[Strip]) -> HttpResponse:
    """Products like this one, as on the shop's product page."""
    like = [product_pk(request.auth, product_id)]
    return _answer(
        load_context(request.auth, strip.customer, strip.visit), "similar", strip, like=like
    )


@router.get("/associated/{path:product_id}", response=Recommendations)
def associated_products(request: Call, product_id: Path[Id], strip: Query[Strip]) -> HttpResponse:
    """Products that are bought together with this one. The list is never padded."""
    along_with = [product_pk(request.auth, product_id)]
    shopper = load_context(request.auth, strip.customer, strip.visit)
    return _answer(shopper, "bought-together", strip, along_with=along_with)


@router.get("/predictions", response=Predictions)
def predictions(request: Call, pairs: Query[Pairs]) -> Predictions:
    """A customer's projected rating of each product. For an unknown one, a fallback answers."""
    check(ListRequest(pairs.engine))
    places = ints([request.auth.shelf.places.get(id_, -1) for id_ in pairs.product])
    ratings, engines = predict(load_context(request.auth, pairs.customer), places, pairs.engine)
    return Predictions(
        items=[
            Prediction(product_id=id_, prediction=round(rating, 5), engine=engine)
            for id_, rating, engine in zip(pairs.product, ratings.tolist(), engines, strict=True)
        ]
    )


def _answer(shopper: ShopperContext, placement: str, strip: Strip, **parts: Any) -> HttpResponse:
    parts |= {"engine": strip.engine, "top": strip.top}
    stated = {name: part for name, part in parts.items() if part is not None}
    ask = placement_ask(shopper.state, placement, project=False, **stated)
    if not (ask := ask and steered(shopper, ask)):
        return json_response({"id": "", "items": []})
    answer = recommend(shopper, ask)
    items = [
        {
            "product_id": item.product_id,
            "name": item.name,
            "score": round(item.score * 1e5) / 1e5,
            "engine": item.engine,
            "reason": item.reason,
        }
        for item in answer.items
    ]
    return json_response({"id": answer.id, "items": items})
