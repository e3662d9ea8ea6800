import secrets

from django.db import models
from django.utils import timezone

from storefront.catalogue.models import Store, StorePart
from storefront.customers.models import Customer


def new_folder() -> str:
    return secrets.token_hex(8)


class Snapshot(models.Model):
    """A store's data at one moment, as arrays. A higher primary key means newer data."""

    store = models.ForeignKey(Store, models.CASCADE)
    folder = models.CharField(max_length=32, default=new_folder, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    event_count = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.store} at {self.created_at:%Y-%m-%d %H:%M}"


class Build(StorePart):
    """One engine fitted on one snapshot. Saving the row publishes it.

    Each engine is served from the newest snapshot that has it, so a slow one delays no other.
    """

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="builds")
    engine = models.CharField(max_length=40)
    folder = models.CharField(max_length=32, default=new_folder)
    unsuited = models.TextField(blank=True, help_text="Why the engine cannot work on this data.")
    seconds = models.FloatField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.engine} on {self.snapshot}"


class EngineOptions(models.Model):
    """The options that staff changed. The next build of the engine uses them."""

    store = models.ForeignKey(Store, models.CASCADE)
    engine = models.CharField(max_length=40)
    options = models.JSONField(default=dict, blank=True)

    class Meta:
        verbose_name_plural = "engine options"
        constraints = [models.UniqueConstraint(fields=["store", "engine"], name="one_options_row")]

    def __str__(self) -> str:
        return f"{self.engine} in {self.store}"


def engine_options(store: Store) -> dict[str, dict[str, object]]:
    """What staff changed, by engine."""
    return dict(EngineOptions.objects.filter(store=store).values_list("engine", "options"))


class PrestoredList(models.Model):
    """A customer's best candidates (report §3). It serves while both of its origins are current."""

    customer = models.OneToOneField(Customer, models.CASCADE, primary_key=True)
    customer_revision = models.BigIntegerField()
    build_folder = models.CharField(max_length=32)
    scores = models.BinaryField()

    def __str__(self) -> str:
        return f"List for {self.customer}"
