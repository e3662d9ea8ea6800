"""Signing up and in, "shop as", privacy, and the walls between stores."""

import pytest
from django.contrib.auth.models import User
from django.core import mail

from storefront.catalogue.models import Product
from storefront.customers.models import Customer, Event, Order
from storefront.jobs.queue import run_due
from tests.shop.shopping import PASSWORD, Tab, basket, suggested
from tests.stores import product, two_aisle_store


def ada():
    return Customer.objects.get(name="Ada")


def test_a_guest_who_signs_in_brings_their_visit_and_hears_that_baskets_merged(tab, store):
    tab.sign_up(), tab.add("rock-0"), tab.add("jazz-0", 2)
    guest = Tab(store)
    guest.view("crime-0"), guest.add("jazz-0"), guest.add("jazz-1")
    page = guest.sign_in("ADA@example.com", next=guest.url("basket/"))
    assert "We merged this basket" in page.text
    assert basket(page) == [("jazz-0", 2), ("jazz-1", 1), ("rock-0", 1)]
    assert basket(tab.open("basket/")) == basket(page)
    assert ada().event_set.filter(product__external_id="crime-0").exists()


def test_signing_up_never_claims_an_imported_customers_history(tab, store):
    tab.sign_up("c0@example.com")
    assert not ada().event_set.exists()
    assert Customer.objects.get(external_id="c0").user is None


def test_a_bad_sign_up_says_why_and_keeps_what_was_typed(tab, store):
    tab.sign_up()
    again = Tab(store).sign_up("Ada@Example.com")
    assert "has an account here already" in again.text and 'value="Ada"' in again.text
    weak = Tab(store).send("sign-up/", name="Bo", email="bo@example.com", password="short")
    assert "too short" in weak.text and User.objects.count() == 1


def test_signing_out_leaves_nothing_for_the_next_person(tab, store):
    tab.sign_up(), tab.view("jazz-0"), tab.add("jazz-1")
    kept = {name: cookie.value for name, cookie in tab.cookies.items()}
    assert not suggested(tab.send("sign-out/"), "recently-viewed")
    assert basket(tab.open("basket/")) == []
    tab.cookies.load(kept)
    assert not tab.signed_in()


def test_an_htmx_request_after_signing_out_redirects_the_whole_page(tab, store):
    tab.sign_up(), tab.send("sign-out/")
    sent = {"rate": f"{product(store, 'jazz-0').pk}:5", "shopper": ada().external_id}
    response = tab.post(tab.url("feedback/"), sent, headers={"HX-Request": "true"})
    assert response["HX-Redirect"].startswith("/shop/sign-in/")
    assert not Event.objects.filter(kind=Event.Kind.RATING).exists()


def test_a_new_password_signs_every_browser_out(tab):
    tab.sign_up()
    user = ada().user
    user.set_password("another long phrase")
    user.save()
    assert not tab.signed_in()
    tab.sign_in(password="another long phrase")
    assert tab.signed_in()


def test_a_customer_can_ask_for_a_new_password(tab, store, settings):
    settings.EMAIL_URL = "smtp://unused"
    Tab(store).sign_up()
    assert 'href="/accounts/password_reset/"' in tab.open("sign-in/").text
    tab.post("/accounts/password_reset/", {"email": "ada@example.com"})
    run_due()
    assert mail.outbox[0].to == ["ada@example.com"]


def test_guessing_passwords_is_throttled(tab, store):
    Tab(store).sign_up()
    assert "match no account" in tab.sign_in(password="wrong").text
    for _ in range(4):
        tab.sign_in(password="wrong")
    assert tab.sign_in().status_code == 429 and not tab.signed_in()


def test_signing_in_leads_only_to_this_stores_pages(tab, store):
    Tab(store).sign_up()
    assert tab.sign_in(next="//example.com/shop/").redirect_chain == [("/shop/", 303)]


