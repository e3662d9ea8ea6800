from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from storefront.catalogue.models import Category, Product, Store
from storefront.customers.models import Customer


class Mailing(models.Model):
    """A campaign of the report's target mail engine (§2)."""

    class State(models.TextChoices):
        DRAFT = "draft"
        SENDING = "sending"
        SENT = "sent"
        STOPPED = "stopped", "Paused"
        UNDELIVERED = "unsent", "Nothing delivered"

    store = models.ForeignKey(Store, models.CASCADE)
    name = models.CharField(max_length=100)
    products = models.ManyToManyField(Product, blank=True, related_name="+")
    categories = models.ManyToManyField(Category, blank=True, related_name="+")
    keywords = models.CharField(max_length=200, blank=True)
    repeats = models.BooleanField(
        "offer what they already bought", default=False, help_text="For things that run out."
    )
    subject = models.CharField(max_length=150, default="{product}, picked for you")
    message = models.TextField(
        max_length=5000,
        default="Hello {name},\n\nWe thought that you would like these.",
        help_text="Here and in the subject, {name} is the customer and {product} their best match. "
        "Their products and an unsubscribe link follow.",
    )
    size = models.PositiveIntegerField(
        "recipients",
        default=100,
        validators=[MinValueValidator(1)],
        help_text="The best this many of those who may be mailed.",
    )
    rest_days = models.PositiveSmallIntegerField(
        "frequency cap",
        default=7,
        validators=[MinValueValidator(1), MaxValueValidator(365)],
        help_text="Leaves out whoever had a mailing of this store within this many days.",
    )
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT, editable=False)
    problem = models.CharField(max_length=500, blank=True, editable=False)  # why it paused itself
    listed = models.BooleanField(default=False, editable=False)  # its recipients are all chosen

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name


class Delivery(models.Model):
    """One recipient. It leaves `waiting` before the mail is handed over, so none goes twice."""

    class State(models.TextChoices):
        WAITING = "waiting"
        UNCONFIRMED = "unconfirmed"
        SENT = "sent"
        SKIPPED = "skipped"
        REFUSED = "refused"

    # The frequency cap outlives a deleted mailing.
    mailing = models.ForeignKey(Mailing, models.SET_NULL, null=True, related_name="deliveries")
    customer = models.ForeignKey(Customer, models.CASCADE)
    address = models.EmailField(db_index=True)  # in lower case
    state = models.CharField(max_length=12, choices=State, default=State.WAITING)
    note = models.CharField(max_length=200, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)  # those that the server turned down
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [
            models.UniqueConstraint(fields=["mailing", "customer"], name="one_mail_a_customer"),
            models.UniqueConstraint(fields=["mailing", "address"], name="one_mail_an_address"),
        ]

    def __str__(self) -> str:
        return f"{self.mailing} to {self.address}"


class OutboxMail(models.Model):
    """What would have been sent, had `EMAIL_URL` been set."""

    store = models.ForeignKey(
        Store,
        models.CASCADE,
        null=True,
        help_text="Set for a mailing only. The rest may hold a password link: superusers only.",
    )
    customer = models.ForeignKey(Customer, models.CASCADE, null=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True)
    to = models.TextField()
    subject = models.TextField()
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.subject
