"""An address gets offers only once its owner has confirmed it."""

import re
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.core.cache import cache

from storefront.customers import consent
from storefront.customers.models import Customer
from storefront.jobs.queue import run_due
from tests.shop.shopping import PASSWORD, Tab
from tests.stores import two_aisle_store


@pytest.fixture
def tab(db, settings):
    settings.EMAIL_URL = "smtp://127.0.0.1"
    cache.clear()
    return Tab(two_aisle_store(customers=0))


def sign_up(tab):
    return tab.send(
        "sign-up/", name="Ada", email="a@example.com", password=PASSWORD, mail_consent=1
    )


def links(mailoutbox):
    run_due()
    return [re.search(r"/shop/confirm/\S+", mail.body)[0] for mail in mailoutbox]


def consents():
    return Customer.objects.get().mail_consent


def test_a_tick_counts_only_once_the_mailed_link_is_confirmed(tab, mailoutbox):
    assert "confirm your address" in sign_up(tab).text
    (link,) = links(mailoutbox)
    phone = Tab(tab.store)
    assert "a@example.com" in phone.get(link).text and not consents()  # as a mail scanner would
    assert phone.post(link[:-3] + "/").status_code == 400 and not consents()
    phone.post(link)
    assert consents() and not phone.signed_in()
    tab.send("account/", name="Ada", mail_consent=1)
    assert consents() and len(links(mailoutbox)) == 1


def test_consent_that_was_withdrawn_needs_a_new_link(tab, mailoutbox):
    sign_up(tab), tab.post(*links(mailoutbox)), tab.send("account/", name="Ada")
    assert not consents() and Customer.objects.get().unsubscribed_at
    tab.send("account/", name="Ada", mail_consent=1)
    old, new = links(mailoutbox)
    assert tab.post(old).status_code == 400 and not consents()
    tab.post(new)
    assert consents() and not Customer.objects.get().unsubscribed_at


def test_a_stranger_can_neither_flood_nor_unsubscribe_an_address(tab, mailoutbox):
    sign_up(tab), run_due()
    for tick in ("", 1, "", 1, ""):
        tab.send("account/", name="Ada", mail_consent=tick), run_due()
    (link,) = links(mailoutbox)
    assert tab.post(link).status_code == 400 and not Customer.objects.get().unsubscribed_at


def test_a_link_ends_with_its_week_and_with_its_address(tab, mailoutbox, monkeypatch):
    sign_up(tab)
    (link,) = links(mailoutbox)
    with monkeypatch.context() as later:
        later.setattr(consent, "LINK_LIFE", timedelta(seconds=-1))
        assert tab.post(link).status_code == 400
    Customer.objects.update(email="b@example.com")
    assert tab.post(link).status_code == 400 and not consents()


def test_a_site_without_a_mail_server_does_not_ask(tab, settings, mailoutbox):
    settings.EMAIL_URL = ""
    assert "mail_consent" not in tab.open("sign-up/").text
    sign_up(tab), tab.send("account/", name="Ada", mail_consent=1)
    assert not consents() and not links(mailoutbox)


def test_an_upgrade_keeps_an_unproven_tick_as_a_wish_that_staff_can_follow_up(
    tab, admin_client, mailoutbox
):
    tab.sign_up()
    imported = Customer.objects.create(store=tab.store, external_id="7", email="i@example.com")
    Customer.objects.update(mail_consent=True)
    migration = "storefront.customers.migrations.0003_key_digests_and_await_confirmation"
    import_module(migration).await_confirmation(apps, None)
    assert Customer.objects.get(mail_consent=True) == imported
    assert "Offers start once you confirm" in tab.open("account/").text
    everyone = list(Customer.objects.values_list("pk", flat=True))
    admin_client.post(
        "/admin/customers/customer/", {"action": "ask_to_confirm", "_selected_action": everyone}
    )
    tab.post(*links(mailoutbox))
    assert not Customer.objects.filter(mail_consent=False)
