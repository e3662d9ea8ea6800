"""Basket and checkout."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.db import connection

from storefront.catalogue.models import Product, Store
from storefront.customers.models import Event, Order
from tests.shop.shopping import Tab, basket, cards
from tests.stores import product, two_aisle_store


def stock(store, product_id, count):
    Product.objects.filter(store=store, external_id=product_id).update(stock=count)


def test_an_order_keeps_its_lines_and_teaches_the_recommender(tab, store):
    tab.add("jazz-0", 2), tab.add("jazz-1"), tab.add("jazz-0")
    assert "No payment is taken" in tab.open("checkout/").text
    assert "$41.00" in tab.order().text
    order = Order.objects.get()
    bought = Event.objects.filter(order_id=order.number, kind=Event.Kind.PURCHASE)
    assert sorted(bought.values_list("quantity", "price")) == [(1, 11), (3, 10)]
    product(store, "jazz-0").delete()
    assert "Jazz title 0" in tab.open(f"orders/{order.number}/").text
    assert basket(tab.open("basket/")) == []


def test_checkout_sent_twice_gives_one_order(tab, store):
    stock(store, "jazz-0", 5)
    tab.add("jazz-0")
    form = tab.checkout_form()
    first = tab.send("checkout/", **form)
    tab.add("rock-0")
    assert tab.send("checkout/", **form).redirect_chain == first.redirect_chain
    assert Order.objects.count() == 1 and product(store, "jazz-0").stock == 4
    assert basket(tab.open("basket/")) == [("rock-0", 1)]


def test_shoppers_racing_for_the_last_one_make_one_order(transactional_db):
    store = two_aisle_store(customers=0)
    stock(store, "jazz-0", 1)
    tabs = [Tab(store), Tab(store)]
    for tab in tabs:
        tab.add("jazz-0")

    def send(tab, form):
        twin = Tab(store)
        twin.cookies.load({name: cookie.value for name, cookie in tab.cookies.items()})
        status = twin.post(tab.url("checkout/"), form).status_code
        connection.close()
        return status

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(send, tabs * 2, [tab.checkout_form() for tab in tabs] * 2)) == {303}
    assert Order.objects.count() == 1 and product(store, "jazz-0").stock == 0


def test_a_sale_touches_the_catalogue_only_when_it_sells_out(tab, store):
    stock(store, "jazz-0", 3)
    revision = Store.objects.get().revision
    tab.add("jazz-0", 2), tab.order()
    assert Store.objects.get().revision == revision
    assert "only 1 of Jazz title 0 left" in tab.add("jazz-0", 2).text
    tab.add("jazz-0"), tab.order()
    assert "jazz-0" not in cards(Tab(store).category("Jazz"))


def test_changing_a_line_that_another_tab_removed_shows_the_current_basket(tab, store):
    tab.add("jazz-0"), tab.add("jazz-1")
    line = product(store, "jazz-0").pk
    tab.send("basket/", product=line, remove="")
    page = tab.send("basket/", product=line, quantity=3)
    assert basket(page) == [("jazz-1", 1)] and "had already left your basket" in page.text


@pytest.mark.parametrize("quantity", ["-1", "100", "1.5", "", "many"])
def test_a_bad_quantity_changes_nothing(tab, store, quantity):
    tab.add("jazz-0", 2)
    page = tab.send("basket/", product=product(store, "jazz-0").pk, quantity=quantity)
    assert basket(page) == [("jazz-0", 2)] and "A quantity is a whole number" in page.text


@pytest.mark.parametrize(
    ("change", "notice"),
    [
        ({"price": Decimal(99)}, "A price has changed"),
        ({"active": False}, "no longer available"),
        ({"stock": 1}, "only 1 of"),
    ],
)
def test_nothing_is_ordered_on_terms_that_changed_after_review(tab, store, change, notice):
    stock(store, "jazz-0", 9)
    tab.add("jazz-0"), tab.add("jazz-1", 2)
    form = tab.checkout_form()
    Product.objects.filter(external_id="jazz-1").update(**change)
    page = tab.send("checkout/", **form)
    assert notice in page.text and len(basket(page)) == 2
    assert not Order.objects.exists() and product(store, "jazz-0").stock == 9


def test_a_basket_that_grew_in_another_tab_is_reviewed_again(tab):
    tab.add("jazz-0")
    form = tab.checkout_form()
    tab.add("jazz-1")
    assert "changed in another tab" in tab.send("checkout/", **form).text
    assert not Order.objects.exists()


def test_a_receipt_is_for_its_buyer_alone(tab, store):
    tab.add("jazz-0"), tab.order()
    receipt = f"orders/{Order.objects.get().number}/"
    assert Tab(store).open(receipt).status_code == 404
    tab.sign_up()
    assert tab.open(receipt).status_code == 200
    tab.send("sign-out/")
    assert tab.open(receipt).status_code == 404
