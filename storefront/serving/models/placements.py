from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from storefront.catalogue.models import StorePart


def validate_engine(name: str) -> None:
    from recommender.registry import ENGINES

    if name not in ENGINES:
        raise ValidationError(f"There is no engine {name!r}. Engines: {', '.join(ENGINES)}.")


class Placement(StorePart):
    """Staff's settings for one of `placements.KINDS`. Without a row, the defaults apply."""

    name = models.SlugField()
    title = models.CharField(max_length=100)
    enabled = models.BooleanField(default=True)
    engine = models.CharField(max_length=40, default="auto", validators=[validate_engine])
    length = models.PositiveSmallIntegerField(
        default=6, validators=[MinValueValidator(1), MaxValueValidator(48)]
    )
    threshold = models.FloatField(
        null=True,
        blank=True,
        help_text="The lowest projected rating in a rating store; otherwise a score from 0 to 1.",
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

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "name"], name="one_placement")]

    def __str__(self) -> str:
        return self.title
