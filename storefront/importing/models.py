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
    """An order that is no sale. It is remembered so that no older copy brings it back."""

    store = models.ForeignKey(Store, models.CASCADE)
    order_id = models.CharField(max_length=LONGEST_ID)
    placed_at = models.BigIntegerField(null=True, help_text="Microseconds since 1970.")
    known_at = models.BigIntegerField(
        null=True, help_text="Set if the order is only cancelled, so a later copy may revive it."
    )
    written_at = models.DateTimeField(null=True)  # unless an import wrote it

    class Meta:
        indexes = [models.Index(fields=["store", "order_id"], name="refunds_by_order")]

    def __str__(self) -> str:
        return f"Refund {self.order_id}"


class LineRefund(models.Model):
    """Units that came back. No copy of the order may hold more of the product than `kept`."""

    store = models.ForeignKey(Store, models.CASCADE, db_index=False)
    order_id = models.CharField(max_length=LONGEST_ID)
    product = models.ForeignKey(Product, models.CASCADE)
    kept = models.PositiveIntegerField()
    refund_id = models.CharField(max_length=LONGEST_ID, blank=True)

    class Meta:
        indexes = [models.Index(fields=["store", "order_id"], name="line_refunds_by_order")]

    def __str__(self) -> str:
        return f"Refund {self.order_id}"


class OrderVersion(models.Model):
    """The latest version of an order that a platform has sent. No file or earlier one beats it."""

    store = models.ForeignKey(Store, models.CASCADE, db_index=False)
    order_id = models.CharField(max_length=LONGEST_ID)  # without its `#`
    platform_id = models.CharField(max_length=LONGEST_ID, blank=True)
    version = models.DateTimeField(null=True)
    status = models.CharField(max_length=10)
    written_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["store", "platform_id"], name="orders_by_platform_id")]
        constraints = [models.UniqueConstraint(fields=["store", "order_id"], name="one_version")]

    def __str__(self) -> str:
        return self.order_id


class PlatformAccount(models.Model):
    """A customer's id on the shop's platform, and when they were last changed there."""

    store = models.ForeignKey(Store, models.CASCADE, db_index=False)
    customer = models.ForeignKey(Customer, models.CASCADE)
    platform_id = models.CharField(max_length=LONGEST_ID)
    version = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "platform_id"], name="one_account")]

    def __str__(self) -> str:
        return self.platform_id


class OrderExport(models.Model):
    """The time that a loaded export of orders spans, so that an older one is known as older."""

    store = models.ForeignKey(Store, models.CASCADE)
    format = models.CharField(max_length=50)
    first = models.BigIntegerField()  # microseconds since 1970
    last = models.BigIntegerField()
    saved_at = models.FloatField(null=True)  # the file's time, in seconds

    def __str__(self) -> str:
        return self.format


class SavedMapping(models.Model):
    """How a store's staff said that files with this header are read."""

    store = models.ForeignKey(Store, models.CASCADE)
    header = models.CharField(max_length=64)  # a digest
    format = models.CharField(max_length=50)
    columns = models.JSONField(default=dict)
    as_mapped = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "header"], name="one_mapping")]

    def __str__(self) -> str:
        return self.format


class Import(models.Model):
    """A store's latest import. Its changes are kept, so that it can be undone."""

    store = models.ForeignKey(Store, models.CASCADE)
    files = models.TextField()
    finished = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.files


class Change(models.Model):
    """Some rows of one table that an import created, updated or deleted."""

    made_by = models.ForeignKey(Import, models.CASCADE, related_name="changes")
    # A customer's earlier details stand in a row of their own, which goes with their erasure.
    customer = models.ForeignKey(Customer, models.CASCADE, null=True)
    table = models.CharField(max_length=100)
    action = models.CharField(max_length=10)
    rows = models.TextField()  # JSON: see `Writer`

    class Meta:
        verbose_name = "imported change"

    def __str__(self) -> str:
        return f"{self.table} {self.action}"


class Upload(models.Model):
    """Files that were sent to the console, from their preview to their report."""

    store = models.CharField(max_length=50, help_text="Its name in URLs. It may not exist yet.")
    target = models.ForeignKey(Store, models.CASCADE, null=True)  # None until a new one is made
    files = models.JSONField(default=list)  # each one's name, path, preview, format and columns
    options = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.SET_NULL, null=True)
    dry_run = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    forecast = models.JSONField(default=dict)  # the dry run's `reports`, or its `refusal`
    reports = models.JSONField(default=list)
    loaded_as = models.ForeignKey(Import, models.SET_NULL, null=True)
    undoing = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    undone = models.BooleanField(default=False)
    skipped_path = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return ", ".join(file["name"] for file in self.files)

    @property
    def slug(self) -> str:
        """The store's name in URLs today."""
        return self.target.slug if self.target else self.store

    @property
    def stage(self) -> str:
        if self.undone:
            return "undone"
        if self.undoing and self.undoing.state in (Job.State.WAITING, Job.State.RUNNING):
            return "undoing"
        if self.reports:
            return "done"
        if self.job is None:
            return "preview"
        return "failed" if self.job.state == Job.State.FAILED else "loading"
