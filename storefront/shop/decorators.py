"""The decorators of the shop's views, and the redirects that follow an action.

Every page is rendered whole. htmx picks the part that it swaps in, so the same URL serves a first
load, an update in place and the Back button.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.http.response import HttpResponseRedirectBase
from django_htmx.http import HttpResponseClientRedirect

from storefront.catalogue.models import Store
from storefront.customers.models import Customer
from storefront.serving.pipeline.placements import PlacementCall
from storefront.serving.runtime.state import StoreState, store_state
from storefront.shop.page import Page
from storefront.shop.visit import Visit

View = Callable[..., HttpResponse]
ShopView = Callable[Concatenate[Visit, ...], HttpResponse]
CustomerView = Callable[[Visit, Customer], HttpResponse]


class SeeOther(HttpResponseRedirectBase):
    status_code = 303


def state_or_404(slug: str) -> StoreState:
    try:
        return store_state(slug)
    except Store.DoesNotExist as error:
        raise Http404 from error


def shop_view(view: ShopView) -> View:
    """Gives the view a `Visit`. A store whose shop is off exists for staff alone."""

    @wraps(view)
    def in_store(request: HttpRequest, store: str, **parts: Any) -> HttpResponse:
        state = state_or_404(store)
        if not (state.store.shop_enabled or request.user.is_staff):
            raise Http404
        visit = Visit(request, state)
        try:
            response = _stale_page(visit) or view(visit, **parts)
        except Http404:
            page = Page(visit)
            response = page.render(
                "missing.html", 404, strip=page.placement(PlacementCall("no-results"))
            )
        response["Cache-Control"] = "private, no-store"
        response["Vary"] = "HX-Request"
        visit.save(response)
        return response

    return in_store


def action(view: ShopView) -> View:
    """A shop view that only takes POST."""

    @wraps(view)
    def posted(visit: Visit, **parts: Any) -> HttpResponse:
        if visit.request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        return view(visit, **parts)

    return shop_view(posted)


def with_customer(view: CustomerView) -> ShopView:
    """Gives the view the signed-in customer. A simulated one may be looked at, never changed."""

    @wraps(view)
    def signed_in(visit: Visit) -> HttpResponse:
        customer = Customer.objects.filter(pk=visit.who.customer_pk or 0).first()
        if customer is None:
            return to_sign_in(visit, visit.shop.urls["account"])
        if customer.simulated and visit.request.method == "POST":
            reason = "Visitors share this simulated shopper, so nobody can change or erase them."
            return Page(visit).render("refused.html", 403, reason=reason)
        return view(visit, customer)

    return signed_in


def next_url(visit: Visit) -> str:
    """The page that the request asks to go on to, if it is one of this store's."""
    request, home = visit.request, visit.shop.urls["home"]
    wanted = request.POST.get("next") or request.GET.get("next", "")
    return (
        wanted if wanted.startswith(home) and wanted.isprintable() and len(wanted) < 2000 else home
    )


def go_back(visit: Visit) -> HttpResponse:
    anchor = visit.request.POST.get("anchor", "")[:40]
    return SeeOther(f"{next_url(visit)}#{anchor}" if anchor else next_url(visit))


def leave_for(visit: Visit, url: str) -> HttpResponse:
    """Loads the whole page, even for htmx."""
    is_htmx = "HX-Request" in visit.request.headers
    return HttpResponseClientRedirect(url) if is_htmx else SeeOther(url)


def to_sign_in(visit: Visit, then: str) -> HttpResponse:
    return leave_for(visit, f"{visit.shop.urls['sign_in']}?{urlencode({'next': then})}")


def _stale_page(visit: Visit) -> HttpResponse | None:
    """Refuses a form that was shown to another customer than the one now signed in."""
    shown_to = visit.request.POST.get("shopper") if visit.request.method == "POST" else None
    if not shown_to or shown_to == visit.who.customer_id:
        return None
    messages.warning(visit.request, "You were signed out, so that was not saved.")
    if visit.who.customer_id:
        return leave_for(visit, next_url(visit))
    return to_sign_in(visit, next_url(visit))
