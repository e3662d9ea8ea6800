"""Sends a mailing: at most one mail a recipient, whatever becomes of the job."""

from contextlib import closing
from datetime import timedelta
from itertools import islice
from smtplib import SMTPDataError, SMTPRecipientsRefused, SMTPSenderRefused

from django.core.mail import get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from storefront.campaigns.mail.audience import Prospect, consents, rank_audience
from storefront.campaigns.mail.message import compose, products_of
from storefront.campaigns.models import Delivery, Mailing
from storefront.campaigns.outbox import TargetMail
from storefront.customers.models import Customer
from storefront.jobs.queue import enqueue
from storefront.serving.pipeline import impressions
from storefront.serving.runtime.state import StoreState, store_state

State = Delivery.State
BATCH = 50


@transaction.atomic
def start(mailing: Mailing) -> None:
    """Also resumes a stopped mailing. A second press changes nothing."""
    idle = Mailing.objects.filter(pk=mailing.pk).exclude(state=Mailing.State.SENT)
    if idle.update(state=Mailing.State.SENDING):
        enqueue("mail", mailing.store.slug, mailing=mailing.pk)


def stop(mailing: Mailing) -> None:
    _sending(mailing).update(state=Mailing.State.STOPPED)


def audience_of(state: StoreState, mailing: Mailing) -> list[Prospect]:
    products = products_of(state, mailing)
    return rank_audience(state, products, repeats=mailing.repeats)


def reachable(mailing: Mailing, prospects: list[Prospect]) -> list[Prospect]:
    """Those who consented and are clear of the frequency cap, with each address once."""
    resting = set(_recent(mailing).values_list("address", flat=True)) | {""}
    by_address: dict[str, Prospect] = {}
    for prospect in prospects:
        address = prospect.customer.email.lower()
        if consents(prospect.customer) and address not in resting:
            by_address.setdefault(address, prospect)
    return list(by_address.values())


def send_batch(mailing: Mailing) -> None:
    """Queues the next batch itself, so that a long mailing never holds up a worker."""
    state = store_state(mailing.store.slug)
    if not mailing.listed:
        _list_recipients(state, mailing)
    products = products_of(state, mailing)
    waiting = mailing.deliveries.filter(state=State.WAITING).order_by("pk")
    # Opened before anyone is claimed: while the server is down, the job fails and loses nobody.
    with closing(get_connection()) as server:
        server.open()
        for delivery in waiting[:BATCH]:
            if mail := _claim(mailing, products, delivery):
                _hand_over(server, mail, delivery)
    if not waiting.exists():
        _sending(mailing).update(state=Mailing.State.SENT)
    elif _sending(mailing).exists():
        enqueue("mail", mailing.store.slug, mailing=mailing.pk)


def _list_recipients(state: StoreState, mailing: Mailing) -> None:
    products = products_of(state, mailing)
    customers = (prospect.customer for prospect in reachable(mailing, audience_of(state, mailing)))
    suited = (each for each in customers if compose(state, mailing, products, each, False))
    chosen = [
        Delivery(mailing=mailing, customer=customer, address=customer.email.lower())
        for customer in islice(suited, mailing.size)
    ]
    with transaction.atomic():
        if Mailing.objects.filter(pk=mailing.pk, listed=False).update(listed=True):
            Delivery.objects.bulk_create(chosen, batch_size=2_000)


def _claim(mailing: Mailing, products: list[int], delivery: Delivery) -> TargetMail | None:
    """Checks everything again, and commits the claim before the mail leaves."""
    state = store_state(mailing.store.slug)
    with transaction.atomic():
        # The lock keeps two mailings from passing the cap together.
        customer = Customer.objects.select_for_update().filter(pk=delivery.customer_id).first()
        unclaimed = Delivery.objects.filter(pk=delivery.pk, state=State.WAITING)
        if customer is None or not unclaimed.exists() or not _sending(mailing).exists():
            return None
        if not consents(customer) or customer.email.lower() != delivery.address:
            note = "They withdrew their consent, or changed their address."
        elif _recent(mailing).filter(address=delivery.address).exists():
            note = "Another mailing reached them meanwhile."
        elif letter := compose(state, mailing, products, customer, shown=True):
            mail = letter.mail()
            unclaimed.update(state=State.UNCONFIRMED, sent_at=timezone.now())
            return mail
        else:
            note = "None of the products can be offered to them now."
        unclaimed.update(state=State.SKIPPED, note=note)
    return None


def _hand_over(server: BaseEmailBackend, mail: TargetMail, delivery: Delivery) -> None:
    """Any other error leaves the mail unconfirmed: it may have gone, so it is not tried again."""
    claimed = Delivery.objects.filter(pk=delivery.pk)
    try:
        server.send_messages([mail])
    except (SMTPSenderRefused, SMTPRecipientsRefused, SMTPDataError, ValueError) as error:
        if isinstance(error, SMTPSenderRefused) or _is_passing(error):
            claimed.update(state=State.WAITING, sent_at=None)  # it surely did not go
            raise
        claimed.update(state=State.REFUSED, sent_at=None, note=str(error)[:200])
    else:
        claimed.update(state=State.SENT)
    finally:
        impressions.flush()


def _is_passing(error: Exception) -> bool:
    """A 4xx reply to the message itself, as when the server limits the rate."""
    return isinstance(error, SMTPDataError) and error.smtp_code < 500


def _recent(mailing: Mailing) -> QuerySet[Delivery]:
    since = timezone.now() - timedelta(days=mailing.rest_days)
    return Delivery.objects.filter(customer__store=mailing.store, sent_at__gt=since)


def _sending(mailing: Mailing) -> QuerySet[Mailing]:
    return Mailing.objects.filter(pk=mailing.pk, state=Mailing.State.SENDING)
