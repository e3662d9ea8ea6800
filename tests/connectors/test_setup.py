"""Connecting from the console and from a terminal."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import CommandError

from storefront.api.models import ApiKey
from storefront.campaigns.roles import GROUP
from storefront.catalogue.models import Store
from storefront.connectors.models import Source
from storefront.connectors.tasks import queue_due_syncs
from storefront.jobs.models import Job
from tests.connectors.stores import ira, offered, work
from tests.connectors.woocommerce_shop import KEYS, error

NEW = "/console/~connect/?platform=woocommerce"


def test_an_owner_goes_from_a_new_store_to_the_plugin(woo, admin_client):
    form = {"name": "My Pans", "url": f"{woo.url}/", **KEYS}
    refused = admin_client.post(NEW, form | {"client_secret": "cs_wrong"}).text
    assert "refused the key" in refused and KEYS["client_id"] not in refused
    assert not Store.objects.filter(slug="my-pans").exists()
    assert "not been read yet" in admin_client.post(NEW, form, follow=True).text
    queue_due_syncs()
    work()
    assert len(offered("my-pans")) == 11
    assert "Up to date" in admin_client.get("/console/my-pans/sources/woocommerce/status/").text
    for _ in range(2):
        sent = admin_client.post("/console/my-pans/sources/woocommerce/theme/", {"site": woo.url})
    key, plugin = ApiKey.objects.get(), ZipFile(BytesIO(sent.getvalue()))
    settings = json.loads(plugin.read("ira-storefront/settings.php").splitlines()[2])
    assert key.allows(woo.url) and settings["ask_consent"]
    assert (settings["key"], settings["secret"]) == (key.public_token, key.signing_secret)
    assert b"Plugin Name:" in plugin.read("ira-storefront/ira-storefront.php")


def test_a_failure_is_shown_in_plain_words_and_no_secret_with_it(woo, admin_client, caplog):
    ira("sync", "outdoor")
    said = f"<b>Revoked</b>: {KEYS['client_id']} {KEYS['client_secret']}"
    woo.interfere = lambda request: error("woocommerce_rest_authentication_error", said, 401)
    admin_client.post("/console/outdoor/sources/woocommerce/sync/")
    work()
    paths = "", "sources/", "sources/woocommerce/", "jobs/"
    pages = [admin_client.get(f"/console/outdoor/{path}").text for path in paths]
    assert all("refused the key: &lt;b&gt;Revoked" in page for page in pages[:2])
    shown = f"{pages} {list(Job.objects.values())} {caplog.text}"
    assert not any(secret in shown for secret in woo.source.secrets.values())
    assert not any(KEYS["client_secret"] in f"{r.url} {r.headers}" for r in woo.requests)


def test_the_consoles_group_alone_may_not_connect(woo, client):
    clerk = User.objects.create_user("clerk", is_staff=True)
    clerk.groups.add(Group.objects.get(name=GROUP))
    client.force_login(clerk)
    for path in "", "disconnect/", "sync/", "theme/":
        assert client.post(f"/console/outdoor/sources/woocommerce/{path}").status_code == 403
    assert client.post(NEW).status_code == 403


def test_the_command_takes_secrets_from_the_environment(woo, monkeypatch):
    with pytest.raises(CommandError, match="Set IRA_CLIENT_ID"):
        ira("connect", "second", "woocommerce", woo.url)
    for name, value in KEYS.items():
        monkeypatch.setenv(f"IRA_{name.upper()}", value)
    for _ in range(2):
        ira("connect", "second", "woocommerce", woo.url)
    assert len(woo.rows["webhooks"]) == 12
    monkeypatch.setenv("IRA_WEBHOOK_SECRET", "hush")
    assert "/api/v1/stores/third/webhooks/shopify" in ira("connect", "third", "shopify")
    assert Source.objects.get(store__slug="third").secrets == {"webhook_secret": "hush"}
    assert "No webhook has come yet" in ira("sync", "third")
    with pytest.raises(CommandError, match="Disconnect that first"):
        ira("connect", "second", "shopify")
