"""What a shopper did is kept, and what they want forgotten is not."""

from copy import deepcopy

from storefront.catalogue.models import Category
from storefront.customers.models import Customer, Event, Order
from storefront.serving.models import Impression
from storefront.serving.pipeline import impressions
from tests.shop.shopping import Tab, basket, suggested


def idle_for_an_hour(tab):
    del tab.cookies[f"visit-{tab.store.pk}"]


def test_shopping_as_someone_else_leaves_the_guests_own_visit_and_basket(demo):
    tab = Tab(demo)
    tab.view("crime-0"), tab.add("rock-0")
    for _ in range(2):
        tab.send("shop-as/", customer="c0"), tab.send("shop-as/", customer="c0")
        assert basket(tab.add("jazz-0")) == [("jazz-0", 1)]
        tab.view("jazz-1")
        assert suggested(tab.send("sign-out/"), "recently-viewed") == ["crime-0"]
        assert basket(tab.open("basket/")) == [("rock-0", 1)]
    tab.send("shop-as/", customer="c0"), tab.add("jazz-0"), tab.sign_up()
    assert basket(tab.open("basket/")) == [("rock-0", 1)]
    tab.send("shop-as/", customer="c0"), tab.send("sign-out/")
    assert "ada@example.com" in tab.open("account/").text


def test_every_visitor_meets_a_simulated_shopper_afresh(demo):
    lists = []
    for _ in range(8):
        lists.append(suggested(Tab(demo).send("shop-as/", customer="c0"), "for-you"))
        impressions.flush()
    assert lists == lists[:1] * 8
    assert Impression.objects.exists() and not Impression.objects.exclude(customer=None)


def test_a_guests_first_two_adds_at_once_fill_one_basket(tab, store):
    tab.open()
    twin = Tab(store)
    twin.cookies = deepcopy(tab.cookies)
    twin.add("jazz-0")
    assert basket(tab.add("rock-0")) == [("jazz-0", 1), ("rock-0", 1)]


def test_the_quiz_keeps_interests_while_personalisation_is_off(tab):
    jazz = Category.objects.get(name="Jazz")
    tab.sign_up(), tab.send("quiz/", interest=jazz.pk), tab.send("account/", name="Ada")
    assert "Following your interest" not in tab.send("quiz/", skip="").text
    assert Customer.objects.get(name="Ada").interests.get() == jazz
    assert f'value="{jazz.pk}" checked' in tab.open("quiz/").text


def test_a_guest_keeps_their_receipt_and_can_still_claim_the_order_later(tab, store):
    tab.add("jazz-0"), tab.order(), idle_for_an_hour(tab)
    receipt = f"orders/{Order.objects.get().number}/"
    assert "to keep this order" in tab.open(receipt).text
    assert Tab(store).open(receipt).status_code == 404
    tab.sign_up()
    ada = Customer.objects.get(name="Ada")
    assert Order.objects.get().customer == ada and tab.open(receipt).status_code == 200
    assert ada.event_set.get(kind=Event.Kind.PURCHASE).product.external_id == "jazz-0"


def test_forgotten_views_are_nowhere_in_the_download(tab):
    tab.sign_up(), tab.view("crime-7", "crime-8"), impressions.flush(), tab.open()
    assert "crime-7" in tab.open("account/download/").text
    tab.send("account/forget/"), impressions.flush()
    assert "crime-" not in tab.open("account/download/").text
