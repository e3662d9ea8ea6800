"""The API, put together, and its OpenAPI document."""

from typing import Any

from ninja import NinjaAPI
from ninja.openapi.schema import REF_TEMPLATE, OpenAPISchema
from ninja.operation import Operation

from storefront.api.access import StoreKey
from storefront.api.endpoints import (
    activity,
    audiences,
    browsing,
    customers,
    products,
    rebuilds,
    recommendations,
    refunds,
    strips,
    webhooks,
)
from storefront.api.errors import Refusal, answer_error
from storefront.api.wire import JSON, JsonParser, JsonRenderer

STORE = {
    "in": "path",
    "name": "store",
    "required": True,
    "description": "The store's name in URLs.",
    "schema": {"type": "string", "pattern": "^[-a-zA-Z0-9_]+$"},
}
REFUSALS = {
    "413": {"description": "The body is too large."},
    "414": {"description": "The URL is too long."},
    "4XX": {
        "description": "Refused. Nothing was changed.",
        "content": {JSON: {"schema": {"$ref": REF_TEMPLATE.format(model="Refusal")}}},
    },
}


class StoreApi(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        """Adds what every call shares: the store in its path, and the shape of a refusal."""
        document = super().get_openapi_schema(**options)
        refusal = Refusal.model_json_schema(ref_template=REF_TEMPLATE, mode="serialization")
        document["components"]["schemas"] |= refusal.pop("$defs") | {"Refusal": refusal}
        for operations in document["paths"].values():
            for operation in operations.values():
                operation["parameters"].insert(0, STORE)
                operation["responses"] |= REFUSALS
        return document

    def on_exception(self, request: Any, exc: Any) -> Any:
        return answer_error(request, exc)


api = StoreApi(
    title="IRA Storefront API",
    version="1",
    description="Make a key with `ira apikey STORE`, and send it as `Authorization: Bearer KEY`.",
    urls_namespace="api",
    auth=StoreKey(),
    parser=JsonParser(),
    renderer=JsonRenderer(),
)
activity.router.add_decorator(browsing.limit_public_keys)
AREAS = (
    recommendations,
    strips,
    browsing,
    activity,
    refunds,
    products,
    customers,
    audiences,
    rebuilds,
    webhooks,
)
for endpoints in AREAS:
    api.add_router("/stores/{slug:store}", endpoints.router)
