"""Limits by client address on the forms that hash a password or write for a stranger.

Each web process counts for itself, in memory, so a refusal costs no query.
"""

import time
from collections.abc import Callable
from ipaddress import IPv6Network, ip_address
from typing import Any

from django.contrib.auth.signals import user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from limits import RateLimitItem, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

NEW_PASSWORDS = RateLimitItemPerMinute(20, 10, namespace="new passwords")
SIGN_INS = RateLimitItemPerMinute(30, namespace="sign-ins")
FAILED_SIGN_INS = RateLimitItemPerMinute(20, 15, namespace="failed sign-ins")
FEEDBACK = RateLimitItemPerMinute(300, namespace="feedback")
FAILED_SEARCHES = RateLimitItemPerMinute(30, namespace="failed searches")  # more are not counted
LIMITS = {  # on POSTs, by the view's name
    "shop:sign-up": NEW_PASSWORDS,
    "password_reset": NEW_PASSWORDS,
    "shop:sign-in": SIGN_INS,
    "shop:erase": SIGN_INS,
    "admin:login": SIGN_INS,
    "shop:feedback": FEEDBACK,
    "shop:shop-as": FEEDBACK,
}

limiter = FixedWindowRateLimiter(MemoryStorage())


class LimitByAddress:
    """Middleware that answers 429 before the view runs."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if request.method != "POST" or not request.resolver_match:
            return None
        if (limit := LIMITS.get(request.resolver_match.view_name)) is None:
            return None
        client = client_of(request)
        if limit is SIGN_INS and not limiter.test(FAILED_SIGN_INS, client):
            return _refusal(request, FAILED_SIGN_INS)
        return None if limiter.hit(limit, client) else _refusal(request, limit)


@receiver(user_login_failed)
def count_failure(request: HttpRequest | None = None, **signal: Any) -> None:
    if request:
        limiter.hit(FAILED_SIGN_INS, client_of(request))


def client_of(request: HttpRequest) -> str:
    """The client's address. In IPv6 one client holds a whole /64."""
    given: str = request.META.get("REMOTE_ADDR", "")
    try:
        address = ip_address(given)
    except ValueError:
        return given
    if address.version == 4:
        return given
    return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))


def _refusal(request: HttpRequest, limit: RateLimitItem) -> HttpResponse:
    seconds = int(limiter.get_window_stats(limit, client_of(request)).reset_time - time.time()) + 1
    response = render(request, "accounts/too_many.html", {"minutes": -(-seconds // 60)}, status=429)
    response["Retry-After"] = seconds
    return response
