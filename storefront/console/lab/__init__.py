from django.urls import path

from storefront.console.frame import Link
from storefront.console.lab import comparing, options

LINKS = [Link("Engine lab", "console:lab"), Link("Engine options", "console:engines")]
urlpatterns = [
    path("lab/", comparing.lab, name="lab"),
    path("engines/", options.engines, name="engines"),
    path("engines/<slug:name>/", options.engine, name="engine"),
]
