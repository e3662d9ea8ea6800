"""The console's home page, which lists the stores."""

from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse

from storefront.catalogue.models import Product, Store
from storefront.console.frame import page, staff_view
from storefront.console.navigation import DATA_PERMISSIONS
from storefront.customers.models import Customer
from storefront.serving.models import Snapshot


@staff_view
def home(request: HttpRequest) -> HttpResponse:
    products, customers = (
        dict(rows.order_by().values_list("store").annotate(Count("pk")))
        for rows in (Product.objects.filter(archived=False, described=True), Customer.objects.all())
    )
    built = Snapshot.objects.filter(builds__isnull=False).values("store")
    latest = Snapshot.objects.filter(pk__in=built.annotate(last=Max("pk")).values("last"))
    snapshots = {snapshot.store_id: snapshot for snapshot in latest}
    cards = [
        (store, products.get(store.pk, 0), customers.get(store.pk, 0), snapshots.get(store.pk))
        for store in Store.objects.all()
    ]
    may_import = request.user.has_perms(DATA_PERMISSIONS)
    return page(request, None, "home.html", cards=cards, may_import=may_import)
