import pytest

from storefront.connectors.connecting import connect
from tests.connectors.servers import Server
from tests.connectors.woocommerce_shop import KEYS, WooShop


@pytest.fixture(autouse=True)
def loopback_allowed(settings):
    settings.PRIVATE_SOURCE_HOSTS = ["127.0.0.1"]


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between attempts, which are noted and not slept."""
    asked = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": asked.append}))
    return asked


@pytest.fixture
def server():
    with Server() as server:
        server.body = b"whole"
        yield server


@pytest.fixture
def woo(db, monkeypatch):
    """A shop with small pages, and the store `outdoor` connected to it but not yet read."""
    monkeypatch.setattr("storefront.connectors.woocommerce.client.PAGE_SIZE", 3)
    with WooShop() as shop:
        for id_ in range(1, 11):
            shop.add_product(id_)
        shop.add_sizes(20, S=0, M=2)
        shop.add_customer(5, "Ann@Example.com")
        shop.add_order(100, {1: 2, 22: 1}, "billing@example.com", customer=5)
        shop.add_order(101, {2: 1}, "Guest@example.com")
        shop.add_order(102, {3: 1}, status="checkout-draft")
        shop.source = connect("outdoor", "woocommerce", shop.url, KEYS)
        yield shop
