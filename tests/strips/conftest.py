"""A host site of its own on loopback, whose pages use the script of a live server."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import call_command
from django.db import connections
from playwright.sync_api import expect

from storefront.api.models import ApiKey
from storefront.catalogue.models import Store
from tests.stores import build, two_aisle_store

expect.set_options(timeout=20_000)
PAGE = """<!doctype html><html lang="en"><title>Host</title><link rel="icon" href="data:,">
<style>ira-strip:not(:defined){{display:block;animation:ira 3s}}
@keyframes ira{{from,to{{height:24em}}}}</style>
<script async src="{api}/api/v1/ira.js" data-store="shop" data-key="{key}"></script>
<script>(window.ira ||= []).push({settings})</script>
<main><h1>Host</h1>{body}<p id="end">The end</p></main>"""


class HostPages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(self.server.html.encode())

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def built(browser, live_server, django_db_setup, django_db_blocker):
    """One store for all of a module's tests."""
    with django_db_blocker.unblock():
        build(two_aisle_store(), "auto", "similar")
        yield
        call_command("flush", interactive=False, verbosity=0)
        connections.close_all()  # those opened beside Playwright's event loop


@pytest.fixture
def _live_server_helper():
    """Replaces pytest-django's, which would empty the database after every test."""


@pytest.fixture
def store(built, live_server, settings):
    settings.SITE_URL = live_server.url
    settings.ALLOWED_HOSTS = ["localhost", "127.0.0.1"]
    return Store.objects.get()


@pytest.fixture
def page(browser):
    """A fresh browser. An uncaught error fails the test."""
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        yield page
    assert errors == []


class Host:
    def __init__(self, server, page, store, api):
        self.server, self.page, self.api, self.calls = server, page, api, []
        self.url = f"http://127.0.0.1:{server.server_port}"
        self.key = ApiKey(store=store, origins=self.url)
        self.key.issue()
        page.on("request", lambda sent: sent.method == "POST" and self.calls.append(sent))

    def open(self, body, settings="{}"):
        key = self.key.public_token
        self.server.html = PAGE.format(api=self.api, key=key, settings=settings, body=body)
        self.page.goto(self.url)

    def sent(self, path):
        return [call.post_data_json for call in self.calls if call.url.endswith(path)]


@pytest.fixture
def host(page, store, live_server):
    with ThreadingHTTPServer(("127.0.0.1", 0), HostPages) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield Host(server, page, store, live_server.url)
        server.shutdown()
