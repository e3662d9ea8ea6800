"""Who gets a mailing."""

from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from storefront.campaigns.mail.audience import Prospect, consents, rank_audience
from storefront.campaigns.mail.message import offered_to, products_of
from storefront.campaigns.models import Delivery, Mailing
from storefront.serving.runtime.state import StoreState


def audience_of(state: StoreState, mailing: Mailing) -> list[Prospect]:
    return rank_audience(state, products_of(state, mailing), repeats=mailing.repeats)


def reachable(mailing: Mailing, prospects: list[Prospect]) -> list[Prospect]:
    """Those who consented and are clear of the frequency cap, with each address once."""
    capped = set(within_cap(mailing).values_list("address", flat=True)) | {""}
    by_address: dict[str, Prospect] = {}
    for prospect in prospects:
        address = prospect.customer.email.lower()
        if consents(prospect.customer) and address not in capped:
            by_address.setdefault(address, prospect)
    return list(by_address.values())


def within_cap(mailing: Mailing) -> QuerySet[Delivery]:
    """The store's mail that went out within this mailing's frequency cap."""
    since = timezone.now() - timedelta(days=mailing.rest_days)
    return Delivery.objects.filter(customer__store=mailing.store, sent_at__gt=since)


def list_recipients(state: StoreState, mailing: Mailing) -> None:
    """Makes the mailing's deliveries. One that is unconfirmed from an earlier try stays so."""
    products = products_of(state, mailing)
    customers = (prospect.customer for prospect in reachable(mailing, audience_of(state, mailing)))
    suited = (each for each in customers if offered_to(state, mailing, products, each))
    chosen = [
        Delivery(mailing=mailing, customer=customer, address=customer.email.lower())
        for customer in islice(suited, mailing.size)
    ]
    with transaction.atomic():
        if chosen and Mailing.objects.filter(pk=mailing.pk, listed=False).update(listed=True):
            Delivery.objects.bulk_create(chosen, batch_size=2_000, ignore_conflicts=True)
