from datetime import date
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import models

from storefront.campaigns.models.limits import Limited
from storefront.catalogue.models import Product, Store, StorePart, Tracked, money_field
from storefront.serving.models.rules import Dated, Segment

WEB_ADDRESS = URLValidator(schemes=["http", "https"])


class Slot(models.TextChoices):
    HOME = "home"
    CATEGORY = "category"
    PRODUCT = "product"
    BASKET = "basket"


class Campaign(Limited, Dated):
    """An advertiser's booking (report §2)."""

    untracked = {"reserved", "clicks", "planned", "shortfall"}

    name = models.CharField(max_length=100)
    sponsor = models.CharField(max_length=100, help_text="Shoppers read “Sponsored by …”.")
    enabled = models.BooleanField(default=True)
    slots = models.JSONField(default=list)
    starts_on: "models.DateField[date, date]" = models.DateField("first day")
    ends_on: "models.DateField[date, date]" = models.DateField("last day")
    segment = models.ForeignKey(Segment, models.RESTRICT, null=True, blank=True)
    guaranteed = models.PositiveIntegerField("guaranteed exposures", default=0)
    max_exposures = models.PositiveIntegerField("maximum exposures", null=True, blank=True)
    price_per_exposure = money_field(default=0)
    price_per_click = money_field(default=0)
    # The rest is the worker's.
    exposures = models.PositiveBigIntegerField(default=0, editable=False)
    clicks = models.PositiveBigIntegerField(default=0, editable=False)
    planned = models.FloatField(default=0, editable=False)  # in the time that is left
    shortfall = models.FloatField(default=0, editable=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        super().clean()
        if self.max_exposures is not None and self.max_exposures < (self.guaranteed or 0):
            raise ValidationError({"max_exposures": "This is below the guarantee."})

    @property
    def limit(self) -> int | None:
        return self.max_exposures

    @property
    def counted(self) -> int:
        return self.exposures

    @property
    def earned(self) -> Decimal:
        """If the maximum was lowered below the exposures so far, the rest are free."""
        billed = self.exposures if self.limit is None else min(self.exposures, self.limit)
        return Decimal(billed * self.price_per_exposure + self.clicks * self.price_per_click)


class Creative(Tracked):
    """One wording of a campaign."""

    owner = "campaign"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="creatives")
    headline = models.CharField(max_length=80)
    text = models.CharField(max_length=200, blank=True)
    product = models.ForeignKey(Product, models.CASCADE, null=True, blank=True, related_name="+")
    link = models.CharField(
        max_length=2000, blank=True, validators=[WEB_ADDRESS], help_text="In place of a product."
    )
    image_url = models.CharField(
        "picture address",
        max_length=2000,
        blank=True,
        validators=[WEB_ADDRESS],
        help_text="Blank shows the product's own.",
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.headline

    def clean(self) -> None:
        if bool(self.product_id) == bool(self.link):
            raise ValidationError("An advert leads to either a product or a link.")


class AdvertSchedule(StorePart):
    """A store's objective, and the shares of exposures that serve it best."""

    class Objective(models.TextChoices):
        EXPOSURES = "exposures", "The most exposures"
        CLICKS = "clicks", "The most clicks"
        MIX = "mix", "The most income"

    objective = models.CharField(max_length=10, choices=Objective, default=Objective.MIX)
    shares = models.JSONField(default=dict, editable=False)  # by cell: [[creative, share], …]
    campaigns = models.JSONField(default=list, editable=False)  # those running when it was solved
    solved_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store"], name="one_advert_schedule")]

    def __str__(self) -> str:
        return f"Advert schedule of {self.store}"


class AdvertClick(models.Model):
    """A click on an advert, under its exposure's key, so it counts once. It names no shopper."""

    key = models.CharField(max_length=32, primary_key=True)
    store = models.ForeignKey(Store, models.CASCADE, db_index=False)
    tag = models.CharField(max_length=100)
    clicked_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["store", "clicked_at"])]

    def __str__(self) -> str:
        return self.tag


class AdvertStats(models.Model):
    """A day of one creative in one cell. Without a campaign, the slot stayed empty."""

    store = models.ForeignKey(Store, models.CASCADE, db_index=False)
    day = models.DateField()
    cell = models.CharField(max_length=100, help_text="A slot, and the shopper's segments.")
    campaign = models.ForeignKey(Campaign, models.SET_NULL, null=True)
    creative = models.ForeignKey(Creative, models.SET_NULL, null=True)
    exposures = models.PositiveIntegerField(default=0)
    clicks = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name_plural = "advert stats"
        indexes = [models.Index(fields=["store", "day"])]

    def __str__(self) -> str:
        return f"{self.cell} on {self.day}"
