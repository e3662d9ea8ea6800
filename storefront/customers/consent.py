"""Consent to offers by mail. Anyone can type an address, so its owner must confirm the wish."""

from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.core.cache import cache
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from storefront.accounts.mail import can_mail
from storefront.customers.models import Customer
from storefront.jobs.queue import enqueue

LINK_LIFE = timedelta(days=7)
SECONDS_BETWEEN_MAILS = 3_600


def request_consent(customer: Customer) -> bool:
    """Notes their wish for offers. Says whether a mail that asks them to confirm was queued."""
    if not customer.consent_requested_at:
        customer.consent_requested_at = timezone.now()
        customer.save(update_fields=["consent_requested_at"])
    key, store = f"consent:{customer.pk}", customer.store
    due = can_mail(store.is_demo) and cache.add(key, True, SECONDS_BETWEEN_MAILS)
    if due:
        enqueue("confirm-address", store.slug, customer=customer.pk)
    return due


def withdraw_consent(customer: Customer) -> None:
    """Only a confirmed address unsubscribes: that also silences other customers who have it."""
    if customer.mail_consent:
        customer.unsubscribed_at = timezone.now()
    customer.mail_consent, customer.consent_requested_at = False, None
    customer.save(update_fields=["mail_consent", "consent_requested_at", "unsubscribed_at"])


def confirm_consent(customer: Customer) -> None:
    customer.mail_consent, customer.consent_requested_at = True, None
    customer.unsubscribed_at = None
    customer.save(update_fields=["mail_consent", "consent_requested_at", "unsubscribed_at"])
    cache.delete(f"consent:{customer.pk}")


def send_confirmation(customer: Customer) -> None:
    """The mail holds no text that the sender of the form chose, not even a name."""
    store, token = customer.store, _signer(customer).sign("consent")
    link = settings.SITE_URL + reverse("shop:confirm", args=[store.slug, customer.pk, token])
    body = render_to_string("accounts/confirm.txt", {"store": store, "link": link})
    subject = " ".join(f"Confirm your address for {store.name}".split())
    send_mail(subject, body, None, [customer.email])


def is_confirmation(customer: Customer, token: str) -> bool:
    """Whether the token is from a recent mail to their present address, and still unused."""
    try:
        _signer(customer).unsign(token, LINK_LIFE)
    except signing.BadSignature:
        return False
    return customer.consent_requested_at is not None


def _signer(customer: Customer) -> signing.TimestampSigner:
    facts = customer.pk, customer.email, customer.unsubscribed_at
    return signing.TimestampSigner(salt=" ".join(map(str, facts)), sep=".")
