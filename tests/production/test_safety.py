import json
import logging
import re
import resource

import pytest
from aiosmtpd.controller import Controller
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError

from storefront.config.cache import ForgivingRedisCache
from storefront.config.logs import Json
from tests.services import free_port

pytestmark = pytest.mark.django_db
NEW_PASSWORD = "seven-green-teapots"


def sign_in(client, password, address="127.0.0.1", name="admin"):
    form = {"username": name, "password": password}
    return client.post("/admin/login/", form, REMOTE_ADDR=address).status_code


def test_pages_allow_only_their_own_scripts_and_styles_but_any_products_image(client):
    policy = client.get("/admin/login/")["Content-Security-Policy"]
    assert "default-src 'self'; img-src 'self' data: https:" in policy
    assert "unsafe" not in policy


def test_wrong_passwords_lock_one_name_at_one_address(client, admin_user):
    assert [sign_in(client, "wrong") for _ in range(5)] == [200] * 4 + [429]
    assert sign_in(client, "password") == 429
    assert sign_in(client, "wrong", name="someone") == 200
    assert sign_in(client, "password", address="127.0.0.2") == 302


def test_a_reset_link_is_mailed_once_works_once_and_lifts_the_lock(
    client, admin_user, settings, mailoutbox
):
    settings.EMAIL_URL = "smtp://127.0.0.1"
    cache.clear()
    for _ in range(5):
        sign_in(client, "wrong")
    for address in (admin_user.email, admin_user.email.upper(), "nobody@example.com"):
        page = client.post("/accounts/password_reset/", {"email": address}, follow=True)
        assert "Check your mail" in page.text
    (mail,) = mailoutbox
    link = re.search(r"/accounts/reset/\S+", mail.body)[0]
    form = dict.fromkeys(["new_password1", "new_password2"], NEW_PASSWORD)
    assert "Your password is changed" in client.post(client.get(link).url, form).text
    assert "no longer works" in client.get(link, follow=True).text
    assert sign_in(client, NEW_PASSWORD) == 302


def test_a_reset_mail_that_the_server_refused_can_be_asked_for_again(client, admin_user, settings):
    replies, accepted = ["451 Try later", "550 Relay denied", "250 OK", "250 OK"], []

    class Server:
        async def handle_DATA(self, server, session, envelope):
            accepted.append(replies[0].startswith("250"))
            return replies.pop(0)

    def ask():
        page = client.post("/accounts/password_reset/", {"email": admin_user.email}, follow=True)
        assert "Check your mail" in page.text

    settings.EMAIL_URL, settings.EMAIL_HOST = "smtp://127.0.0.1", "127.0.0.1"
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_PORT = free_port()
    cache.clear()
    ask()  # the server is down
    server = Controller(Server(), "127.0.0.1", settings.EMAIL_PORT)
    server.start()
    try:
        for _ in range(4):
            ask()
    finally:
        server.stop()
    assert accepted == [False, False, True]


def test_without_a_mail_server_no_reset_link_is_made(client, admin_user, mailoutbox):
    page = client.post("/accounts/password_reset/", {"email": admin_user.email})
    assert "not set up to send mail" in page.text
    assert not mailoutbox


def test_only_staff_may_send_a_large_file_and_only_up_to_the_limit(client, admin_client, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.MAX_UPLOAD_BYTES = 1_000, 10_000

    def send(sender, size):
        file = SimpleUploadedFile("orders.csv", b"x" * size)
        return sender.post("/admin/login/", {"file": file}).status_code

    assert [send(client, 100), send(client, 5_000)] == [200, 413]
    assert [send(admin_client, 5_000), send(admin_client, 20_000)] == [200, 413]


def test_health_answers_a_balancer_by_any_host_name_and_without_https(client, settings):
    settings.SECURE_SSL_REDIRECT = True
    assert client.get("/healthz", headers={"Host": "node-1"}).status_code == 200


def test_health_fails_while_the_disk_takes_no_writes(client):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, usual[1]))
    try:
        full = client.get("/healthz")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (full.status_code, full.text) == (503, "The disk takes no writes: File too large.\n")
    assert client.get("/healthz").status_code == 200


def test_the_api_skips_the_pages_middleware_but_not_the_guards(client, settings):
    path = "/api/v1/stores/shop/events"
    response = client.get(path)
    assert not hasattr(response.wsgi_request, "session")
    assert response["Content-Security-Policy"] and response["X-Content-Type-Options"]
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 10
    assert client.post(path, "x" * 20, "application/json").status_code == 413


def test_a_database_outage_is_a_503_that_invites_a_retry(client, monkeypatch):
    def refuse(*_):
        raise OperationalError("connection refused")

    monkeypatch.setattr("django.db.backends.utils.CursorWrapper.execute", refuse)
    assert client.get("/healthz").status_code == 503
    response = client.post("/admin/login/", {"username": "admin", "password": "password"})
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    call = client.get("/api/v1/stores/shop/recommendations", headers={"Authorization": "Bearer k"})
    assert (call.status_code, call["Retry-After"]) == (503, "5")


def test_the_cache_misses_while_redis_is_down():
    down = ForgivingRedisCache(f"redis://127.0.0.1:{free_port()}", {})
    down.set("key", 1)
    assert down.get("key", "missed") == "missed"
    assert down.get_or_set("key", 2) == 2


@pytest.mark.parametrize(
    "text",
    [
        "postgres://ira:hunter2@db/ira",
        "redis://:hun@hunter2@broker:6379/0",
        "Authorization: Bearer hunter2",
        "host=db password=hunter2 user=ira",
        "Internal Server Error: /accounts/reset/MQ/hunter2/",
        "the key is hunter2-as-the-key",
    ],
)
def test_no_secret_reaches_a_log(text, settings):
    settings.SECRET_KEY = "hunter2-as-the-key"
    facts = {"msg": "%s", "args": (text,), "exc_info": (OSError, OSError(text), None), "job": 7}
    line = Json().format(logging.makeLogRecord(facts))
    assert "hunter2" not in line
    assert "***" in json.loads(line)["error"]
    assert json.loads(line)["job"] == 7
