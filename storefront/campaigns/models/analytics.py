from datetime import datetime, timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from storefront.campaigns.models.proof import new_salt
from storefront.catalogue.models import Product, Store, StorePart

HIDDEN, NO_PLAN = "hidden", "no-plan"


class Experiment(StorePart):
    """Splits a placement's shoppers between two settings.

    A setting is blank for the placement as it is, an engine's name, `HIDDEN` or `NO_PLAN`.
    """

    untracked = {"totals", "counted_until"}

    class Measure(models.TextChoices):
        CLICKED = "clicked", "Shoppers who click in the placement"
        ORDERED = "ordered", "Shoppers who go on to order anything"
        REVENUE = "revenue", "Revenue per shopper, from all their orders"

    name = models.CharField(max_length=100)
    placement = models.SlugField(default="for-you", db_index=False)
    setting_a = models.CharField("setting A", max_length=40, blank=True)
    setting_b = models.CharField("setting B", max_length=40, blank=True)
    measure = models.CharField(max_length=10, choices=Measure, default=Measure.CLICKED)
    days = models.PositiveSmallIntegerField(
        default=14,
        validators=[
            MinValueValidator(1),
            MaxValueValidator(60),
        ],  # the log must outlast it
        help_text="It ends by itself. Before then, only a very clear difference is called.",
    )
    salt = models.CharField(max_length=16, default=new_salt, editable=False)
    started_at = models.DateTimeField(null=True, editable=False)
    stopped_at = models.DateTimeField(null=True, editable=False)  # by hand, before its end
    # The rest is the worker's.
    totals = models.JSONField(default=dict, editable=False)  # by measure and arm: n, Σx, Σx²
    counted_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def ends_at(self) -> datetime | None:
        return self.stopped_at or (self.started_at and self.started_at + timedelta(days=self.days))

    def runs_at(self, moment: datetime) -> bool:
        return bool(self.started_at and self.ends_at and self.started_at <= moment < self.ends_at)

    def tag(self, arm: str) -> str:
        return f"experiment-{self.pk}-{arm}"


class DailyStats(models.Model):
    """A day of one engine in one placement. It outlives the log, and names no shopper."""

    store = models.ForeignKey(Store, models.CASCADE, db_index=False)
    day = models.DateField()
    placement = models.CharField(max_length=50)
    engine = models.CharField(max_length=40)
    impressions = models.PositiveBigIntegerField(default=0)
    clicks = models.PositiveIntegerField(default=0)
    basket_adds = models.PositiveIntegerField(default=0)
    revenue = models.DecimalField(max_digits=20, decimal_places=3, default=0)

    class Meta:
        verbose_name_plural = "daily stats"
        indexes = [models.Index(fields=["store", "day"])]

    def __str__(self) -> str:
        return f"{self.placement} on {self.day}"


class TrialStats(StorePart):
    """A day of one new product in the exploring places of a store's lists."""

    day = models.DateField()
    product = models.ForeignKey(Product, models.CASCADE, related_name="+")
    impressions = models.PositiveIntegerField(default=0)
    clicks = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name_plural = "trial stats"

    def __str__(self) -> str:
        return f"{self.product} on {self.day}"


class StatsCursor(models.Model):
    """When a store's log was last counted."""

    store = models.OneToOneField(Store, models.CASCADE, primary_key=True)
    counted_at = models.DateTimeField()
    checksums = models.JSONField(default=dict)  # of each recent day's sales, as they were then

    def __str__(self) -> str:
        return f"{self.store} at {self.counted_at:%Y-%m-%d %H:%M}"
