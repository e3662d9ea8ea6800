"""The site's landing page, and a store's home page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString

from recommender.data.events import PURCHASE
from storefront.catalogue.models import Store
from storefront.serving.state import store_state
from storefront.shop.frame import shop_view
from storefront.shop.front import Front
from storefront.shop.interests import interests_of, took_quiz
from storefront.shop.page import Page
from storefront.shop.visit import Visit
from storefront.shop.wares import Ware

DEPARTMENT_TILES = 6
DEPARTMENT_STRIPS = 2
HERO_PICTURES = 3
BEST_SELLERS = 12


def landing(request: HttpRequest) -> HttpResponse:
    slugs = Store.objects.order_by("-is_demo", "-slug").values_list("slug", flat=True)
    fronts = [store_state(slug).held(Front) for slug in slugs]
    windows = [{"front": f, "store": f.state.store, "wares": shop_window(f)} for f in fronts]
    demos = {front.theme: front for front in fronts}
    context = {"windows": windows, "media": demos.get("media"), "computers": demos.get("computers")}
    for form, theme in (("figure2", "media"), ("figure3", "computers")):
        context[form] = fronts and demos.get(theme, fronts[0]).state.store.slug
    return render(request, "shop/landing.html", context)


def shop_window(front: Front) -> list[Ware]:
    """The best-known products, from different departments if there are enough."""
    aisles, renown = front.aisles, front.renown
    leaders = [renown.best_known(aisles.products(a), 1) for a in aisles.departments[:HERO_PICTURES]]
    leaders.append(renown.best_known(front.offered, HERO_PICTURES))
    places = dict.fromkeys(place for found in leaders for place in found.tolist())
    return front.wares.at(list(places)[:HERO_PICTURES])


@shop_view
def home(visit: Visit) -> HttpResponse:
    page, aisles = Page(visit), visit.front.aisles
    interests = interests_of(visit)
    known = bool(len(visit.shopper.history) or visit.who.quantities)
    context = [] if known else [aisle.pk for aisle in interests]
    note = "" if known else "Popular right now. It changes as soon as you start looking around."
    advert = page.advert("home")
    first = page.placement("for-you", note=note if visit.who.personalised else "", context=context)
    strips = [*_personal_strips(page), page.placement("promotions")]
    for aisle in (interests or aisles.departments)[:DEPARTMENT_STRIPS]:
        strips.append(page.placement("category", aisle.name, more=aisle.url, context=[aisle.pk]))
    best = [] if aisles.departments else page.best_known(visit.front.offered, BEST_SELLERS)
    return page.render(
        "home.html",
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
        hero=page.best_known(visit.front.offered, HERO_PICTURES),
    )


def _personal_strips(page: Page) -> list[SafeString]:
    history, viewed = page.visit.shopper.history, page.latest_views()
    again = page.placement("buy-again") if (history.kind == PURCHASE).any() else SafeString()
    recent = page.recently_viewed()
    because = [
        page.placement("because-you-viewed", ware.name, like=[ware.pk])
        for ware in page.front.wares.get(viewed[:1])
    ]
    return [*because, again, recent]
