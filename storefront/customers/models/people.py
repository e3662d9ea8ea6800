from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from storefront.catalogue.ids import LONGEST_ID, validate_id
from storefront.catalogue.models import Category, Store, new_revision


class Customer(models.Model):
    store = models.ForeignKey(Store, models.CASCADE)
    external_id = models.CharField("customer id", max_length=LONGEST_ID, validators=[validate_id])
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True)
    mail_consent = models.BooleanField(default=False)
    unsubscribed_at = models.DateTimeField(
        null=True, blank=True, help_text="While this is set, no import gives consent again."
    )
    consent_refused_at = models.DateTimeField(
        null=True, editable=False, help_text="When the API or their platform last said no to mail."
    )
    consent_requested_at = models.DateTimeField(
        null=True,
        editable=False,
        help_text="They asked the shop for offers, and have not confirmed their address yet.",
    )
    demographics = models.JSONField(default=dict, blank=True)
    interests = models.ManyToManyField(Category, blank=True, related_name="+")
    personalised = models.BooleanField(
        default=True, help_text="Whether their history shapes their suggestions."
    )
    simulated = models.BooleanField(default=False, editable=False)
    persona = models.CharField(
        max_length=300, blank=True, help_text="Describes a simulated shopper under “shop as”."
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # Snapshots and pre-stored lists note the revision that they were made from. Each new
    # event adds one to it, and any other change makes a random one.
    revision = models.BigIntegerField(default=new_revision, editable=False)
    refresh_at = models.DateTimeField(null=True, editable=False)  # when to pre-store again

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "external_id"], name="one_customer_an_id")
        ]
        indexes = [
            models.Index(
                fields=["refresh_at"],
                condition=models.Q(refresh_at__isnull=False),
                name="customers_to_refresh",
            ),
            models.Index("store", Lower("external_id"), name="customers_by_folded_id"),
            models.Index("store", Lower("email"), name="customers_by_address"),
        ]

    def __str__(self) -> str:
        return self.name or self.external_id

    def save(self, *args: Any, **options: Any) -> None:
        self.revision, self.refresh_at = new_revision(), timezone.now()
        if fields := options.get("update_fields"):
            options["update_fields"] = [*fields, "revision", "refresh_at"]
        super().save(*args, **options)
