"""A staff form acts once, however often it is sent."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from storefront.api.models import ApiKey
from storefront.campaigns.models import PromotionList
from storefront.catalogue.models import Category, Product, Store

NEW_LIST = "/console/shop/promotions/new/"


@pytest.fixture
def store(db):
    store = Store.objects.create(slug="shop", name="Shop")
    Product.objects.create(store=store, external_id="p", name="P")
    return store


def filled(client, path, **values):
    token = re.search('name="csrfmiddlewaretoken" value="(.+?)"', client.get(path).text)[1]
    return {"csrfmiddlewaretoken": token, **values}


def test_a_form_acts_once_and_a_fresh_one_again(store, admin_client):
    form = filled(admin_client, NEW_LIST, name="Sale", products="p")
    first, second = (admin_client.post(NEW_LIST, form) for _ in range(2))
    assert first.url == second.url and PromotionList.objects.count() == 1
    admin_client.post(NEW_LIST, form | {"name": "Changed after Back"})
    admin_client.post(NEW_LIST, filled(admin_client, NEW_LIST, name="Sale", products="p"))
    assert PromotionList.objects.count() == 3


def test_a_refused_form_may_be_sent_again(store, admin_client):
    form = filled(admin_client, NEW_LIST, name="Sale", products="later")
    assert admin_client.post(NEW_LIST, form).status_code == 200
    Product.objects.create(store=store, external_id="later", name="Later")
    assert admin_client.post(NEW_LIST, form).status_code == 302


@pytest.mark.django_db(transaction=True)
def test_sendings_at_the_same_moment_make_one_row(store, admin_client):
    form = filled(admin_client, NEW_LIST, name="Sale", products="p")

    def send(_):
        client = Client()
        client.cookies.update(admin_client.cookies)
        try:
            return client.post(NEW_LIST, form).url
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(send, range(4))) == {"/console/shop/promotions/"}
    assert PromotionList.objects.count() == 1


def test_a_double_click_makes_one_key_and_still_shows_it_once(store, admin_client):
    path = "/admin/api/apikey/add/"
    form = filled(admin_client, path, store=store.pk)
    admin_client.post(path, form)  # a browser drops this answer
    shown = admin_client.post(path, form, follow=True)
    assert "cannot be shown again" in admin_client.get(shown.request["PATH_INFO"]).text
    assert ApiKey.objects.get().digest == ApiKey.digest_of(shown.context["secret"])


def test_a_pop_up_of_the_admin_answers_the_same_twice(store, admin_client):
    path = "/admin/catalogue/category/add/?_popup=1"
    form = filled(admin_client, path, store=store.pk, name="Jazz", _popup=1)
    first, second = (admin_client.post(path, form).text for _ in range(2))
    assert "popup-response" in first and first == second and Category.objects.count() == 1
