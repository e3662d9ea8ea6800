from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from storefront.catalogue.models import StorePart


def validate_engine(name: str) -> None:
    from recommender.registry import ENGINES

    if name not in ENGINES:
        raise ValidationError(f"There is no engine {name!r}. Engines: {', '.join(ENGINES)}.")


class Placement(StorePart):
    """A named list, such as a strip of a page. Without a row, a built-in one has its defaults."""

    name = models.SlugField()
    kind = models.SlugField(db_index=False, help_text="What it asks about: one of `KINDS`.")
    title = models.CharField(max_length=100)
    enabled = models.BooleanField(default=True)
    engine = models.CharField(max_length=40, default="auto", validators=[validate_engine])
    length = models.PositiveSmallIntegerField(
        default=6, validators=[MinValueValidator(1), MaxValueValidator(48)]
    )
    filters = models.TextField(blank=True, help_text="One a line. All must hold.")
    threshold = models.FloatField(
        null=True,
        blank=True,
        help_text="The lowest projected rating in a rating store; otherwise a score from 0 to 1.",
    )
    per_family = models.PositiveSmallIntegerField(
        "variety",
        null=True,
        blank=True,
        help_text="At most this many products of one family, such as one bag in several "
        "patterns. 0 sets no limit, and blank is the usual for this kind of list.",
    )
    most_visits = models.PositiveSmallIntegerField(
        default=3,
        help_text="How often: a product steps back once it was shown here in this many visits "
        "within two weeks. 0 sets no limit.",
    )
    rest_hours = models.PositiveSmallIntegerField(
        default=0,
        validators=[MaxValueValidator(14 * 24)],
        help_text="How soon: a product shown here in an earlier visit steps back for this long.",
    )
    explore = models.BooleanField(
        "try new products",
        null=True,
        blank=True,
        choices=[(None, "Usual: in “For you” only"), (True, "Yes"), (False, "No")],
        help_text="Now and then gives one place to a new product, and learns from the clicks. "
        "For lists of the kinds “For you” and “API”.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "name"], name="one_placement")]

    def __str__(self) -> str:
        return self.title

    def save(self, *args: Any, **options: Any) -> None:
        self.kind = self.kind or self.name  # a built-in placement is named after its kind
        super().save(*args, **options)
