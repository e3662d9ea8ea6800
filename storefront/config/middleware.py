"""What every request passes through. Keep it cheap: it is paid on the API's path too."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import cast

from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.db import Error, InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse
from django.urls import resolve
from django.utils.log import log_response

Handler = Callable[[HttpRequest], HttpResponse]

OUTAGES = (OperationalError, InterfaceError)
API_PREFIX = "/api/v1/stores/"
PROBE_BYTES = 256 << 10  # more than an order adds to SQLite's log


def plain(text: str, status: int) -> HttpResponse:
    headers = {"Cache-Control": "no-store"} | ({"Retry-After": "5"} if status == 503 else {})
    return HttpResponse(f"{text}\n", "text/plain; charset=utf-8", status, headers=headers)


def health(get_response: Handler) -> Handler:
    """Answers /healthz before the host and HTTPS checks, since balancers probe by address."""

    def handle(request: HttpRequest) -> HttpResponse:
        if request.path != "/healthz":
            return get_response(request)
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
        except Error:
            return plain("The database does not answer.", 503)
        try:
            _probe_disk()
        except OSError as error:
            return plain(f"The disk takes no writes: {error.strerror}.", 503)
        return plain("ok", 200)

    return handle


def _probe_disk() -> None:
    """Writes to the data folder and beside SQLite's file. Free space would not show a quota."""
    folders = {settings.IRA_HOME}
    if settings.EMBEDDED:
        folders.add(Path(connection.settings_dict["NAME"]).parent)
    for folder in folders:
        with TemporaryFile(dir=folder) as file:
            file.write(bytes(PROBE_BYTES))


def api_shortcut(get_response: Handler) -> Handler:
    """Takes the API's calls through `Guard` straight to their views.

    They carry a key and no cookies, and the later middleware would double Django's cost for each.
    """

    def call_view(request: HttpRequest) -> HttpResponse:
        match = request.resolver_match = resolve(request.path_info)
        try:
            response: HttpResponse = match.func(request, *match.args, **match.kwargs)
        except OUTAGES as error:
            return _unavailable(request, error)
        return response

    api = Guard(cast(Handler, convert_exception_to_response(call_view)))

    def handle(request: HttpRequest) -> HttpResponse:
        return api(request) if request.path_info.startswith(API_PREFIX) else get_response(request)

    return handle


class Guard:
    """Bounds request bodies, sets the content security policy, and reports a database outage."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response
        self.policy: str = settings.CONTENT_SECURITY_POLICY

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.refusal(request) or self.get_response(request)
        response.headers.setdefault("Content-Security-Policy", self.policy)
        return response

    def refusal(self, request: HttpRequest) -> HttpResponse | None:
        """A 413 if the body is too large. Django spools uploads to disk, so staff may send more."""
        length = str(request.META.get("CONTENT_LENGTH", ""))
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if not length.isdecimal() or int(length) <= limit:
            return None
        is_upload = request.content_type == "multipart/form-data" and hasattr(request, "user")
        if is_upload and request.user.is_staff:
            limit = settings.MAX_UPLOAD_BYTES
        if int(length) <= limit:
            return None
        return plain(f"The request is larger than the limit of {limit >> 20:,} MB.", 413)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _unavailable(request, error) if isinstance(error, OUTAGES) else None


def _unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    response = plain("The shop is unavailable for a moment. Please try again.", 503)
    log_response("The database failed %s: %s", request.path, str(error), response=response)
    return response
