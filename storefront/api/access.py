"""Who may call: a key of the store that the URL names."""

from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from storefront.api.models import ApiKey
from storefront.catalogue.models import Store
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState, store_state


class Call(HttpRequest):
    """A request whose key was accepted."""

    auth: StoreState


class StoreKey(HttpBearer):
    """An unknown store looks like a wrong key, so that a stranger learns nothing."""

    def __call__(self, request: HttpRequest) -> StoreState | None:
        # `request.headers`, which the base class reads, would first copy every header.
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        return self.authenticate(request, token.strip()) if scheme.lower() == "bearer" else None

    def authenticate(self, request: HttpRequest, token: str) -> StoreState | None:
        assert request.resolver_match
        try:
            state = store_state(request.resolver_match.kwargs["store"])
        except Store.DoesNotExist:
            return None
        key = _keys(state).get(ApiKey.digest_of(token))
        if key and key.read_only and request.method != "GET":
            raise HttpError(403, "This key is read-only.")
        return state if key else None


@part(Input.SETTINGS)
def _keys(state: StoreState) -> dict[str, ApiKey]:
    return {key.digest: key for key in ApiKey.objects.filter(store=state.store, revoked_at=None)}
