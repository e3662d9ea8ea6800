"""The page "Connect your site": a key, snippets to paste, a preview, and the store's keys."""

from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from storefront.api.lists import items_of
from storefront.api.models import ApiKey
from storefront.campaigns.page_server import PageServer
from storefront.catalogue.models import OFFERED, Product, Store
from storefront.console.connect.forms import PreviewForm, PublicKeyForm, SecretKeyForm, SiteForm
from storefront.console.frame import StoreView, View, page, store_view
from storefront.console.merchandising.placements import ABOUT, tag_for
from storefront.console.navigation import KEY_PERMISSIONS
from storefront.serving.pipeline.placements import PlacementCall, placement_named
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.product_stats import product_stats
from storefront.serving.runtime.state import StoreState

SWITCH_SHOP = "catalogue.change_store"


def key_view(view: StoreView) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, state: StoreState, /, **parts: Any) -> HttpResponseBase:
        if not request.user.has_perms(KEY_PERMISSIONS):
            raise PermissionDenied("This page is for those who may add and change API keys.")
        return view(request, state, **parts)

    return store_view(guarded)


@key_view
def connect(request: HttpRequest, state: StoreState) -> HttpResponse:
    store = state.store
    form = SiteForm(_posted(request), instance=ApiKey(store=store))
    if form.is_valid():
        form.instance.issue()
        return redirect("console:connect", store.slug)
    chosen = PreviewForm(request.GET, state)
    return page(
        request,
        state,
        "connect/connect.html",
        form=form,
        key=_newest_public_key(store),
        keys=ApiKey.objects.filter(store=store).order_by("-pk"),
        site_url=settings.SITE_URL,
        chosen=chosen,
        preview=_preview(state, chosen) if chosen.is_valid() else None,
        unlinked=Product.objects.filter(OFFERED, store=store, url="").count(),
        may_switch=request.user.has_perm(SWITCH_SHOP),
    )


@key_view
def status(request: HttpRequest, state: StoreState) -> HttpResponse:
    key = _newest_public_key(state.store)
    return page(request, state, "connect/parts.html#status", key=key)


@key_view
@require_POST
def switch_shop(request: HttpRequest, state: StoreState) -> HttpResponse:
    if not request.user.has_perm(SWITCH_SHOP):
        raise PermissionDenied("This switch is for those who may change stores.")
    enabled = request.POST.get("shop") == "on"
    Store.objects.filter(pk=state.store.pk).update(shop_enabled=enabled)
    messages.success(request, f"The built-in shop is {'on' if enabled else 'off'}.")
    return redirect("console:connect", state.store.slug)


@key_view
def new_secret_key(request: HttpRequest, state: StoreState) -> HttpResponse:
    form = SecretKeyForm(_posted(request), instance=ApiKey(store=state.store))
    if not form.is_valid():
        return page(request, state, "connect/key.html", form=form)
    form.instance.reserve()
    return redirect("console:key", state.store.slug, form.instance.pk)


@key_view
def edit_key(request: HttpRequest, state: StoreState, pk: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, store=state.store, pk=pk, revoked_at=None)
    secret = key.issue_reserved()
    form = (PublicKeyForm if key.is_public else SecretKeyForm)(_posted(request), instance=key)
    if form.is_valid():
        key.save(update_fields=list(form.fields))  # never undoes a revocation made meanwhile
        messages.success(request, f"Saved the key {key}")
        return redirect("console:connect", state.store.slug)
    context = {"form": form, "key": key, "secret": secret, "site_url": settings.SITE_URL}
    return page(request, state, "connect/key.html", "", **context)


@key_view
@require_POST
def revoke_key(request: HttpRequest, state: StoreState, pk: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, store=state.store, pk=pk)
    key.revoke()
    messages.success(request, f"Revoked the key {key}")
    return redirect("console:connect", state.store.slug)


def _posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def _newest_public_key(store: Store) -> ApiKey | None:
    keys = ApiKey.objects.filter(store=store, revoked_at=None).exclude(public_token="")
    return keys.order_by("pk").last()


def _preview(state: StoreState, chosen: PreviewForm) -> dict[str, Any]:
    """What a new visitor gets. A strip that needs a product is shown a well-known one."""
    placement = placement_named(state, chosen.cleaned_data["placement"] or "for-you")
    product, about_basket = chosen.cleaned_data["product"], placement.kind == "complete-basket"
    products = [product.index] if product else []
    if not products and (ABOUT[placement.kind].needs or about_basket):
        offered = state.availability.offered.nonzero()[0]
        products = product_stats(state).best_known(offered, 1).tolist()
    shopper = load_context(
        state, basket=products if about_basket else (), unstored_view=next(iter(products), None)
    )
    server = PageServer(shopper, preview=True, shown=list(products))
    strip = server.serve(PlacementCall(placement.name, products, project=False))
    items = items_of(state, strip)
    for item in items:  # staff may have come by another address than SITE_URL
        for field in ("url", "image_url"):
            if item[field].startswith(f"{settings.SITE_URL}/"):
                item[field] = item[field].removeprefix(settings.SITE_URL)
    return {
        "tag": tag_for(placement),
        "needs": ABOUT[placement.kind].needs,
        "product": state.catalogue.listings[products[0]] if products else None,
        "strip": {"title": placement.title, "items": items},
    }
