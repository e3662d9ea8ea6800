"""Lets pages read the API's answers, if one of the store's public keys names their origin."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse

from storefront.api.access import active_keys
from storefront.catalogue.models import Store
from storefront.config.middleware import API_PREFIX, OUTAGES, Handler
from storefront.serving.runtime.state import store_state

PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "86400",
}


def cors(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        origin = request.META.get("HTTP_ORIGIN")
        if not origin or not request.path_info.startswith(API_PREFIX):
            return get_response(request)
        asks_first = request.method == "OPTIONS"
        response = HttpResponse(status=204) if asks_first else get_response(request)
        response["Vary"] = "Origin"
        # An outage says nothing of any store, and its keys cannot be read just then.
        if response.status_code == 503 or _is_allowed(request, origin):
            response["Access-Control-Allow-Origin"] = origin
            extra = PREFLIGHT if asks_first else {"Access-Control-Expose-Headers": "Retry-After"}
            for name, value in extra.items():
                response[name] = value
        return response

    return handle


def _is_allowed(request: HttpRequest, origin: str) -> bool:
    """By the call's own key. A preflight has none, and nor has a call refused before its view."""
    if key := getattr(request, "key", None):
        return bool(key.allows(origin))
    slug = request.path_info.removeprefix(API_PREFIX).partition("/")[0]
    with suppress(Store.DoesNotExist, *OUTAGES):
        keys = active_keys(store_state(slug)).values() if slug.isprintable() else ()
        return any(key.allows(origin) for key in keys)
    return False
