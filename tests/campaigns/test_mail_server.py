"""A mailing against a mail server that defers, refuses, hangs, or wants TLS and a password."""

import ssl
import subprocess

import pytest
from aiosmtpd.smtp import AuthResult

from storefront.campaigns.models import Delivery, Mailing
from storefront.jobs.models import Job
from storefront.jobs.queue import MAX_ATTEMPTS, run_due
from storefront.serving.models import Impression
from tests.campaigns.mailing import CONSENTING, HANG, mail_server, send


def wait(clock, rounds=1):
    for _ in range(rounds):
        clock.pass_(hours=4)
        run_due()
    return Mailing.objects.get()


def states():
    return sorted(Delivery.objects.values_list("state", flat=True))


def test_every_4xx_is_tried_again_and_holds_up_nobody_else(mailing, inbox, clock):
    inbox.replies = {"MAIL": "451 4.3.0 Busy"}
    send(mailing)
    inbox.replies = {
        ("RCPT", CONSENTING[0]): "451 4.7.1 Greylisted",
        ("DATA", CONSENTING[1]): "452 4.3.1 No room",
    }
    assert wait(clock, 2).state == "sending" and inbox.recipients == CONSENTING[2:]
    inbox.replies = {}
    assert wait(clock).state == "sent" and inbox.recipients == CONSENTING
    assert Impression.objects.filter(placement="mail").count() == 6


def test_a_fault_of_the_set_up_pauses_says_so_and_loses_nobody(mailing, inbox, merchandiser):
    for command, reply in [
        ("RCPT", "550 5.7.1 Relaying denied"),
        ("RCPT", "454 4.7.1 Relay access denied"),
        ("RCPT", "530 Authentication required"),
        ("MAIL", "553 5.1.8 Unknown sender"),
        ("DATA", "554 5.7.0 Sender is not verified"),
    ]:
        inbox.replies = {command: reply}
        send(mailing)
        text = merchandiser.get(f"/console/shop/mail/{mailing.pk}/").text
        assert "paused by a fault" in text and reply in text and states() == ["waiting"] * 6
    inbox.replies = {}
    send(mailing)
    assert inbox.recipients == CONSENTING and (mailing.state, mailing.problem) == ("sent", "")


def test_one_recipient_whom_the_server_keeps_refusing_does_not_block_the_rest(mailing, inbox):
    inbox.replies = {("RCPT", CONSENTING[0]): "554 5.7.1 Access denied"}
    send(mailing)
    send(mailing)
    assert inbox.recipients == CONSENTING[1:] and mailing.state == "sent"


def test_a_mailing_that_delivered_nothing_is_not_green_and_can_be_tried_again(
    mailing, inbox, merchandiser
):
    inbox.replies = {"RCPT": "550 5.1.1 User unknown in relay recipient table"}
    send(mailing)
    assert 'bad">nothing delivered<' in merchandiser.get("/console/shop/mail/").text
    inbox.replies = {}
    send(mailing)
    assert inbox.recipients == CONSENTING


@pytest.mark.parametrize(("command", "unconfirmed"), [("RCPT", 0), ("DATA", 2)])
def test_a_hanging_server_pauses_the_mailing(mailing, inbox, clock, settings, command, unconfirmed):
    settings.EMAIL_TIMEOUT, inbox.replies = 0.3, {command: HANG}
    send(mailing)
    Job.objects.filter(kind="mail").update(attempts=MAX_ATTEMPTS - 2)
    paused = wait(clock, 2)
    assert paused.state == "stopped" and "timed out" in paused.problem
    assert states().count("waiting") == 6 - unconfirmed
    settings.EMAIL_TIMEOUT, inbox.replies = 20, {}
    send(mailing)
    assert len(inbox.mails) == 6 - unconfirmed


@pytest.mark.parametrize("scheme", ["TLS", "SSL"])
def test_tls_and_a_password_are_checked(mailing, settings, tmp_path, monkeypatch, scheme):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    more = "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key
    subprocess.run([*command.split(), *more], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    options = {
        "TLS": {"tls_context": context, "require_starttls": True, "auth_required": True},
        "SSL": {"ssl_context": context, "auth_require_tls": False},
    }[scheme]

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == b"right", handled=False)

    setattr(settings, f"EMAIL_USE_{scheme}", True)
    settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "shop", "wrong"
    with mail_server(settings, authenticator=check, **options) as inbox:
        send(mailing)
        assert "certificate verify failed" in mailing.problem
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        send(mailing)
        assert "535" in mailing.problem and not inbox.mails
        settings.EMAIL_HOST_PASSWORD = "right"
        send(mailing)
    assert inbox.recipients == CONSENTING
