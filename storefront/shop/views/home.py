"""A store's home page."""

from django.http import HttpResponse

from storefront.campaigns import layouts
from storefront.serving.pipeline.favourites import favourite_categories
from storefront.serving.pipeline.placements import PlacementCall
from storefront.shop.categories import CategoryNode
from storefront.shop.decorators import shop_view
from storefront.shop.interests import interests_of, took_quiz
from storefront.shop.page import Page
from storefront.shop.visit import Visit

DEPARTMENT_TILES = 6
DEPARTMENT_STRIPS = 2
HERO_PICTURES = 3
BEST_SELLERS = 12


@shop_view
def home(visit: Visit) -> HttpResponse:
    page, categories = Page(visit), visit.shop.categories
    interests = interests_of(visit) if visit.who.personalised else []
    newcomer = layouts.is_newcomer(page.server) and not interests
    advert, (first, *others) = layouts.home(page.server, [category.pk for category in interests])
    note = "This changes as soon as you start looking around."
    opening = page.strip(first, note=note * (newcomer and visit.who.personalised))
    strips = [page.strip(strip) for strip in others]
    for category, among in _strip_categories(page, interests)[:DEPARTMENT_STRIPS]:
        call = PlacementCall("category", categories=[category.pk], among=among)
        strips.append(page.placement(call, category.name, category.url))
    best = [] if categories.departments else page.best_known(visit.shop.offered, BEST_SELLERS)
    return page.render(
        "home.html",
        hero=page.decorate(visit.shop.showcase, HERO_PICTURES),
        first=opening,
        strips=strips,
        advert=page.advert(advert),
        best=page.cards.grid(best, "best"),
        newcomer=newcomer,
        offer_quiz=visit.who.personalised and not took_quiz(visit),
        departments=[
            (category, page.best_known(categories.products(category), 1))
            for category in categories.departments[:DEPARTMENT_TILES]
        ],
    )


def _strip_categories(
    page: Page, interests: list[CategoryNode]
) -> list[tuple[CategoryNode, list[int] | None]]:
    """The categories that they ticked, else those that they choose from, else the top earners."""
    shop, server = page.visit.shop, page.server
    if interests or (own := favourite_categories(server.shopper, server.shown)) is None:
        return [(category, None) for category in interests or shop.top_earners]
    return [(shop.categories.numbered[number], left.tolist()) for number, left in own.items()]
