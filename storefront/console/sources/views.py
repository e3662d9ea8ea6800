from io import BytesIO

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from storefront.api.models import ApiKey
from storefront.catalogue.models import Store
from storefront.connectors.connecting import disconnect
from storefront.connectors.health import health_of, health_of_sources
from storefront.connectors.models import Source
from storefront.connectors.syncing import ask_for_full_sync
from storefront.connectors.themes import (
    PLUGIN_NAME,
    ThemeSettings,
    liquid_section,
    wordpress_plugin,
)
from storefront.console.frame import page, staff_view, store_view
from storefront.console.navigation import DATA_PERMISSIONS, KEY_PERMISSIONS
from storefront.console.sources.forms import FORMS, ThemeForm
from storefront.jobs.queue import enqueue
from storefront.serving.runtime.state import StoreState

for_data_staff = permission_required(DATA_PERMISSIONS, raise_exception=True)
PLATFORMS = Source.Platform.choices


@store_view
@for_data_staff
def sources(request: HttpRequest, state: StoreState) -> HttpResponse:
    healths = health_of_sources(state.store)
    return page(request, state, "sources/sources.html", healths=healths, platforms=PLATFORMS)


@store_view
@for_data_staff
def status(request: HttpRequest, state: StoreState, platform: str) -> HttpResponse:
    health = health_of(get_object_or_404(Source, store=state.store, platform=platform))
    return page(request, state, "sources/sources.html#status", health=health)


@staff_view
@for_data_staff
def new_store(request: HttpRequest) -> HttpResponse:
    if (platform := request.GET.get("platform", "")) not in FORMS:
        return page(request, None, "sources/choose.html", platforms=PLATFORMS)
    return _connect(request, None, platform)


@store_view
@for_data_staff
def connect_source(request: HttpRequest, state: StoreState, platform: str) -> HttpResponse:
    if platform not in FORMS:
        raise Http404
    return _connect(request, state, platform)


@store_view
@for_data_staff
@require_POST
def sync_now(request: HttpRequest, state: StoreState, platform: str) -> HttpResponse:
    source = get_object_or_404(Source.objects.exclude(url=""), store=state.store, platform=platform)
    ask_for_full_sync(source)
    enqueue("sync", state.store.slug, source=source.pk)
    messages.success(request, f"{source} will be read in full.")
    return redirect("console:sources", state.store.slug)


@store_view
@for_data_staff
@require_POST
def disconnect_source(request: HttpRequest, state: StoreState, platform: str) -> HttpResponse:
    source = get_object_or_404(Source, store=state.store, platform=platform)
    disconnect(source)
    messages.success(request, f"Disconnected {source}. The store keeps its data.")
    return redirect("console:sources", state.store.slug)


@store_view
@permission_required(KEY_PERMISSIONS, raise_exception=True)
def theme(request: HttpRequest, state: StoreState, platform: str) -> HttpResponseBase:
    """Gives the plugin or the Liquid section, with a public key for the owner's site."""
    shops = Source.objects.exclude(platform=Source.Platform.FEED)
    source = get_object_or_404(shops, store=state.store, platform=platform)
    site = source.facts.get("site", source.url)
    form = ThemeForm(request.POST or None, initial={"site": site}, label_suffix="")
    section = ""
    if platform == Source.Platform.SHOPIFY:
        del form.fields["no_banner"]
        if form.is_valid():
            section = liquid_section(_theme_settings(state.store, form.cleaned_data["site"]))
    elif form.is_valid():
        chosen = _theme_settings(state.store, form.cleaned_data["site"])
        plugin = wordpress_plugin(chosen, ask_consent=not form.cleaned_data["no_banner"])
        return FileResponse(BytesIO(plugin), as_attachment=True, filename=f"{PLUGIN_NAME}.zip")
    return page(request, state, "sources/theme.html", form=form, platform=platform, section=section)


def _connect(request: HttpRequest, state: StoreState | None, platform: str) -> HttpResponse:
    form = FORMS[platform](request.POST or None, state.store if state else None)
    if form.connected():
        return redirect("console:sources", form.slug)
    title = Source.Platform(platform).label
    return page(request, state, "sources/connect.html", form=form, platform=platform, title=title)


def _theme_settings(store: Store, origin: str) -> ThemeSettings:
    keys = ApiKey.objects.filter(store=store, revoked_at=None).order_by("-pk")
    if not (key := next((each for each in keys if each.allows(origin)), None)):
        key = ApiKey(store=store, name="The shop's theme", origins=origin)
        key.issue()
    script = settings.SITE_URL + reverse("api:script")
    return ThemeSettings(script, store.slug, key.public_token, key.signing_secret)
