from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from storefront.campaigns.models.limits import Limited
from storefront.catalogue.models import Product, Tracked, new_revision
from storefront.serving.models.rules import Dated


class PromotionList(Dated):
    """The report's promotion list (§2), saved."""

    name = models.CharField(max_length=100)
    products = models.ManyToManyField(Product, related_name="+")
    in_shop = models.BooleanField(
        "show in the shop",
        default=True,
        help_text="On its days, each shopper is shown the products of it that suit them best.",
    )

    class Meta:
        ordering = ["name"]
        permissions = [("use_console", "Can use the console")]

    def __str__(self) -> str:
        return self.name


class RevenuePlan(Dated):
    """Gives the first places of one placement to the products that are worth most (report §3)."""

    untracked = {"calibration", "counted_until"}

    class Objective(models.TextChoices):
        RELEVANCE = "relevance"
        REVENUE = "revenue"
        MARGIN = "margin"

    name = models.CharField(max_length=100)
    objective = models.CharField(max_length=10, choices=Objective, default=Objective.REVENUE)
    placement = models.SlugField(default="for-you", db_index=False)
    places = models.PositiveSmallIntegerField(
        default=2,
        validators=[MinValueValidator(1), MaxValueValidator(12)],
        help_text="How many of each list's first places the plan may fill.",
    )
    starts_on: "models.DateField[date, date]" = models.DateField("first day")
    ends_on: "models.DateField[date, date]" = models.DateField("last day")
    lists_a_day = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="How often the placement will be shown. Blank forecasts it from recent traffic.",
    )
    active = models.BooleanField(default=False, editable=False)
    stopped_at = models.DateTimeField(null=True, editable=False)  # when it was last switched off
    revision = models.BigIntegerField(default=new_revision, editable=False)
    # The rest is the worker's.
    calibration = models.JSONField(default=dict, editable=False)
    outlook = models.JSONField(default=dict, editable=False)
    allocation = models.BinaryField(default=b"")  # kept only while the plan is on
    solved_at = models.DateTimeField(null=True, editable=False)
    counted_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **options: Any) -> None:
        self.revision = new_revision()
        if not self._state.adding:  # this copy's counts may be out of date
            editable = [f.name for f in self._meta.fields if f.editable and not f.primary_key]
            options["update_fields"] = [*(options.get("update_fields") or editable), "revision"]
        super().save(*args, **options)

    def clean(self) -> None:
        super().clean()
        if self.active and self.starts_on and self.ends_on:
            self.check_alone()

    def check_alone(self) -> None:
        others = RevenuePlan.objects.filter(store=self.store, placement=self.placement, active=True)
        sharing = others.filter(starts_on__lte=self.ends_on, ends_on__gte=self.starts_on)
        if rival := sharing.exclude(pk=self.pk).first():
            raise ValidationError(f"“{rival}” has this placement on some of these days.")


class Quota(Limited, Tracked):
    """A promoted product of a plan. Every impression in the plan's placement counts toward it."""

    owner = "plan"
    untracked = {"reserved", "shown", "planned", "shortfall"}

    plan = models.ForeignKey(RevenuePlan, models.CASCADE, related_name="quotas")
    product = models.ForeignKey(Product, models.CASCADE, related_name="+")
    minimum = models.PositiveIntegerField(default=0)
    maximum = models.PositiveIntegerField(null=True, blank=True)
    shown = models.PositiveBigIntegerField(default=0, editable=False)
    planned = models.FloatField(default=0, editable=False)  # in the time that is left
    shortfall = models.FloatField(default=0, editable=False)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["plan", "product"], name="one_quota")]

    def __str__(self) -> str:
        return f"{self.product} in {self.plan}"

    def clean(self) -> None:
        if self.maximum is not None and self.maximum < (self.minimum or 0):
            raise ValidationError({"maximum": "The maximum is below the minimum."})

    @property
    def limit(self) -> int | None:
        return self.maximum

    @property
    def counted(self) -> int:
        return self.shown
