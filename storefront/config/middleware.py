"""What every request passes through. Keep it cheap: it is paid on the API's path too."""

from collections.abc import Callable

from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse
from django.utils.log import log_response

Handler = Callable[[HttpRequest], HttpResponse]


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
        return plain("ok", 200)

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
        """Django spools any multipart body to disk, so only staff may send a large one."""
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
        if not isinstance(error, OperationalError | InterfaceError):
            return None
        response = plain("The shop is unavailable for a moment. Please try again.", 503)
        log_response("The database failed %s: %s", request.path, str(error), response=response)
        return response
