from storefront.api.schema import api

urlpatterns, app_name, _ = api.urls
