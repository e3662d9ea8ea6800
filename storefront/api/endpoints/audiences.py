"""Customers for products, and customers like a customer."""

from typing import Annotated

from django.core.exceptions import ValidationError
from ninja import Path, Query, Router
from pydantic import BaseModel, Field

from storefront.api.access import Call
from storefront.api.errors import not_found
from storefront.api.fields import Engine, Id, Top, text
from storefront.api.lookups import product_index
from storefront.campaigns.mail.audience import consents, rank_audience
from storefront.serving.pipeline import reverse
from storefront.serving.pipeline.shopper import load_context

router = Router(tags=["Audiences"])
LARGEST_AUDIENCE = 10_000


class Offer(BaseModel):
    product: list[Id] = []
    keywords: Annotated[str, text(1000)] = ""
    repeats: bool = Field(False, description="Rank those who have the products like anyone else.")
    top: int = Field(100, ge=1, le=LARGEST_AUDIENCE)


class Prospect(BaseModel):
    customer_id: str
    score: float
    email: str
    mail_consent: bool


class Audience(BaseModel):
    items: list[Prospect]


class Peer(BaseModel):
    customer_id: str
    score: float = Field(description="From 0 to 1.")
    engine: str


class Peers(BaseModel):
    items: list[Peer]


@router.get("/audience", response=Audience)
def audience(request: Call, offer: Query[Offer]) -> Audience:
    """The customers whom these products, or the best matches of the keywords, suit best."""
    if not offer.product and not offer.keywords.strip():
        raise ValidationError({"product": "Name at least one product, or give keywords."})
    products = [product_index(request.auth, id_, "product") for id_ in offer.product]
    ranked = rank_audience(
        request.auth, products, keywords=offer.keywords, top=offer.top, repeats=offer.repeats
    )
    return Audience(
        items=[
            Prospect(
                customer_id=each.customer.external_id,
                score=each.score,
                email=each.customer.email,
                mail_consent=consents(each.customer),
            )
            for each in ranked
        ]
    )


@router.get("/related/{path:customer_id}", response=Peers)
def related_customers(
    request: Call, customer_id: Path[Id], engine: Engine = "auto", top: Top = 10
) -> Peers:
    """The customers whose behaviour is most closely related to this one's."""
    shopper = load_context(request.auth, customer_id)
    if shopper.customer_pk is None:
        raise not_found("customer_id", "customer", customer_id)
    return Peers(
        items=[
            Peer(customer_id=match.customer.external_id, score=match.score, engine=match.engine)
            for match in reverse.related_customers(shopper, engine, top)
        ]
    )
