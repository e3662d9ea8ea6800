from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from storefront.catalogue.models import Category, Product, StorePart


class Rule(StorePart):
    """The report's rule specification (§2). It applies when all of its stated conditions hold."""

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
    factor = models.FloatField(
        default=2,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
        help_text="A boost multiplies the score by this.",
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name
