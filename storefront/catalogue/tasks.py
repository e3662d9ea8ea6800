"""Background work: a sale's first and last moment change its product's price."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from storefront.catalogue.models import Product, summary_of
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.jobs.registry import every, handler


@every(timedelta(minutes=1))
def queue_repricing() -> None:
    if Product.objects.filter(reprice_at__lte=timezone.now()).exists():
        enqueue("reprice")


@handler("reprice")
def reprice(job: Job) -> None:
    now = timezone.now()
    for product in Product.objects.filter(reprice_at__lte=now).select_related("store"):
        with transaction.atomic():
            product.store.lock()
            summary = summary_of(list(product.variants.all()), now)
            due = Product.objects.filter(pk=product.pk, reprice_at__lte=now)
            due.update(price=summary["price"], reprice_at=summary["reprice_at"])
