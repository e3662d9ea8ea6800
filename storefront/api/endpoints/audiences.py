"""Customers for products, and customers like a customer."""

from typing import Annotated

from django.core.exceptions import ValidationError
from ninja import Path, Query, Router
from pydantic import BaseModel, Field, FiniteFloat

from storefront.api.access import Call
from storefront.api.endpoints.recommendations import Engine, Top
from storefront.api.errors import not_found
from storefront.api.fields import Id, text
from storefront.api.lookups import product_pk
from storefront.serving.reverse import Match, audience, related_customers
from storefront.serving.shopper import gather

router = Router(tags=["Audiences"])
LARGEST_AUDIENCE = 10_000


class Offer(BaseModel):
    product: list[Id] = []
    keywords: Annotated[str, text(1000)] = ""
    threshold: FiniteFloat | None = None
    engine: Engine = "auto"
    top: int = Field(100, ge=1, le=LARGEST_AUDIENCE)


class Member(BaseModel):
    customer_id: str
    score: float
    is_rating: bool = Field(description="The score is a projected rating, not from 0 to 1.")
    engine: str
    email: str
    mail_consent: bool


class Members(BaseModel):
    items: list[Member]


@router.get("/audience", response=Members, operation_id="audience")
def audience_for(request: Call, offer: Query[Offer]) -> Members:
    """The customers whom these products, or the best matches of the keywords, suit best."""
    if not offer.product and not offer.keywords.strip():
        raise ValidationError({"product": "Name at least one product, or give keywords."})
    state = request.auth
    pks = [product_pk(state, id_, "product") for id_ in offer.product]
    return _members(audience(state, pks, offer.keywords, offer.engine, offer.top, offer.threshold))


@router.get("/related/{path:customer_id}", response=Members, operation_id="related_customers")
def customers_related_to(
    request: Call, customer_id: Path[Id], engine: Engine = "auto", top: Top = 10
) -> Members:
    """The customers whose behaviour is most closely related to this one's."""
    shopper = gather(request.auth, customer_id)
    if shopper.customer_pk is None:
        raise not_found("customer_id", "customer", customer_id)
    return _members(related_customers(shopper, engine, top))


def _members(matches: list[Match]) -> Members:
    return Members(
        items=[
            Member(
                customer_id=match.customer.external_id,
                score=round(match.score, 5),
                is_rating=match.is_rating,
                engine=match.engine,
                email=match.customer.email,
                mail_consent=match.customer.mail_consent,
            )
            for match in matches
        ]
    )
