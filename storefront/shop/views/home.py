"""The site's landing page, and a store's home page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString

from recommender.data.events import PURCHASE
from storefront.catalogue.models import Store
from storefront.serving.runtime.state import store_state
from storefront.shop.aisles import Aisle
from storefront.shop.frame import shop_view
from storefront.shop.front import Front
from storefront.shop.interests import interests_of, took_quiz
from storefront.shop.page import Page
from storefront.shop.visit import Visit

DEPARTMENT_TILES = 6
DEPARTMENT_STRIPS = 2
HERO_PICTURES = 3
BEST_SELLERS = 12


def landing(request: HttpRequest) -> HttpResponse:
    slugs = Store.objects.order_by("-is_demo", "-slug").values_list("slug", flat=True)
    fronts = [store_state(slug).held(Front) for slug in slugs]
    windows = [
        {"front": f, "store": f.state.store, "wares": f.window(HERO_PICTURES)} for f in fronts
    ]
    by_theme, first = {front.theme: front for front in fronts}, next(iter(fronts), None)
    media, computers = by_theme.get("media"), by_theme.get("computers")
    context = {
        "windows": windows,
        "media": media,
        "computers": computers,
        "figure2": media or first,
        "figure3": computers or first,
    }
    return render(request, "shop/landing.html", context)


@shop_view
def home(visit: Visit) -> HttpResponse:
    page, aisles = Page(visit), visit.front.aisles
    interests = interests_of(visit)
    known = bool(len(visit.shopper.history) or visit.who.quantities)
    advert = page.advert("home")
    first = page.placement("for-you") if known else _opening_strip(page, interests)
    strips = [*_personal_strips(page), page.placement("promotions")]
    for aisle in (interests or list(visit.front.flagships))[:DEPARTMENT_STRIPS]:
        strips.append(page.placement("category", aisle.name, more=aisle.url, context=[aisle.pk]))
    best = [] if aisles.departments else page.best_known(visit.front.offered, BEST_SELLERS)
    return page.render(
        "home.html",
        hero=page.place(visit.front.window(HERO_PICTURES, without=page.shown)),
        first=first,
        strips=strips,
        advert=advert,
        best=page.cards.grid(best, "best"),
        newcomer=not known and not interests,
        offer_quiz=visit.who.personalised and not took_quiz(visit),
        departments=[
            (aisle, page.best_known(aisles.products(aisle), 1))
            for aisle in aisles.departments[:DEPARTMENT_TILES]
        ],
    )


def _opening_strip(page: Page, interests: list[Aisle]) -> SafeString:
    """For someone with no history: their stated interests, or what is popular."""
    if interests:
        return page.placement("for-you", context=[aisle.pk for aisle in interests])
    note = "Popular right now. It changes as soon as you start looking around."
    return page.placement("for-you", note=note * page.visit.who.personalised)


def _personal_strips(page: Page) -> list[SafeString]:
    history, viewed = page.visit.shopper.history, page.latest_views()
    bought = history.product[history.kind == PURCHASE]
    staples = page.state.shelf.pks[bought[page.front.stats.rebought[bought]]].tolist()
    again = page.placement("buy-again", among=staples) if staples else SafeString()
    recent = page.recently_viewed()
    welcome = history.product[history.interest(page.state.store.scale) > 0]
    unpanned = set(page.state.shelf.pks[welcome].tolist())
    because = [
        page.placement("because-you-viewed", ware.name, like=[ware.pk])
        for ware in page.front.wares.get([pk for pk in viewed if pk in unpanned][:1])
    ]
    return [*because, again, recent]
