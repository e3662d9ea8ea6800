from django.urls import path

from storefront.console.lab import comparing, options

urlpatterns = [
    path("lab/", comparing.lab, name="lab"),
    path("engines/", options.engines, name="engines"),
    path("engines/<slug:name>/", options.engine, name="engine"),
]
