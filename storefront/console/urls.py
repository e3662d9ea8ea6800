from django.urls import include, path

from storefront.console import (
    accuracy,
    connect,
    data,
    lab,
    merchandising,
    operations,
    queries,
    search,
    sources,
)
from storefront.console.home import home
from storefront.console.overview.views import overview
from storefront.console.pickers import pick

app_name = "console"
AREAS = queries, lab, merchandising, accuracy, data, sources, connect, operations, search
urlpatterns = [
    path("", home, name="home"),
    *data.site_urlpatterns,
    *sources.site_urlpatterns,
    path("<slug:store>/pick/<slug:kind>/", pick, name="pick"),
    *(path("<slug:store>/", include(area.urlpatterns)) for area in AREAS),
    path("<slug:store>/", overview, name="store"),
]
