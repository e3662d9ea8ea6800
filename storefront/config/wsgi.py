"""A web process: the site, and the threads that run beside its requests."""

import gc
import os
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from granian.utils.proxies import wrap_wsgi_with_proxy_headers

from storefront.config.turns import Turns

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "storefront.config.settings")
site = get_wsgi_application()

from storefront.serving.web import start_background_threads  # noqa: E402


def handler_with(middleware: list[str]) -> WSGIHandler:
    usual, settings.MIDDLEWARE = settings.MIDDLEWARE, middleware  # Django reads it only here
    handler = WSGIHandler()
    settings.MIDDLEWARE = usual
    return handler


api = handler_with(settings.API_MIDDLEWARE)
turns = Turns()


def whole_responses(environ: Any, start_response: Any) -> Iterable[bytes]:
    """Granian sends a list in one write, and anything else as a stream, which is slower."""
    handler = api if environ["PATH_INFO"].startswith("/api/v1/stores/") else site
    my_turn = turns.take()
    try:
        response: Any = handler(environ, start_response)
    finally:
        if my_turn:
            turns.give_back()
    if getattr(response, "streaming", True):
        return response  # type: ignore[no-any-return]
    response.close()
    return [response.content]


application = whole_responses
if settings.TRUSTED_PROXIES:
    application = wrap_wsgi_with_proxy_headers(application, settings.TRUSTED_PROXIES)

_ = get_resolver().reverse_dict  # imports every view now, not during the first request
gc.freeze()  # the collector need never walk the modules again
gc.set_threshold(20_000)
start_background_threads()
