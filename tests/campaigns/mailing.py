"""A mailing, and a real mail server on the loopback address."""

import asyncio
import socket
from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from storefront.campaigns.mail import sending
from storefront.campaigns.models import Mailing
from storefront.catalogue.models import Category
from storefront.jobs.queue import run_due

CONSENTING = [f"c{number}@example.com" for number in range(6)]
HANG = "hang"


class Inbox:
    """`replies` overrides the answer to a command, or to a command and an address."""

    def __init__(self):
        self.mails, self.hang_up_on, self.replies = [], None, {}

    async def _override(self, command, address):
        reply = self.replies.get((command, address)) or self.replies.get(command)
        return await asyncio.Future() if reply == HANG else reply

    async def handle_MAIL(self, server, session, envelope, address, options):
        envelope.mail_from = address
        return await self._override("MAIL", address) or "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return await self._override("RCPT", address) or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if reply := await self._override("DATA", envelope.rcpt_tos[0]):
            return reply
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        if len(self.mails) == self.hang_up_on:
            server.transport.abort()
        return "250 OK"

    @property
    def recipients(self):
        return sorted(each["To"] for each in self.mails)


@contextmanager
def mail_server(settings, **options):
    with socket.create_server(("127.0.0.1", 0)) as free:
        settings.EMAIL_HOST, settings.EMAIL_PORT = free.getsockname()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    server = Controller(Inbox(), settings.EMAIL_HOST, settings.EMAIL_PORT, **options)
    server.start()
    try:
        yield server.handler
    finally:
        server.stop()


def jazz_mailing(store, **fields):
    made = Mailing.objects.create(store=store, name="Jazz", **fields)
    made.categories.add(Category.objects.get(name="Jazz"))
    return made


def send(mailing):
    sending.start(mailing)
    run_due()
    mailing.refresh_from_db()
