import os
import shutil

import pytest
from hypothesis import Phase, settings

from storefront.accounts.throttling import limiter
from storefront.serving.pipeline import impressions
from storefront.serving.runtime.state import runtimes
from tests.stores import build, two_aisle_store

settings.register_profile(
    "quick",
    deadline=None,
    derandomize=True,
    max_examples=40,
    database=None,
    phases=set(Phase) - {Phase.explain},  # it traces every line, for minutes
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def new_process():
    """The database is rolled back between tests, so what a process holds must go too."""
    impressions._buffer.clear()
    runtimes.clear()
    limiter.storage.reset()


@pytest.fixture
def store(db):
    """A purchase store with `auto` and `best-sellers` built."""
    store = two_aisle_store()
    build(store, "auto")
    return store


@pytest.fixture
def rated_store(db):
    store = two_aisle_store("rated", rated=True)
    build(store, "auto")
    return store


@pytest.fixture(scope="module")
def browser():
    """Per module, since Playwright's event loop must not outlive the tests that use it."""
    chromium = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    if not chromium:
        pytest.skip("browser tests need Chromium on the PATH, or named in CHROMIUM")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
