"""A web process: the site, and the threads that run beside its requests."""

import gc
import os
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from granian.utils.proxies import wrap_wsgi_with_proxy_headers

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "storefront.config.settings")
site = get_wsgi_application()

from storefront.serving.web import start_background_threads  # noqa: E402


def whole_responses(environ: Any, start_response: Any) -> Iterable[bytes]:
    """Serves a request, and returns its body as a list, which granian sends in one write."""
    response: Any = site(environ, start_response)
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
