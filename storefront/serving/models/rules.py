from datetime import date
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from storefront.catalogue.models import Category, Product, Store, StorePart


def today(store: Store) -> date:
    return timezone.now().astimezone(ZoneInfo(store.time_zone)).date()


class Dated(StorePart):
    """Runs from its first day to its last, both included, in the store's time zone."""

    starts_on = models.DateField("first day", null=True, blank=True)
    ends_on = models.DateField("last day", null=True, blank=True)

    class Meta:
        abstract = True

    def clean(self) -> None:
        if self.starts_on and self.ends_on and self.ends_on < self.starts_on:
            raise ValidationError({"ends_on": "The last day comes before the first."})

    def runs_on(self, day: date) -> bool:
        return (self.starts_on or day) <= day <= (self.ends_on or day)

    def why_not_on(self, day: date) -> str:
        """Blank if it runs on that day."""
        if self.runs_on(day):
            return ""
        return "expired" if self.ends_on and self.ends_on < day else "not started"


class Segment(StorePart):
    """The shoppers of whom all the stated conditions hold. Rules and adverts aim at one."""

    class Standing(models.TextChoices):
        GUEST = "guest", "Guests"
        NEW = "new", "Customers who have not bought yet"
        BUYER = "buyer", "Customers who have bought"

    name = models.CharField(max_length=100)
    standing = models.CharField("who", max_length=10, choices=Standing, blank=True)
    bought_in = models.ForeignKey(
        Category,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="They bought something from this category, or from one below it.",
    )
    attribute = models.CharField(
        max_length=100, blank=True, help_text="A column of the customer file, such as country."
    )
    values = models.CharField(
        max_length=500, blank=True, help_text="Its accepted values, joined by |, such as UK|France."
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if bool(self.attribute) != bool(self.values):
            raise ValidationError("Give both an attribute and its values, or neither.")


class Rule(Dated):
    """The report's rule specification (§2). It applies when all of its stated conditions hold.

    It goes with a product or category that a condition names, or it would start to match everyone.
    """

    class Action(models.TextChoices):
        PIN = "pin"
        BOOST = "boost"
        BURY = "bury"
        BLOCK = "block"
        RESTRICT = "restrict"

    name = models.CharField(max_length=100)
    enabled = models.BooleanField(default=True)
    action = models.CharField(max_length=10, choices=Action)
    products = models.ManyToManyField(Product, blank=True, related_name="+")
    categories = models.ManyToManyField(Category, blank=True, related_name="+")
    filters = models.TextField(
        blank=True, help_text="One a line. It also acts on whatever passes them all."
    )
    factor = models.FloatField(
        default=2,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
        help_text="A boost multiplies the score by this.",
    )
    placement = models.SlugField(blank=True, db_index=False)
    page_category = models.ForeignKey(
        Category,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="The page shows this category, one below it, or one of their products.",
    )
    basket_product = models.ForeignKey(
        Product, models.CASCADE, null=True, blank=True, related_name="+"
    )
    basket_category = models.ForeignKey(
        Category, models.CASCADE, null=True, blank=True, related_name="+"
    )
    segment = models.ForeignKey(Segment, models.RESTRICT, null=True, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name
