from django.urls import include, path

from storefront.console import accuracy, data, lab, merchandising, operations, queries
from storefront.console.home import home, store_home
from storefront.console.pickers import pick

app_name = "console"
AREAS = {
    "Ask": queries,
    "Engines": lab,
    "Merchandise": merchandising,
    "Measure": accuracy,
    "Data": data,
    "Run": operations,
}
SECTIONS = {title: area.LINKS for title, area in AREAS.items()}
urlpatterns = [
    path("", home, name="home"),
    *data.site_urlpatterns,
    path("<slug:store>/pick/<slug:kind>/", pick, name="pick"),
    *(path("<slug:store>/", include(area.urlpatterns)) for area in AREAS.values()),
    path("<slug:store>/", store_home, name="store"),
]
