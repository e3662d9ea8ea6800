from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("storefront.api.urls", namespace="api")),
    path("api/example/", include("storefront.demo.example")),
    path("api/", include("storefront.api.unknown")),
    path("accounts/", include("storefront.accounts.urls")),
    path("admin/", admin.site.urls),
    path("console/", include("storefront.console.urls")),
    path("go/", include("storefront.campaigns.urls")),
    path("", include("storefront.shop.urls")),  # last, since a store's name is its prefix
]
