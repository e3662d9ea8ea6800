from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from storefront.catalogue.ids import LONGEST_ID
from storefront.catalogue.models import Store
from storefront.connectors.fetching import host_of


class Source(models.Model):
    """A platform or feed that a store is kept in step with."""

    class Platform(models.TextChoices):
        WOOCOMMERCE = "woocommerce", "WooCommerce"
        SHOPIFY = "shopify", "Shopify"
        FEED = "feed", "Product feed"

    store = models.ForeignKey(Store, models.CASCADE)
    platform = models.CharField(max_length=20, choices=Platform)
    # These three are never shown or logged: a feed's address may hold a token.
    url = models.CharField(max_length=2000, blank=True)  # blank if it only sends webhooks
    secrets = models.JSONField(default=dict)
    token = models.CharField(max_length=500, blank=True)  # the latest that Shopify issued
    facts = models.JSONField(default=dict)  # what readers need of the shop, such as its categories

    sync_at = models.DateTimeField(null=True)
    sync_started_at = models.DateTimeField(null=True)  # of one that has not ended
    synced_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0)  # in a row
    error = models.TextField(blank=True)
    webhook_note = models.TextField(blank=True)  # why webhooks could not be registered

    delivered_at = models.DateTimeField(null=True)
    refused_at = models.DateTimeField(null=True)  # the last delivery with a wrong signature
    delivery_error = models.TextField(blank=True)
    delivery_error_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["store", "platform"], name="one_source_a_platform")
        ]

    def __str__(self) -> str:
        place = f"at {host_of(self.url)}" if self.url else "(webhooks only)"
        return f"{self.get_platform_display()} {place}"

    @property
    def webhook_url(self) -> str:
        return f"{settings.SITE_URL}/api/v1/stores/{self.store.slug}/webhooks/{self.platform}"

    @property
    def secret_fingerprint(self) -> str:
        """Tells webhooks that sign with this source's secret from those of an earlier one."""
        return salted_hmac("webhook", self.secrets["webhook_secret"]).hexdigest()[:6]

    def change(self, **values: Any) -> None:
        """Saves these fields alone, since syncs and deliveries change a source side by side."""
        for name, value in values.items():
            setattr(self, name, value)
        Source.objects.filter(pk=self.pk).update(**values)

    def redacted(self, text: str) -> str:
        """The text without this source's secrets, which a shop may repeat in an error."""
        for secret in filter(None, [*self.secrets.values(), self.token]):
            text = text.replace(secret, "***")
        return text[:1000]


class Reading(models.Model):
    """How far one kind of a source's records has been read."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="readings")
    kind = models.CharField(max_length=20)
    read_until = models.DateTimeField(null=True)  # when the last finished pass began
    compared_at = models.DateTimeField(null=True)  # the same for the last full pass
    shrunk_since = models.DateTimeField(null=True)  # since when too many records are missing
    note = models.TextField(blank=True)  # what the owner should know
    # The pass under way, saved after each page so that it can resume.
    started_at = models.DateTimeField(null=True)
    full = models.BooleanField(default=False)
    cursor = models.JSONField(default=dict)
    seen = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "kind"], name="one_reading")]

    def __str__(self) -> str:
        return self.kind


class Deletion(models.Model):
    """A record that the platform has deleted, so that no late copy brings it back."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="deletions", db_index=False)
    kind = models.CharField(max_length=20)
    platform_id = models.CharField(max_length=LONGEST_ID)
    deleted_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source", "platform_id", "kind"], name="one_deletion")
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.platform_id}"


class Delivery(models.Model):
    """A verified webhook that waits to be applied. It holds personal data, so it goes then."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="deliveries")
    topic = models.CharField(max_length=100)
    body = models.BinaryField()
    waits_for = models.CharField(max_length=250, blank=True)  # a record that has not come yet
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return self.topic
