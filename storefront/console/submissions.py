"""Makes every form of the console and the admin act once, however often it is sent.

Django masks the CSRF token anew for each page, so the same token with the same values is the same
form again: a double click, or a reload. A view needs only to redirect when it has succeeded.
"""

import time
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from storefront.config.middleware import Handler, plain
from storefront.console.models import Submission

NAMESPACES = {"admin", "console"}
KEPT_FOR = timedelta(days=14)
WAIT_SECONDS, POLL_SECONDS = 20, 0.05


class SubmitOnce:
    """Middleware that gives a repeated form the answer that its first sending got."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if digest := getattr(request, "claimed_submission", ""):
            _settle(digest, response)
        return response

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if not _is_staff_form(request):
            return None
        digest, deadline = _digest(request), time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            first = Submission.objects.filter(pk=digest).first()
            if first is None and _claim(digest):
                request.claimed_submission = digest  # type: ignore[attr-defined]
                return None
            if first and first.page:
                return HttpResponse(first.page)
            if first and first.location:
                messages.info(request, "That form was sent twice, and counted once.")
                return HttpResponseRedirect(first.location)
            time.sleep(POLL_SECONDS)
        return plain("This form was sent before, and is still being saved. Reload to look.", 409)


def _is_staff_form(request: HttpRequest) -> bool:
    """htmx requests redraw part of a form, such as its preview, so they may repeat."""
    match = request.resolver_match
    return (
        request.method == "POST"
        and bool(match and match.namespace in NAMESPACES)
        and "HX-Request" not in request.headers
        and request.user.is_staff
        and "csrfmiddlewaretoken" in request.POST
    )


def _digest(request: HttpRequest) -> str:
    files = [(file.name, file.size) for _, chosen in request.FILES.lists() for file in chosen]
    sent = request.user.pk, request.get_full_path(), list(request.POST.lists()), files
    return salted_hmac("submission", repr(sent), algorithm="sha256").hexdigest()


def _claim(digest: str) -> bool:
    try:
        with transaction.atomic():
            Submission.objects.filter(sent_at__lt=timezone.now() - KEPT_FOR).delete()
            Submission.objects.create(digest=digest)
    except IntegrityError:
        return False
    return True


def _settle(digest: str, response: HttpResponse) -> None:
    """Keeps the answer of a form that succeeded. Any other may be sent again."""
    claimed = Submission.objects.filter(pk=digest)
    if isinstance(response, HttpResponseRedirect):
        claimed.update(location=response.url)
    elif "popup_response_data" in (getattr(response, "context_data", None) or ()):
        claimed.update(page=response.text)
    else:
        claimed.delete()
