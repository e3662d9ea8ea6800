"""The site's landing page, and a store's home page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from storefront.campaigns import layouts
from storefront.catalogue.models import Store
from storefront.serving.pipeline.placements import PlacementCall
from storefront.serving.runtime.state import store_state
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
    fronts = [Front(store_state(slug, in_use=False)) for slug in slugs]
    windows = [
        {"front": f, "store": f.state.store, "wares": f.wares.get(f.window[:HERO_PICTURES])}
        for f in fronts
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
    newcomer = layouts.is_newcomer(page.server) and not interests
    advert, (first, *others) = layouts.home(page.server, [aisle.pk for aisle in interests])
    note = "Popular right now. It changes as soon as you start looking around."
    opening = page.strip(first, note=note * (newcomer and visit.who.personalised))
    strips = [page.strip(strip) for strip in others]
    for aisle in (interests or list(visit.front.flagships))[:DEPARTMENT_STRIPS]:
        call = PlacementCall("category", categories=[aisle.pk])
        strips.append(page.placement(call, aisle.name, aisle.url))
    best = [] if aisles.departments else page.best_known(visit.front.offered, BEST_SELLERS)
    return page.render(
        "home.html",
        hero=page.decorate(visit.front.window, HERO_PICTURES),
        first=opening,
        strips=strips,
        advert=page.advert(advert),
        best=page.cards.grid(best, "best"),
        newcomer=newcomer,
        offer_quiz=visit.who.personalised and not took_quiz(visit),
        departments=[
            (aisle, page.best_known(aisles.products(aisle), 1))
            for aisle in aisles.departments[:DEPARTMENT_TILES]
        ],
    )
