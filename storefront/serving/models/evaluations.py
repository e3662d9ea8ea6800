from django.db import models
from django.utils import timezone

from storefront.catalogue.models import Store


class Evaluation(models.Model):
    """The latest comparison of a store's engines."""

    store = models.OneToOneField(Store, models.CASCADE)
    made_at = models.DateTimeField(default=timezone.now)
    period_start = models.DateTimeField()
    period_end = models.DateTimeField()
    results = models.JSONField(help_text="Each engine's `comparison.Result`.")

    def __str__(self) -> str:
        return f"{self.store} on {self.made_at:%Y-%m-%d}"
