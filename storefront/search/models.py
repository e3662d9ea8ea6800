from django.core.exceptions import ValidationError
from django.db import models

from recommender.data.tokens import tokens
from storefront.catalogue.models import Store, StorePart

LONGEST_QUERY = 100
MAX_TERMS = 10


class Synonyms(StorePart):
    """Words or phrases that mean the same. A search for one finds them all."""

    terms = models.CharField(
        max_length=300, help_text="Separate them with commas, such as: gpu, graphics card"
    )

    class Meta:
        verbose_name_plural = "synonyms"
        ordering = ["terms"]

    def __str__(self) -> str:
        return self.terms

    @property
    def phrases(self) -> list[tuple[str, ...]]:
        """Each term as its words."""
        split = (tuple(tokens(term)) for term in self.terms.split(","))
        return list(dict.fromkeys(filter(None, split)))

    def clean(self) -> None:
        if self.terms and not 2 <= len(self.phrases) <= MAX_TERMS:
            problem = f"Give from 2 to {MAX_TERMS} different terms, with commas between them."
            raise ValidationError({"terms": problem})


class FailedSearch(models.Model):
    """A text that found nothing. It holds no shopper, and no time of day."""

    store = models.ForeignKey(Store, models.CASCADE, db_index=False)
    text = models.CharField(max_length=LONGEST_QUERY)
    times = models.PositiveIntegerField(default=1)
    last_day = models.DateField()

    class Meta:
        verbose_name_plural = "failed searches"
        ordering = ["-times", "-last_day", "-pk"]
        constraints = [models.UniqueConstraint(fields=["store", "text"], name="one_failed_search")]

    def __str__(self) -> str:
        return self.text
