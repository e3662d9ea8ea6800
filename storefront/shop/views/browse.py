"""Lists of products: a category, everything, and search results."""

from typing import Any

from django.http import Http404, HttpResponse
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from recommender.arrays import NO_INTS, Ints
from storefront.accounts.throttling import FAILED_SEARCHES, client_of, limiter
from storefront.campaigns import layouts
from storefront.customers.locks import unsynced
from storefront.customers.recording import best_effort
from storefront.search.failures import count_failure
from storefront.search.models import LONGEST_QUERY
from storefront.serving.pipeline.placements import PlacementCall
from storefront.shop.decorators import SeeOther, shop_view
from storefront.shop.listing import ListingForm, PageForm, pager, paginate
from storefront.shop.page import Page
from storefront.shop.search import search
from storefront.shop.visit import Visit

MAX_CHIPS = 24
FITS_AT_A_GLANCE = 12
CATEGORIES_PER_PAGE = 60
SUGGESTED_PRODUCTS = 6
SUGGESTED_CATEGORIES = 3


@shop_view
def everything(visit: Visit) -> HttpResponse:
    page, form = Page(visit), ListingForm(visit.request.GET, visit.shop)
    listing = _listing(page, form, visit.shop.offered)
    chips = visit.shop.categories.departments[:MAX_CHIPS]
    return page.render("listing.html", title="All products", chips=chips, **listing)


@shop_view
def category_page(visit: Visit, pk: int) -> HttpResponse:
    """Lists a category. A large one has its top picks first; a small one has wider picks last."""
    categories = visit.shop.categories
    if (category := categories.by_pk.get(pk)) is None:
        raise Http404
    page, form = Page(visit), ListingForm(visit.request.GET, visit.shop)
    untouched, large = form.is_valid() and not form.narrowed, category.size > FITS_AT_A_GLANCE
    advert, picks = None, SafeString()
    if untouched and large:
        advert, (strip,) = layouts.category(page.server, pk)
        picks = page.strip(strip, category.name)
    listing = _listing(page, form, categories.products(category))
    if untouched and not large:
        advert = page.server.advert("category", categories=[pk])
        listing["after"] = page.placement(PlacementCall("for-you", categories=[pk]))
    return page.render(
        "listing.html",
        title=category.name,
        trail=categories.trail(category)[:-1],
        chips=category.children[:MAX_CHIPS],
        more_chips=len(category.children) > MAX_CHIPS and category.path,
        picks=picks,
        advert=page.advert(advert),
        **listing,
    )


@shop_view
def results(visit: Visit) -> HttpResponse:
    page, form = Page(visit), ListingForm(visit.request.GET, visit.shop, searching=True)
    text = form.cleaned_data["q"] if form.is_valid() else ""
    if form.is_valid() and not text:
        return SeeOther(visit.shop.urls["browse"])
    found = search(visit.shop, text) if text else None
    listing = _listing(page, form, found.products if found else NO_INTS)
    if found and not len(found.products):
        _note_failure(visit, text)
        keywords = text if len(visit.state.words.known(text)) else ""
        after = page.placement(PlacementCall("no-results", keywords=keywords))
        listing |= {"nothing": True, "after": after}
    title = f"Results for “{text}”" if text else "Search"
    corrected = found and found.corrected
    return page.render("listing.html", title=title, query=text, corrected=corrected, **listing)


@shop_view
def suggestions(visit: Visit) -> HttpResponse:
    """What drops down from the search box. Unlike the results, it leaves out unwanted products."""
    shop = visit.shop
    text = visit.request.GET.get("q", "").strip()[:LONGEST_QUERY]
    if len(text) < 2:
        return HttpResponse()
    found = search(shop, text, completing=True)
    wanted = (found.corrected or text).casefold()
    categories = [
        category
        for category in shop.categories.non_empty
        if f" {wanted}" in f" {category.name.casefold()}"
    ]
    context = {
        "urls": shop.urls,
        "query": text,
        "total": len(found.products),
        "categories": categories[:SUGGESTED_CATEGORIES],
        "products": Page(visit).decorate(found.products, SUGGESTED_PRODUCTS),
    }
    return HttpResponse(render_to_string("shop/suggestions.html", context))


@shop_view
def directory(visit: Visit) -> HttpResponse:
    categories, form = visit.shop.categories, PageForm(visit.request.GET)
    if not form.is_valid():
        return Page(visit).render("categories.html", 400, form=form)
    wanted = form.cleaned_data["q"].casefold()
    listed = (
        [a for a in categories.non_empty if wanted in a.path.casefold()]
        if wanted
        else categories.departments
    )
    shown = paginate(listed, form.cleaned_data["page"], CATEGORIES_PER_PAGE)
    links = pager(shown, visit.request.GET)
    return Page(visit).render("categories.html", form=form, categories=shown, pager=links)


def _note_failure(visit: Visit, text: str) -> None:
    """Counts a shopper's own search. A page that is only redrawn after a rating is not one."""
    request = visit.request
    searched = not visit.is_crawler and "HX-Request" not in request.headers
    if searched and limiter.hit(FAILED_SEARCHES, client_of(request)):
        with best_effort(), unsynced():
            count_failure(visit.store, text)


def _listing(page: Page, form: ListingForm, products: Ints) -> dict[str, Any]:
    if not form.is_valid():
        return {"form": form, "status": 400}
    shown = paginate(form.arrange(products), form.cleaned_data["page"])
    return {
        "form": form,
        "total": shown.paginator.count,
        "grid": page.cards.grid(page.show(shown.object_list)),
        "pager": pager(shown, page.visit.request.GET),
    }
