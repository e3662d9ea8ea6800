"""A plain site that shows a demo store's strips through the script, as any shop's own site would.

Browsers take `localhost` and `127.0.0.1` for different origins, so one server can play both parts.
"""

import re
import secrets
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path, reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from storefront.api.intake import NativeEvent, take_in
from storefront.api.models import EXAMPLE_KEY, ApiKey, clean_origins
from storefront.catalogue.models import VISIBLE, Product, Store
from storefront.serving.models import Placement
from storefront.serving.pipeline.placements import new_placement
from storefront.serving.runtime.cards import cards
from storefront.serving.runtime.state import store_state

MAX_LINES = 50
VISIT = re.compile("web-[0-9a-f]{32}")
OTHER_NAME = {"127.0.0.1": "localhost", "localhost": "127.0.0.1"}
PLACEMENTS = {
    "example-picks": ("for-you", "Picked for you"),
    "example-similar": ("similar", "More like this"),
    "example-basket": ("complete-basket", "Goes with your basket"),
}


def connect(store: Store, site_url: str) -> str:
    """Makes the example's key and placements if they are absent, and returns its address."""
    host = urlsplit(site_url).hostname or ""
    elsewhere = site_url.replace(host, OTHER_NAME.get(host, host), 1)
    key = ApiKey.objects.filter(store=store, name=EXAMPLE_KEY, revoked_at=None).first()
    key = key or ApiKey(store=store, name=EXAMPLE_KEY)
    key.origins = clean_origins([elsewhere, site_url])
    if key.is_public:
        key.save()
    else:
        key.issue()
    for name, (kind, title) in PLACEMENTS.items():
        if not Placement.objects.filter(store=store, name=name).exists():
            placement = new_placement(store, name, kind)
            placement.title = title
            placement.save()
    return elsewhere + reverse("example:page", args=[store.slug])


def _key(store: str) -> ApiKey:
    demo = ApiKey.objects.filter(store__slug=store, store__is_demo=True, revoked_at=None)
    return get_object_or_404(demo.filter(name=EXAMPLE_KEY).exclude(public_token="")[:1])


@require_safe
def page(request: HttpRequest, store: str) -> HttpResponse:
    key, state = _key(store), store_state(store)
    asked = state.catalogue.find_ids([request.GET.get("product", "")])
    product = Product.objects.filter(VISIBLE, store=state.store, index__in=asked).first()
    card = cards(state, asked)[0] if product else None
    context = {"key": key, "api": settings.SITE_URL, "product": product, "card": card}
    response = render(request, "demo/example.html", context)
    response["Content-Security-Policy"] = settings.CONTENT_SECURITY_POLICY.replace(
        "default-src 'self'", f"default-src 'self' {settings.SITE_URL}"
    )
    return response


@csrf_exempt  # it acts for no login, and a token would need a cookie before consent
@require_POST
def order(request: HttpRequest, store: str) -> HttpResponse:
    """The part of the shop's server: it reports the purchase, with the visit that the page gave."""
    state = store_state(_key(store).store.slug)
    visit, number = request.POST.get("visit", ""), f"example-{secrets.token_hex(4)}"
    visit = visit if VISIT.fullmatch(visit) else ""
    products = state.catalogue.find_ids(request.POST.getlist("product")[:MAX_LINES])
    line = {"event": "purchase", "order_id": number, "visit_id": visit, "quantity": 1}
    lines = [
        line | {"product_id": state.catalogue.ids[product], "price": card.price}
        for product, card in zip(products, cards(state, products), strict=True)
    ]
    take_in(state, [NativeEvent.model_validate(each) for each in lines])
    return HttpResponse(number, "text/plain")


app_name = "example"
urlpatterns = [
    path("<slug:store>/", page, name="page"),
    path("<slug:store>/order/", order, name="order"),
]
