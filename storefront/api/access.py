"""Who may call: a key of the store that the URL names."""

import math
import time
from ipaddress import ip_network

from django.http import HttpRequest
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from ninja.errors import HttpError, Throttled
from ninja.security import HttpBearer

from storefront.api.models import ApiKey
from storefront.catalogue.models import Store
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState, store_state

# All that a public key may call, by the views' names.
PUBLIC_CALLS = {
    "recommendations",
    "similar_products",
    "associated_products",
    "page_strips",
    "record_browsing",
    "record_events",
    "report_a_click",
}
limiter = FixedWindowRateLimiter(MemoryStorage())


class Call(HttpRequest):
    """A request whose key was accepted."""

    auth: StoreState
    key: ApiKey


class StoreKey(HttpBearer):
    """An unknown store looks like a wrong key, so that a stranger learns nothing."""

    def __call__(self, request: HttpRequest) -> StoreState | None:
        # `request.headers`, which the base class reads, would first copy every header.
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        return self.authenticate(request, token.strip()) if scheme.lower() == "bearer" else None

    def authenticate(self, request: HttpRequest, token: str) -> StoreState | None:
        assert request.resolver_match
        try:
            state = store_state(request.resolver_match.kwargs["store"])
        except Store.DoesNotExist:
            return None
        if (key := active_keys(state).get(ApiKey.digest_of(token))) is None:
            return None
        request.key = key  # type: ignore[attr-defined]
        if key.is_public:
            _check_public(request, key, request.resolver_match.url_name)
        if key.read_only and request.method != "GET":
            raise HttpError(403, "This key is read-only.")
        return state


@part(Input.SETTINGS)
def active_keys(state: StoreState) -> dict[str, ApiKey]:
    """By digest."""
    return {key.digest: key for key in ApiKey.objects.filter(store=state.store, revoked_at=None)}


def _check_public(request: HttpRequest, key: ApiKey, view_name: str | None) -> None:
    if not key.allows(request.META.get("HTTP_ORIGIN", "")):
        raise HttpError(403, "This public key works only in pages of the sites that it names.")
    if view_name not in PUBLIC_CALLS:
        raise HttpError(403, "A public key only asks for lists and reports browsing.")
    limit, caller = RateLimitItemPerMinute(key.calls_a_minute), (key.digest, _network(request))
    if not limiter.hit(limit, *caller):
        wait = limiter.get_window_stats(limit, *caller).reset_time - time.time()
        raise Throttled(max(math.ceil(wait), 1))


def _network(request: HttpRequest) -> str:
    """The caller's address. With IPv6, one subscriber has a whole /64."""
    address: str = request.META.get("REMOTE_ADDR", "")
    if ":" not in address or "." in address:
        return address
    try:
        return str(ip_network(f"{address}/64", strict=False))
    except ValueError:  # a proxy passed on something else
        return address
