"""Which placements each page of the shop has, and in which order they choose their products.

The shop draws these, and the console previews them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from storefront.campaigns.adverts import Advert
from storefront.campaigns.page_server import PageServer, Strip
from storefront.serving.pipeline.placements import PlacementCall
from storefront.serving.runtime.new_products import new_products


class Layout(NamedTuple):
    advert: Advert | None
    strips: list[Strip | None]  # as the page shows them, from the top


def is_newcomer(server: PageServer) -> bool:
    return not len(server.shopper.history) and not len(server.shopper.basket)


def home(server: PageServer, interests: Sequence[int] = ()) -> Layout:
    """`interests` are the categories that the shopper ticked. They count until there is history."""
    advert = server.advert("home")
    first = server.serve(
        PlacementCall("for-you", categories=interests if is_newcomer(server) else ())
    )
    again, recent, because, offers = (
        server.serve(PlacementCall(name))
        for name in ("buy-again", "recently-viewed", "because-you-viewed", "promotions")
    )
    has_news = new_products(server.shopper.state).later
    news = server.serve(PlacementCall("new-arrivals")) if has_news else None
    return Layout(advert, [first, because, again, recent, offers, news])


def product(server: PageServer, index: int) -> Layout:
    server.show([index])
    advert = server.advert("product", [index])
    names = "bought-together", "similar", "for-you", "recently-viewed"
    return Layout(advert, [server.serve(PlacementCall(name, [index])) for name in names])


def category(server: PageServer, pk: int) -> Layout:
    advert = server.advert("category", categories=[pk])
    return Layout(advert, [server.serve(PlacementCall("category", categories=[pk]))])


def basket(server: PageServer) -> Layout:
    server.show(server.shopper.basket.tolist())
    advert = server.advert("basket")
    first = "complete-basket" if len(server.shopper.basket) else "for-you"
    return Layout(
        advert, [server.serve(PlacementCall(name)) for name in (first, "recently-viewed")]
    )
