"""Hands mail to the mail server, and reads what its answer means."""

import re
import ssl
from enum import Enum, auto
from smtplib import (
    SMTPDataError,
    SMTPException,
    SMTPRecipientsRefused,
    SMTPResponseException,
    SMTPServerDisconnected,
)
from typing import NamedTuple

from django.core.mail import EmailMessage, get_connection

STATUS = re.compile(r"\b[45]\.\d+\.\d+\b")  # RFC 3463
ABOUT_THE_RECIPIENT = re.compile(r"\b[45]\.(1\.[0-6]|1\.10|2\.[12])\b")
ABOUT_THE_SET_UP = re.compile("relay|authenticat|starttls", re.IGNORECASE)


class Outcome(Enum):
    SENT = auto()
    DEFERRED = auto()  # this recipient is to be tried later
    REFUSED = auto()  # this recipient cannot be mailed
    UNCLEAR = auto()  # refused, perhaps as every other would be
    UNCONFIRMED = auto()  # the answer was lost, so it may have gone
    OUTAGE = auto()  # the server takes nothing for now
    FAULT = auto()  # nothing will go until the set-up is mended


class Reply(NamedTuple):
    outcome: Outcome
    note: str = ""


class MailServer:
    """One connection, opened by the first mail."""

    def __init__(self) -> None:
        self._backend, self._body_begun = get_connection(), False

    def send(self, mail: EmailMessage) -> Reply:
        self._body_begun = False
        try:
            if self._backend.open():
                self._watch_body()
            self._backend.send_messages([mail])
        except (OSError, ValueError) as error:
            return self._read(error)
        return Reply(Outcome.SENT)

    def close(self) -> None:
        self._backend.fail_silently = True  # every mail has had its answer
        self._backend.close()

    def _watch_body(self) -> None:
        """smtplib does not say where a connection was lost. Before DATA, nothing can have gone."""
        smtp = self._backend.connection  # type: ignore[attr-defined]
        data = smtp.data

        def noting(body: bytes) -> object:
            self._body_begun = True
            return data(body)

        smtp.data = noting

    def _read(self, error: Exception) -> Reply:
        if isinstance(error, SMTPRecipientsRefused):
            return _read_code(error, *next(iter(error.recipients.values())))
        if isinstance(error, SMTPResponseException):
            return _read_code(error, error.smtp_code, error.smtp_error)
        if self._body_begun:
            outcome = Outcome.UNCONFIRMED
        elif isinstance(error, SMTPServerDisconnected):
            outcome = Outcome.OUTAGE
        elif isinstance(error, ssl.SSLError | SMTPException):
            outcome = Outcome.FAULT
        else:  # a ValueError is an address that cannot be written
            outcome = Outcome.OUTAGE if isinstance(error, OSError) else Outcome.REFUSED
        return Reply(outcome, str(error)[:200])


def _read_code(error: Exception, code: int, words: bytes | str) -> Reply:
    text = words if isinstance(words, str) else words.decode(errors="replace")
    at_recipient = isinstance(error, SMTPRecipientsRefused)
    if code == 421 or not (at_recipient or isinstance(error, SMTPDataError)):
        outcome = Outcome.OUTAGE if code < 500 else Outcome.FAULT
    elif ABOUT_THE_RECIPIENT.search(text):
        outcome = Outcome.DEFERRED if code < 500 else Outcome.REFUSED
    elif code == 530 or ABOUT_THE_SET_UP.search(text):  # Postfix denies relaying with a 454
        outcome = Outcome.FAULT
    elif code < 500:
        outcome = Outcome.DEFERRED
    else:
        bare_refusal = at_recipient and 550 <= code <= 553 and not STATUS.search(text)
        outcome = Outcome.REFUSED if bare_refusal else Outcome.UNCLEAR
    return Reply(outcome, " ".join([str(code), *text.replace("\0", "").split()])[:200])
