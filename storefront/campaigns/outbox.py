"""The mail backend without `EMAIL_URL`: mail goes to a table that the console shows."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.core.mail import EmailMessage, EmailMultiAlternatives
from django.core.mail.backends.base import BaseEmailBackend

from storefront.campaigns.models import OutboxMail
from storefront.customers.models import Customer


class TargetMail(EmailMultiAlternatives):
    """A mailing's message: the one kind that merchandisers may read."""

    customer: Customer


class OutboxBackend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            message.message()  # refuses a bad header, as a real backend would
            OutboxMail.objects.bulk_create(_kept(message, to) for to in message.recipients())
        return len(email_messages)


def _kept(message: EmailMessage, to: str) -> OutboxMail:
    """The outbox row, tied to its recipient so that it goes when they are erased."""
    mail = OutboxMail(to=to, subject=str(message.subject), body=str(message.body))
    if isinstance(message, TargetMail):
        mail.customer, mail.store_id = message.customer, message.customer.store_id
    else:
        mail.customer = Customer.objects.filter(email__iexact=to).first()
        mail.user = User.objects.filter(email__iexact=to).first()
    return mail