def test_shopping_never_signs_staff_out_of_the_console(tab, admin_user):
    tab.force_login(admin_user)
    assert not tab.signed_in()
    tab.sign_up(), tab.send("sign-out/")
    assert tab.get("/admin/").status_code == 200


def test_one_stores_customers_baskets_and_visits_never_reach_another(tab, store):
    other = Tab(two_aisle_store("other", customers=0))
    tab.sign_up(), tab.view("jazz-0"), tab.add("jazz-1")
    for name in ("visit", "visitor"):
        other.cookies[f"{name}-{other.store.pk}"] = tab.cookies[f"{name}-{store.pk}"].value
    assert not suggested(other.open(), "recently-viewed")
    assert not other.signed_in() and basket(other.open("basket/")) == []
    assert "match no account" in other.sign_in().text
    foreign = product(store, "jazz-0").pk
    assert "no longer available" in other.send("feedback/", add=foreign).text
    only_here = Product.objects.create(store=store, external_id="own", name="Own")
    assert other.open(f"pictures/{only_here.index}.svg").status_code == 404
    other.sign_up()
    assert other.signed_in()


def test_shop_as_shows_the_store_through_a_simulated_history(demo):
    tab = Tab(demo)
    assert "Collects jazz." in tab.open("shop-as/").text
    home = tab.send("shop-as/", customer="c0")
    assert {found[:4] for found in suggested(home, "for-you")[:4]} == {"jazz"}


def test_shop_as_refuses_imported_customers_staff_and_real_stores(demo, admin_user):
    tab = Tab(demo)
    Customer.objects.create(store=demo, external_id="boss", user=admin_user, simulated=True)
    for customer in ("c1", "boss", "admin", "", "\0"):
        assert tab.send("shop-as/", customer=customer).status_code == 403
    demo.save()  # as it was made: not a demo store
    assert tab.send("shop-as/", customer="c0").status_code == 403
    assert not tab.signed_in()


def test_nobody_can_change_erase_or_take_over_a_simulated_shopper(demo):
    def record():
        shopper = Customer.objects.get(external_id="c0")
        return shopper.revision, shopper.user, list(shopper.event_set.values_list("pk"))

    tab, before = Tab(demo), record()
    first = suggested(tab.send("shop-as/", customer="c0"))[0]
    assert first not in suggested(tab.press("dislike", first))
    tab.view("rock-0"), tab.add("rock-0"), tab.order()
    for path in ("account/", "account/erase/", "account/forget/"):
        assert tab.send(path, name="Mine", password=PASSWORD).status_code == 403
    assert tab.open("account/download/").status_code == 403
    tab.sign_up("c0@example.com")
    assert record() == before and not ada().event_set.exists()


def test_a_customer_edits_and_downloads_what_is_known(tab):
    tab.sign_up(), tab.view("jazz-0"), tab.press("rate", "jazz-1", 4)
    details = {"name": "Ada", "personalised": "on", "about-age": "36"}
    assert "Jazz title 1" in tab.send("account/", **details).text
    data = tab.open("account/download/").json()
    assert data["demographics"] == {"age": "36"}
    assert len(data["events"]) == 2
    tab.send("account/forget/"), tab.press("forget", "jazz-1")
    assert not ada().event_set.exists()


def test_with_personalisation_off_nothing_is_noted_or_used(tab, store):
    tab.sign_up(), tab.view("crime-0"), tab.send("account/", name="Ada")
    tab.view("crime-1"), tab.press("rate", "crime-2", 5)
    assert ada().event_set.count() == 1
    assert suggested(tab.open()) == suggested(Tab(store).open())


@pytest.mark.parametrize(("password", "erased"), [("wrong", False), (PASSWORD, True)])
def test_erasing_an_account_takes_its_password(tab, password, erased):
    tab.sign_up(), tab.add("jazz-0"), tab.order()
    tab.send("account/erase/", password=password)
    assert User.objects.exists() == tab.signed_in() == (not erased)
    assert (Order.objects.get().customer is None) == erased
