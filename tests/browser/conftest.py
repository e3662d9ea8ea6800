import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from storefront.demo.seeding import seed
from storefront.serving.training.rebuild import rebuild
from tests.stores import DEMO_END

ENGINES = ["auto", "content-profile", "linear"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def site(browser, live_server, django_db_setup, django_db_blocker):
    """The address of a site with both demo stores, seeded once for all of a module's tests."""
    with django_db_blocker.unblock():
        rebuild(seed("media", customers=250, until=DEMO_END), [*ENGINES, "horting"])
        rebuild(seed("computers", customers=400, until=DEMO_END), [*ENGINES, "product-peers"])
        yield live_server.url
        call_command("flush", interactive=False, verbosity=0)


@pytest.fixture
def _live_server_helper():
    """Replaces pytest-django's, which would empty the database after every test."""


@pytest.fixture
def open_browser(browser, site):
    """Opens fresh browsers. A console error or a request to another host fails the test."""
    contexts, faults = [], []

    def open_one(**options):
        contexts.append(browser.new_context(base_url=site, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(site) or faults.append(sent.url))
        return page

    yield open_one
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(open_browser):
    return open_browser()
