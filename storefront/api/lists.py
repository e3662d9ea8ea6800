"""What the calls for lists share: who is asking, and items as whole cards."""

from collections.abc import Sequence
from typing import Annotated, Any

from django.core.exceptions import ValidationError
from django.utils.crypto import constant_time_compare
from pydantic import BaseModel, Field

from storefront.api.access import Call
from storefront.api.errors import Fault, RefusedError
from storefront.api.fields import IdOrBlank, text
from storefront.campaigns.page_server import Strip
from storefront.catalogue.ids import LONGEST_ID
from storefront.serving.pipeline.filters import LONGEST_FILTER
from storefront.serving.pipeline.placements import with_cap
from storefront.serving.pipeline.shopper import ShopperContext, load_context
from storefront.serving.runtime.cards import cards
from storefront.serving.runtime.state import StoreState

MAX_PUBLIC_TOP = 48
BROWSER_PREFIX = "web-"

Filters = Annotated[
    list[Annotated[str, text(LONGEST_FILTER)]],
    Field(default_factory=list, description="Such as `price<=20` or `size=M`. All must hold."),
]


class Who(BaseModel):
    customer: IdOrBlank = Field("", description="Left out for a guest.")
    signature: Annotated[str, text(200)] = Field(
        "", description="With a public key: the HMAC-SHA256 of `customer`, in hexadecimal."
    )
    visit: IdOrBlank = Field("", description="The `visit_id` of this visit's events.")


class Item(BaseModel):
    product_id: str
    name: str
    score: float = Field(description="From 0 to 1.")
    engine: str = Field(description="What really produced it, so that a fallback shows.")
    reason: str = Field(description="Fit to show to the shopper.")
    price: float | None
    currency: str
    url: str = Field(description="Its own, or else its page in the built-in shop if that is on.")
    image_url: str


def identify(request: Call, who: Who) -> tuple[str, str]:
    """The customer's id and the visit's, as far as this key may speak for them."""
    key = request.key
    if not key.is_public:
        return who.customer, who.visit
    if who.customer and not constant_time_compare(
        who.signature.lower(), key.signature(who.customer)
    ):
        message = "With a public key, a customer's id needs its signature."
        raise RefusedError(Fault(field="signature", message=message), status=403)
    return who.customer, browser_id(who.visit)


def browser_id(id_: str) -> str:
    """Keeps a browser's ids apart from those that servers chose, which may be easy to guess."""
    return id_ and (BROWSER_PREFIX + id_.removeprefix(BROWSER_PREFIX))[:LONGEST_ID]


def load_shopper(
    request: Call,
    who: Who,
    placements: Sequence[str],
    viewed: Sequence[int] = (),
    basket: Sequence[int] | None = None,
    page: Sequence[int] = (),
) -> ShopperContext:
    """`page` holds the page's product, which counts as just viewed."""
    return load_context(
        request.auth,
        *identify(request, who),
        viewed,
        basket,
        with_cap(request.auth, placements),
        unstored_view=next(iter(page), None),
        trust_visit=not request.key.is_public,
    )


def check_top(request: Call, top: int | None) -> None:
    if top and top > MAX_PUBLIC_TOP and request.key.is_public:
        raise ValidationError({"top": f"A public key gets at most {MAX_PUBLIC_TOP} products."})


def items_of(state: StoreState, strip: Strip | None) -> list[dict[str, Any]]:
    """In the shape of `Item`."""
    items, currency = strip.items if strip else [], state.store.currency
    return [
        {
            "product_id": item.product_id,
            "name": item.name,
            "score": round(item.score * 1e5) / 1e5,
            "engine": item.engine,
            "reason": item.reason,
            "price": card.price,
            "currency": currency,
            "url": card.url,
            "image_url": card.image_url,
        }
        for item, card in zip(items, cards(state, [item.product for item in items]), strict=True)
    ]
