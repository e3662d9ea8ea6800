"""A product's page and its generated picture."""

import re

from django.forms.utils import pretty_name
from django.http import Http404, HttpRequest, HttpResponse

from storefront.campaigns import layouts
from storefront.serving.pipeline.impressions import log_click
from storefront.shop.frame import shop_view, state_or_404
from storefront.shop.front import Front
from storefront.shop.page import Page
from storefront.shop.pictures import picture_svg
from storefront.shop.scenes import definitions
from storefront.shop.visit import Visit
from storefront.shop.wares import Ware

SHOWN_KEY = re.compile("[0-9a-f]{23}")
MAX_DETAILS = 24


def on_show(wares: list[Ware]) -> Ware:
    """A sold-out product keeps its page. A hidden one has none."""
    if not wares or not wares[0].active:
        raise Http404
    return wares[0]


def note_click(visit: Visit, shown_key: str, ware: Ware) -> None:
    if SHOWN_KEY.fullmatch(shown_key):
        log_click(visit.store.pk, shown_key, ware.pk)


@shop_view
def product(visit: Visit, product_id: str) -> HttpResponse:
    front = visit.front
    ware = on_show(front.wares.get(visit.state.catalogue.find_ids([product_id])))
    if visit.request.method == "GET" and "HX-Request" not in visit.request.headers:
        visit.record_view(ware.pk)
        note_click(visit, visit.request.GET.get("from", ""), ware)
    page = Page(visit)
    advert, strips = layouts.product(page.server, ware.index)
    raters = int(front.stats.raters[ware.index])
    return page.render(
        "product.html",
        ware=ware,
        strips=[page.strip(strip) for strip in strips],
        advert=page.advert(advert),
        trail=front.aisles.trail(ware.aisles[0]) if ware.aisles else [],
        offered=bool(visit.state.availability.offered[ware.index]),
        in_basket=visit.who.quantities.get(ware.pk),
        average=page.cards.average(ware),
        raters=f"{raters:,} rating{'s' * (raters > 1)}",
        verdict=page.cards.verdict(ware) if visit.who.personalised else "",
        details=definitions(_details(ware)[:MAX_DETAILS]),
    )


def _details(ware: Ware) -> list[tuple[str, str]]:
    stated = [(name, str(value)) for name, value in ware.attributes.items() if value is not None]
    return [(pretty_name(name), text) for name, text in stated if text not in ("", ware.byline)]


def picture(request: HttpRequest, store: str, index: int) -> HttpResponse:
    """Its URL changes with whatever it is drawn from, so it may be cached for good."""
    state = state_or_404(store)
    ware = on_show(Front(state).wares.get([index] if index < len(state.catalogue) else []))
    paths = [aisle.path for aisle in ware.aisles]
    caching = "public, max-age=31536000, immutable" if "v" in request.GET else "public, max-age=600"
    svg = picture_svg(ware.id, ware.name, paths, ware.attributes)
    return HttpResponse(svg, "image/svg+xml", headers={"Cache-Control": caching})
