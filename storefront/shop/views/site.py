"""The pages that belong to no store: the landing page and robots.txt."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from storefront.api.models import EXAMPLE_KEY, ApiKey
from storefront.catalogue.models import Store
from storefront.serving.runtime.state import store_state
from storefront.shop.context import ShopContext
from storefront.shop.decorators import shop_view
from storefront.shop.page import Page
from storefront.shop.visit import Visit

MAX_FEATURED = 4  # only these stores are loaded into memory
STORES_PER_PAGE = 60
PICTURES = 3
NO_PICTURE = '<svg xmlns="http://www.w3.org/2000/svg"/>'


def landing(request: HttpRequest) -> HttpResponse:
    stores = Store.objects.filter(shop_enabled=True).order_by("-is_demo", "pk")
    slugs = list(stores.values_list("slug", flat=True)[:MAX_FEATURED])
    featured = [ShopContext(store_state(slug, in_use=False)) for slug in slugs]
    others = Paginator(stores.exclude(slug__in=slugs), STORES_PER_PAGE)
    by_theme, first = {shop.theme: shop for shop in featured}, next(iter(featured), None)
    media, computers = by_theme.get("media"), by_theme.get("computers")
    examples = ApiKey.objects.filter(store__is_demo=True, name=EXAMPLE_KEY, revoked_at=None)
    context = {
        "featured": [(shop, range(min(PICTURES, len(shop.offered)))) for shop in featured],
        "others": others.get_page(request.GET.get("page")),
        "media": media,
        "computers": computers,
        "figure2": media or first,
        "figure3": computers or first,
        "example": examples.values_list("store__slug", flat=True).first(),
    }
    return render(request, "shop/landing.html", context)


@shop_view
def showcase_picture(visit: Visit, number: int) -> HttpResponse:
    """Leads to one of a store's pictures on the landing page.

    Only a request under the store's path carries the cookies that tell what this shopper rejected.
    """
    products = Page(visit).decorate(visit.shop.showcase, PICTURES)
    if number >= len(products):
        return HttpResponse(NO_PICTURE, "image/svg+xml")
    return HttpResponseRedirect(products[number].placeholder)


def robots(request: HttpRequest) -> HttpResponse:
    return render(request, "shop/robots.txt", content_type="text/plain")
