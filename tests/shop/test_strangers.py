"""Floods, crawlers, a full disk, and stores that strangers may not see."""

import resource
from datetime import timedelta

import pytest
from django.contrib.auth.hashers import MD5PasswordHasher
from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import OperationalError, connection
from django.urls import reverse
from django.utils import timezone

from storefront.accounts import throttling
from storefront.catalogue.models import Store
from storefront.customers.models import Event, Visitor
from storefront.serving.models import Click, Impression
from storefront.serving.pipeline import impressions
from storefront.serving.runtime.state import runtimes
from storefront.shop.urls import in_store
from tests.shop.shopping import PASSWORD, Tab, suggested
from tests.stores import two_aisle_store

GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
A_LIST = "0" * 23


@pytest.mark.parametrize("path", ["/shop/sign-up/", "/shop/sign-in/", "/admin/login/"])
def test_one_address_gets_twenty_passwords_hashed_whatever_names_it_gives(tab, path, monkeypatch):
    def send(number, address):
        email = f"n{number}@example.com"
        form = {"name": "N", "email": email, "username": email, "password": PASSWORD}
        return Tab(tab.store).post(path, form, REMOTE_ADDR=address)

    assert 429 not in {send(number, f"2001:db8::{number}").status_code for number in range(20)}
    with monkeypatch.context() as patch:
        patch.setattr(MD5PasswordHasher, "encode", lambda *_: pytest.fail("hashed"))
        refused = send(20, "2001:db8::ffff")
    assert refused.status_code == 429 and int(refused["Retry-After"]) > 0
    assert send(21, "2001:db8:0:1::1").status_code != 429


def test_feedback_is_limited_by_address_and_pages_are_not(tab, monkeypatch):
    monkeypatch.setattr(throttling.FEEDBACK, "amount", 3)
    assert [tab.press("rate", "jazz-0", 5).status_code for _ in range(4)] == [200] * 3 + [429]
    assert Event.objects.filter(kind=Event.Kind.RATING).count() == 3
    assert tab.view("jazz-0").status_code == 200


def test_product_pages_are_served_while_the_disk_takes_no_writes(transactional_db):
    tab = Tab(two_aisle_store(customers=0))
    tab.add("jazz-0"), tab.view("jazz-1")
    Visitor.objects.update(seen_at=timezone.now() - timedelta(days=2))

    def full(execute, sql, *rest):  # a server's disk is not this process's to fill
        if connection.vendor != "sqlite" and sql.startswith(("INSERT", "UPDATE")):
            raise OperationalError("No space left on device")
        return execute(sql, *rest)

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        with connection.execute_wrapper(full), pytest.MonkeyPatch.context() as patch:
            patch.setattr("logging.Logger.handle", lambda *_: None)  # pytest logs to a file
            page = tab.open("products/rock-0/", **{"from": A_LIST})
            rating = tab.press("rate", "rock-0", 5)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (page.status_code, rating.status_code) == (200, 503)
    assert not Event.objects.filter(product__external_id="rock-0")
    tab.view("rock-1")
    assert Event.objects.filter(product__external_id="rock-1")


@pytest.mark.parametrize(("agent", "kept"), [(GOOGLEBOT, False), (FIREFOX, True), ("curl/8", True)])
def test_a_crawler_sees_the_page_and_leaves_nothing(tab, agent, kept):
    page = tab.get(f"/shop/products/jazz-0/?from={A_LIST}", headers={"User-Agent": agent})
    impressions.flush()
    assert suggested(page)
    for rows in (Event.objects.filter(kind=Event.Kind.VIEW), Click.objects, Impression.objects):
        assert rows.exists() == kept


def test_robots_are_kept_from_private_and_endless_pages(client):
    rules = client.get("/robots.txt").text.splitlines()
    assert {"Disallow: /console/", "Disallow: /*/search/", "Disallow: /*?from="} < set(rules)


def test_a_store_whose_shop_is_off_shows_strangers_only_its_placeholders(tab, store, admin_client):
    Store.objects.update(shop_enabled=False, name="Secret Ltd")
    values = {"product_id": "jazz-0", "number": 0, "token": "t"}
    for route in in_store:
        parts = {name: values.get(name, 1) for name in route.pattern.converters}
        url = reverse(f"shop:{route.name}", kwargs={"store": "shop", **parts})
        for response in (tab.get(url), tab.post(url)):
            assert response.status_code == (200 if route.name == "picture" else 404), url
            assert "Secret" not in response.text
    assert "Secret" not in tab.get("/").text and "/shop/" not in tab.get("/").text
    assert admin_client.get("/shop/").status_code == 200


def test_the_landing_page_lists_fifty_stores_and_loads_four(client, db):
    Store.objects.bulk_create(Store(slug=f"s{at}", name=f"Store {at}") for at in range(50))
    page = client.get("/").text
    assert all(f'href="/s{at}/"' in page for at in range(50)) and len(runtimes) == 4


def test_a_demo_without_a_mail_server_makes_reset_links_for_its_shoppers_alone(
    demo, admin_user, mailoutbox
):
    cache.clear()
    Tab(demo).sign_up(), Tab(two_aisle_store("real", customers=0)).sign_up("real@example.com")
    for user in User.objects.all():
        page = Tab(demo).post("/accounts/password_reset/", {"email": user.email}, follow=True)
        assert "under Outbox" in page.text
    assert [mail.to for mail in mailoutbox] == [["ada@example.com"]]
