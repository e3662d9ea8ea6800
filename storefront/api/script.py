"""Serves the script at an address that stays the same from release to release."""

import zlib
from functools import cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import etag, require_safe

HEADERS = {
    # With a stale copy, a page need not wait for the script.
    "Cache-Control": "public, max-age=3600, stale-while-revalidate=604800",
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
}


@cache
def _source() -> bytes:
    return (settings.ASSETS / "static" / "js" / "ira.js").read_bytes()


@require_safe
@gzip_page
@etag(lambda request: f"{zlib.crc32(_source()):x}")
def script(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_source(), "text/javascript; charset=utf-8", headers=HEADERS)
