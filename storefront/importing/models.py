from django.db import models
from django.utils import timezone

from storefront.catalogue.ids import LONGEST_ID
from storefront.catalogue.models import Product, Store
from storefront.customers.models import Customer
from storefront.jobs.models import Job


class Return(models.Model):
    """A returned line from a file. It is remembered so that it offsets a purchase only once."""

    customer = models.ForeignKey(Customer, models.CASCADE, db_index=False)
    product = models.ForeignKey(Product, models.CASCADE)
    timestamp = models.DateTimeField(null=True)
    order_id = models.CharField(max_length=LONGEST_ID, blank=True)
    quantity = models.PositiveIntegerField()

    class Meta:
        indexes = [models.Index(fields=["customer", "product"])]

    def __str__(self) -> str:
        return f"Return {self.order_id}"


class Refund(models.Model):
    """A Shopify order that is no sale. It is remembered so that no older export brings it back."""

    store = models.ForeignKey(Store, models.CASCADE)
    order_id = models.CharField(max_length=LONGEST_ID)
    placed_at = models.BigIntegerField(null=True, help_text="Microseconds since 1970.")

    def __str__(self) -> str:
        return f"Refund {self.order_id}"


class Upload(models.Model):
    """Files that were sent to the console, from their preview to their report."""

    store = models.CharField(max_length=50, help_text="Its name in URLs. It may not exist yet.")
    files = models.JSONField(default=list)  # each one's name, path, preview, format and columns
    options = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.SET_NULL, null=True)
    reports = models.JSONField(default=list)
    skipped_path = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return ", ".join(file["name"] for file in self.files)

    @property
    def stage(self) -> str:
        if self.reports:
            return "done"
        if self.job is None:
            return "preview"
        return "failed" if self.job.state == Job.State.FAILED else "loading"
