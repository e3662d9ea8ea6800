"""A product's page and its placeholder picture."""

import re

from django.http import Http404, HttpRequest, HttpResponse

from storefront.campaigns import layouts
from storefront.customers.recording import best_effort
from storefront.placeholders import picture_svg
from storefront.serving.pipeline.impressions import log_click
from storefront.shop.context import ShopContext
from storefront.shop.decorators import shop_view, state_or_404
from storefront.shop.fragments import fragment
from storefront.shop.page import Page
from storefront.shop.products import ShopProduct
from storefront.shop.visit import Visit

IMPRESSION_KEY = re.compile("[0-9a-f]{23}")


def visible_or_404(products: list[ShopProduct]) -> ShopProduct:
    """The first of them, unless it is hidden. A sold-out product keeps its page."""
    if not products or not products[0].active:
        raise Http404
    return products[0]


def note_click(visit: Visit, impression: str, product: ShopProduct) -> None:
    if IMPRESSION_KEY.fullmatch(impression) and not visit.is_crawler:
        visit_id = visit.id if visit.who.personalised else ""
        with best_effort():
            log_click(visit.store.pk, impression, product.pk, visit_id)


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
        your_rating=page.cards.your_rating(product) if visit.who.personalised else "",
        details=fragment("details.html", {}, product=product),
    )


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
