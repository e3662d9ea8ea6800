"""A product's page and its generated picture."""

import re

from django.forms.utils import pretty_name
from django.http import Http404, HttpRequest, HttpResponse

from storefront.campaigns import layouts
from storefront.customers.recording import best_effort
from storefront.placeholders import picture_svg
from storefront.serving.pipeline.impressions import log_click
from storefront.shop.context import ShopContext
from storefront.shop.debug_panel import definitions
from storefront.shop.decorators import shop_view, state_or_404
from storefront.shop.page import Page
from storefront.shop.products import ShopProduct
from storefront.shop.visit import Visit

SHOWN_KEY = re.compile("[0-9a-f]{23}")
MAX_DETAILS = 24


def visible_or_404(products: list[ShopProduct]) -> ShopProduct:
    """A sold-out product keeps its page. A hidden one has none."""
    if not products or not products[0].active:
        raise Http404
    return products[0]


def note_click(visit: Visit, shown_key: str, product: ShopProduct) -> None:
    if SHOWN_KEY.fullmatch(shown_key) and not visit.is_crawler:
        visit_id = visit.id if visit.who.personalised else ""
        with best_effort():
            log_click(visit.store.pk, shown_key, product.pk, visit_id)


@shop_view
def product_page(visit: Visit, product_id: str) -> HttpResponse:
    shop = visit.shop
    product = visible_or_404(shop.products.get(visit.state.catalogue.find_ids([product_id])))
    if visit.request.method == "GET" and "HX-Request" not in visit.request.headers:
        visit.record_view(product.pk)
        note_click(visit, visit.request.GET.get("from", ""), product)
    page = Page(visit)
    advert, strips = layouts.product(page.server, product.index)
    raters = int(shop.stats.raters[product.index])
    return page.render(
        "product.html",
        product=product,
        strips=[page.strip(strip) for strip in strips],
        advert=page.advert(advert),
        trail=shop.categories.trail(product.categories[0]) if product.categories else [],
        offered=bool(visit.state.availability.offered[product.index]),
        in_basket=visit.who.quantities.get(product.pk),
        average=page.cards.average(product),
        raters=f"{raters:,} rating{'s' * (raters > 1)}",
        feedback=page.cards.feedback(product) if visit.who.personalised else "",
        details=definitions(_details(product)[:MAX_DETAILS]),
    )


def _details(product: ShopProduct) -> list[tuple[str, str]]:
    stated = [(name, str(value)) for name, value in product.attributes.items() if value is not None]
    return [(pretty_name(name), text) for name, text in stated if text not in ("", product.byline)]


def picture(request: HttpRequest, store: str, index: int) -> HttpResponse:
    """A product's placeholder picture. It is public even where the store's shop is off.

    Its URL changes with whatever it is drawn from, so it may be cached for good.
    """
    state = state_or_404(store)
    product = visible_or_404(
        ShopContext(state).products.get([index] if index < len(state.catalogue) else [])
    )
    paths = [category.path for category in product.categories]
    caching = "public, max-age=31536000, immutable" if "v" in request.GET else "public, max-age=600"
    svg = picture_svg(product.id, product.name, paths, product.attributes)
    return HttpResponse(svg, "image/svg+xml", headers={"Cache-Control": caching})
