"""Sends a mailing: at most one mail a recipient, whatever becomes of the job."""

from contextlib import closing
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils import timezone

from storefront.campaigns.mail.audience import consents
from storefront.campaigns.mail.message import Message, compose, products_of
from storefront.campaigns.mail.recipients import list_recipients, within_cap
from storefront.campaigns.mail.smtp import MailServer, Outcome, Reply
from storefront.campaigns.models import Delivery, Mailing
from storefront.customers.models import Customer
from storefront.jobs.queue import enqueue
from storefront.serving.models import Impression
from storefront.serving.pipeline import impressions
from storefront.serving.runtime.state import store_state

State = Delivery.State
BATCH = 50
FIRST_WAIT, MAX_WAIT = timedelta(minutes=5), timedelta(hours=4)
MAX_ATTEMPTS = 24  # about three days


@transaction.atomic
def start(mailing: Mailing) -> None:
    """Starts or resumes the mailing. One that delivered nothing tries everyone again."""
    unfinished = Mailing.objects.filter(pk=mailing.pk).exclude(state=Mailing.State.SENT)
    if unfinished.filter(state=Mailing.State.UNDELIVERED).update(listed=False):
        mailing.deliveries.exclude(state=State.UNCONFIRMED).delete()
    if unfinished.update(state=Mailing.State.SENDING, problem=""):
        mailing.deliveries.filter(state=State.WAITING).update(due_at=timezone.now())
        enqueue("mail", mailing.store.slug, mailing=mailing.pk)


def pause(mailing: Mailing, problem: str = "") -> None:
    _sending(mailing).update(state=Mailing.State.STOPPED, problem=problem[:500])


def send_test(message: Message, address: str) -> None:
    """Sends one customer's message to a member of staff. Raises `ValidationError`."""
    with closing(MailServer()) as server:
        reply = server.send(message.mail(test_address=address))
    if reply.outcome != Outcome.SENT:
        raise ValidationError(f"The mail server did not take the test: {reply.note}")


def send_batch(mailing: Mailing, last_try: bool = False) -> None:
    """Sends what is due and queues the next batch, so a long mailing never holds up a worker.

    Raises while the server is away, so that the job is tried again. On its `last_try`, it pauses.
    """
    try:
        _send_due(mailing)
    except ValidationError as error:
        pause(mailing, " ".join(error.messages))
    except Exception as error:
        if last_try:
            pause(mailing, str(error))
        raise
    waiting = mailing.deliveries.filter(state=State.WAITING)
    if (due_at := waiting.aggregate(first=Min("due_at"))["first"]) is None:
        delivered = mailing.deliveries.filter(state=State.SENT).exists()
        _sending(mailing).update(
            state=Mailing.State.SENT if delivered else Mailing.State.UNDELIVERED
        )
    elif _sending(mailing).exists():
        enqueue("mail", mailing.store.slug, due_at=max(due_at, timezone.now()), mailing=mailing.pk)


def _send_due(mailing: Mailing) -> None:
    state = store_state(mailing.store.slug)
    if not mailing.listed:
        list_recipients(state, mailing)
    products = products_of(state, mailing)
    due = mailing.deliveries.filter(state=State.WAITING, due_at__lte=timezone.now())
    with closing(MailServer()) as server:
        for delivery in due.order_by("attempts", "pk")[:BATCH]:
            if message := _claim(mailing, products, delivery):
                reply = server.send(message.mail())
                impressions.flush()
                if reply.outcome not in (Outcome.SENT, Outcome.UNCONFIRMED):
                    Impression.objects.filter(key=message.impression_key).delete()
                _settle(mailing, delivery, reply)


def _claim(mailing: Mailing, products: list[int], delivery: Delivery) -> Message | None:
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
        elif within_cap(mailing).filter(address=delivery.address).exists():
            note = "Another mailing reached them meanwhile."
        elif message := compose(state, mailing, products, customer, preview=False):
            unclaimed.update(state=State.UNCONFIRMED, sent_at=timezone.now())
            return message
        else:
            note = "None of the products can be offered to them now."
        unclaimed.update(state=State.SKIPPED, note=note)
    return None


def _settle(mailing: Mailing, delivery: Delivery, reply: Reply) -> None:
    """Records the server's answer. Raises `ValidationError` to pause, or else to try again."""
    claimed, attempts = Delivery.objects.filter(pk=delivery.pk), delivery.attempts + 1
    unsent = {"sent_at": None, "note": reply.note, "attempts": attempts}
    match _judged(mailing, delivery, reply.outcome):
        case Outcome.SENT:
            claimed.update(state=State.SENT, note="")
        case Outcome.REFUSED:
            claimed.update(state=State.REFUSED, **unsent)
        case Outcome.DEFERRED:
            wait = min(FIRST_WAIT * 2**delivery.attempts, MAX_WAIT)
            claimed.update(state=State.WAITING, due_at=timezone.now() + wait, **unsent)
        case Outcome.UNCLEAR | Outcome.FAULT:
            claimed.update(state=State.WAITING, **unsent)
            raise ValidationError(f"The mail server refuses to send: {reply.note}")
        case Outcome.OUTAGE:
            claimed.update(state=State.WAITING, sent_at=None)
            raise ConnectionError(f"The mail server is not taking mail: {reply.note}")
        case Outcome.UNCONFIRMED:
            claimed.update(note=reply.note)
            latest = mailing.deliveries.exclude(sent_at=None).order_by("-sent_at", "-pk")[:2]
            twice = [each.state for each in latest] == [State.UNCONFIRMED] * 2
            stop = ValidationError if twice else ConnectionError  # or it would use up everyone
            raise stop(f"The mail server took a mail and did not answer: {reply.note}")


def _judged(mailing: Mailing, delivery: Delivery, outcome: Outcome) -> Outcome:
    """A recipient is given up after days of deferrals, or if refused again though others got it."""
    if outcome == Outcome.DEFERRED and delivery.attempts + 1 >= MAX_ATTEMPTS:
        return Outcome.REFUSED
    again = outcome == Outcome.UNCLEAR and delivery.attempts
    if again and mailing.deliveries.filter(state=State.SENT).exists():
        return Outcome.REFUSED
    return outcome


def _sending(mailing: Mailing) -> QuerySet[Mailing]:
    return Mailing.objects.filter(pk=mailing.pk, state=Mailing.State.SENDING)
