"""What every console page shares: the staff check, the store, and the page around it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRedirect

from storefront.campaigns.roles import GROUP, USE_CONSOLE
from storefront.catalogue.models import Store
from storefront.console.navigation import SECTIONS, Link
from storefront.serving.runtime.state import StoreState, store_state

View = Callable[..., HttpResponseBase]
StoreView = Callable[Concatenate[HttpRequest, StoreState, ...], HttpResponseBase]


def staff_view(view: View) -> View:
    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, **parts: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            redirect = redirect_to_login(request.get_full_path())
            return HttpResponseClientRedirect(redirect.url) if is_htmx(request) else redirect
        if not (request.user.is_staff and request.user.has_perm(USE_CONSOLE)):
            raise PermissionDenied(
                f"The console is for superusers, and staff in the group {GROUP}."
            )
        return view(request, **parts)

    return guarded


def store_view(view: StoreView) -> View:
    """A staff view under /console/{store}/. It is given the store's state."""

    @wraps(view)
    def with_store(request: HttpRequest, store: str, **parts: Any) -> HttpResponseBase:
        try:
            state = store_state(store)
        except Store.DoesNotExist as error:
            raise Http404 from error
        return view(request, state, **parts)

    return staff_view(with_store)


def is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers and "HX-History-Restore-Request" not in request.headers


def page(
    request: HttpRequest,
    state: StoreState | None,
    template: str,
    fragment: str = "",
    **context: Any,
) -> HttpResponse:
    """Renders `console/{template}`, or only its named partial for an htmx request."""
    frame: dict[str, Any] = {
        "store": state and state.store,
        "stores": Store.objects.all(),
        "sections": {
            title: [link for link in links if request.user.has_perms(link.permissions)]
            for title, links in SECTIONS.items()
        },
    }
    partial = f"#{fragment}" if fragment and is_htmx(request) else ""
    frame["here"] = None if partial else _nearest_link(request, state)
    response = render(request, f"console/{template}{partial}", frame | context)
    response["Vary"] = "HX-Request"
    return response


def _nearest_link(request: HttpRequest, state: StoreState | None) -> Link | None:
    """The side bar's entry that this page is at or under."""
    links = [link for section in SECTIONS.values() for link in section] if state else []
    addresses = {reverse(link.url_name, args=[state and state.store.slug]): link for link in links}
    above = [address for address in addresses if request.path.startswith(address)]
    return addresses[max(above, key=len)] if above else None
