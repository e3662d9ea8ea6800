"""Running a store's connectors, and reading what they stored."""

from io import StringIO

from django.core.management import call_command

from storefront.catalogue.models import OFFERED, Product, Variant
from storefront.connectors.health import health_of
from storefront.connectors.models import Source
from storefront.connectors.syncing import sync
from storefront.customers.models import Customer, Event
from storefront.jobs.models import Job
from storefront.jobs.queue import run


def ira(*words):
    call_command(*words, stdout=(printed := StringIO()))
    return printed.getvalue()


def catch_up():
    """The scheduled sync."""
    return sync(Source.objects.get())


def work():
    """Runs the connectors' jobs, and leaves rebuilds alone."""
    while job := Job.objects.due().filter(kind__in=["apply-webhooks", "look-up", "sync"]).first():
        run(job.pk)
        job.refresh_from_db()
        assert job.state == "done", job.message


def problems():
    return " ".join(health_of(Source.objects.get()).problems)


def product(id_):
    return Product.objects.get(external_id=id_)


def offered(slug="outdoor"):
    return set(
        Product.objects.filter(OFFERED, store__slug=slug).values_list("external_id", flat=True)
    )


def customers(slug="outdoor"):
    return set(Customer.objects.filter(store__slug=slug).values_list("external_id", flat=True))


def sales(slug="outdoor"):
    lines = Event.objects.filter(store__slug=slug, kind=Event.Kind.PURCHASE)
    columns = "order_id", "product__external_id", "quantity", "customer__external_id"
    return sorted(lines.values_list(*columns))


def contents(slug):
    products = Product.objects.filter(store__slug=slug)
    columns = "external_id", "name", "price", "stock", "active", "archived", "categories__path"
    variants = Variant.objects.filter(product__in=products)
    return (
        set(products.values_list(*columns)),
        set(variants.values_list("external_id", "price", "stock", "active")),
        customers(slug),
        sales(slug),
    )
