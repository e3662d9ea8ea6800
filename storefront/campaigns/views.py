"""What adverts and mail link to. Every address is signed, so none can be guessed or bent."""

from datetime import timedelta

from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from storefront.campaigns.adverts.cells import tag_parts
from storefront.campaigns.links import product_url, signed_facts
from storefront.campaigns.models import AdvertClick, Creative
from storefront.catalogue.models import VISIBLE, Product, Store
from storefront.customers.models import Customer
from storefront.serving.pipeline.impressions import log_click

CLICK_LIFE = timedelta(days=1)


@never_cache
@require_safe
def advert(request: HttpRequest, token: str) -> HttpResponse:
    store_pk, key, tag, second = signed_facts("advert", token)
    store, now = get_object_or_404(Store, pk=store_pk), timezone.now()
    creative = Creative.objects.filter(pk=tag_parts(tag)[2]).first()
    if (
        creative
        and request.method == "GET"
        and now.timestamp() - second < CLICK_LIFE.total_seconds()
    ):
        click = AdvertClick(key=key, store=store, tag=tag, clicked_at=now)
        AdvertClick.objects.bulk_create([click], ignore_conflicts=True)
    if creative and creative.link:
        return HttpResponseRedirect(creative.link)
    return _to_product(request, store, creative.product_id if creative else None)


@never_cache
@require_safe
def mailed(request: HttpRequest, token: str) -> HttpResponse:
    store_pk, impression_key, product_pk = signed_facts("mailed", token)
    store = get_object_or_404(Store, pk=store_pk)
    product = Product.objects.filter(pk=product_pk).first()
    if product and impression_key and request.method == "GET":
        log_click(store.pk, impression_key, product.pk)
    return _to_product(request, store, product_pk, impression_key)


@csrf_exempt  # a mail program posts here by itself (RFC 8058)
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """Asks on a GET and unsubscribes on a POST, because mail scanners follow links."""
    store_pk, customer_pk = signed_facts("unsubscribe", token)
    store = get_object_or_404(Store, pk=store_pk)
    customers = Customer.objects.filter(store=store)
    customer = customers.filter(pk=customer_pk).first()
    if customer and request.method == "POST":
        same_address = Q(email__iexact=customer.email) & ~Q(email="")
        customers.filter(Q(pk=customer_pk) | same_address).update(
            mail_consent=False, unsubscribed_at=timezone.now()
        )
    done = customer is None or request.method == "POST"
    return render(request, "campaigns/unsubscribe.html", {"store": store, "done": done})


def _to_product(
    request: HttpRequest, store: Store, pk: int | None, impression_key: str = ""
) -> HttpResponse:
    product = Product.objects.filter(VISIBLE, pk=pk).first() if pk else None
    if url := product and product_url(store, product, impression_key):
        return HttpResponseRedirect(url)
    if store.shop_enabled:
        return HttpResponseRedirect(f"/{store.slug}/")
    return render(request, "campaigns/gone.html", {"store": store}, status=410)
