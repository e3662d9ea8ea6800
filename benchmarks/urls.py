"""The baseline is under the API's prefix, so that it passes the same middleware and no more."""

from django.urls import path
from ninja import NinjaAPI

from storefront.config.urls import urlpatterns as site

ITEM = {"product_id": "1", "name": "Constant", "score": 0.5, "engine": "none", "reason": "None"}
api = NinjaAPI(urls_namespace="baseline", docs_url=None, openapi_url=None)


@api.get("")
def constant(request):
    return {"id": "0", "items": [ITEM] * 10}


urlpatterns = [path("api/v1/stores/baseline/", api.urls), *site]
