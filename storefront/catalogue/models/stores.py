import math
import secrets
from typing import Any, ClassVar

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from storefront.catalogue.ids import validate_store_name, validate_time_zone
from storefront.jobs.models import Job

PRODUCT_COUNTERS = {"product_revision", "next_index"}


def new_revision() -> int:
    """A random revision, so that a restored backup never repeats one that a process holds."""
    return secrets.randbits(62)


class StoreQuerySet(models.QuerySet["Store"]):
    def update(self, **values: Any) -> int:
        """Also changes the store's revision, unless it only counts a change of products."""
        if not values.keys() & PRODUCT_COUNTERS:
            values["revision"] = new_revision()
        return super().update(**values)


class Store(models.Model):
    slug = models.SlugField("name in URLs", unique=True, validators=[validate_store_name])
    name = models.CharField(max_length=100)
    tagline = models.CharField(max_length=200, blank=True)
    currency = models.CharField(
        max_length=3,
        default="USD",
        validators=[RegexValidator("^[A-Z]{3}$", "Use a three-letter code such as EUR.")],
    )
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    rating_min = models.FloatField(default=1)
    rating_max = models.FloatField(default=5)
    language = models.CharField(
        max_length=20, default="english", help_text="Of its products' texts, for search."
    )
    shop_enabled = models.BooleanField(
        "built-in shop",
        default=True,
        help_text="Untick if the store lives on its own site. Strangers then see nothing here.",
    )
    is_demo = models.BooleanField(
        default=False,
        help_text="Its shoppers are simulated, and visitors may look behind the scenes.",
    )
    # Each request compares these three with what its process holds in memory. They cover, in
    # turn: settings, keys, rules, placements, campaigns and builds; categories; and products.
    revision = models.BigIntegerField(default=new_revision, editable=False)
    catalogue_revision = models.BigIntegerField(default=new_revision, editable=False)
    product_revision = models.BigIntegerField(default=0, editable=False)  # counts up
    next_index = models.PositiveIntegerField(default=0, editable=False)

    objects: ClassVar[models.Manager["Store"]] = StoreQuerySet.as_manager()

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.name

    @transaction.atomic
    def save(self, *args: Any, **options: Any) -> None:
        """Writes the editable fields alone: this copy's counters may be out of date."""
        self.revision = new_revision()
        if not self._state.adding:
            editable = [f.name for f in self._meta.fields if f.editable and not f.primary_key]
            options["update_fields"] = [*(options.get("update_fields") or editable), "revision"]
            old_slug = Store.objects.filter(pk=self.pk).exclude(slug=self.slug).values("slug")
            if "slug" in options["update_fields"]:
                Job.objects.filter(store__in=old_slug).update(store=self.slug)
        super().save(*args, **options)

    @classmethod
    def named(cls, slug: str) -> "Store":
        if store := cls.objects.filter(slug=slug).first():
            return store
        known = ", ".join(cls.objects.values_list("slug", flat=True)) or "none yet"
        raise ValidationError(f"There is no store {slug!r}. Stores: {known}.")

    @property
    def scale(self) -> tuple[float, float]:
        return float(self.rating_min), float(self.rating_max)

    def clean(self) -> None:
        low, high = self.rating_min, self.rating_max
        if None not in (low, high) and not (low < high and math.isfinite(high - low)):
            raise ValidationError("The lowest rating must be a number below the highest.")

    def lock(self) -> None:
        """Holds the store's row until the transaction ends. Take it before locking a product."""
        Store.objects.select_for_update(no_key=True).filter(pk=self.pk).exists()


@receiver(post_delete, sender=Store)
def delete_jobs(instance: Store, **signal: Any) -> None:
    """Jobs name their store by its slug, which a later store may take."""
    Job.objects.filter(store=instance.slug).delete()
