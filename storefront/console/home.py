from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from storefront.catalogue.models import Product, Store
from storefront.console.frame import page, staff_view, store_view
from storefront.customers.models import Customer
from storefront.serving.models import Snapshot
from storefront.serving.runtime.state import StoreState


@staff_view
def home(request: HttpRequest) -> HttpResponse:
    products, customers = (
        dict(rows.order_by().values_list("store").annotate(Count("pk")))
        for rows in (Product.objects.all(), Customer.objects.all())
    )
    built = Snapshot.objects.filter(builds__isnull=False).values("store")
    latest = Snapshot.objects.filter(pk__in=built.annotate(last=Max("pk")).values("last"))
    snapshots = {snapshot.store_id: snapshot for snapshot in latest}
    cards = [
        (store, products.get(store.pk, 0), customers.get(store.pk, 0), snapshots.get(store.pk))
        for store in Store.objects.all()
    ]
    return page(request, None, "home.html", cards=cards)


@store_view
def store_home(request: HttpRequest, state: StoreState) -> HttpResponse:
    """The query form that suits the store's data."""
    return redirect(
        "console:figure2" if state.engines.rated else "console:figure3", state.store.slug
    )
