import pytest
from django.contrib.auth.models import Group, User
from django.urls import reverse

from storefront.campaigns.roles import GROUP
from storefront.catalogue.models import Store
from tests.stores import two_aisle_store

pytestmark = pytest.mark.django_db


def test_home_lists_each_store_with_its_size(admin_client):
    two_aisle_store(customers=7)
    text = admin_client.get("/console/").text
    assert "<dd>36</dd>" in text and "<dd>7</dd>" in text and "Not built yet" in text
    assert f'href="{reverse("console:store", args=["shop"])}">Overview' in text


def test_the_switcher_keeps_the_page(admin_client):
    Store.objects.bulk_create([Store(slug="one", name="One"), Store(slug="two", name="Two")])
    text = admin_client.get("/console/one/purchases/").text
    assert f'<a href="{reverse("console:figure3", args=["two"])}">Two</a>' in text


def test_staff_need_the_consoles_permission(client):
    clerk = User.objects.create_user("clerk", is_staff=True)
    client.force_login(clerk)
    assert client.get("/console/").status_code == 403
    clerk.groups.add(Group.objects.get(name=GROUP))
    response = client.get("/console/")
    assert response.status_code == 200 and ">Admin<" not in response.text


def test_an_htmx_request_after_signing_out_redirects_the_whole_page(admin_client):
    assert admin_client.post(reverse("admin:logout"), {"next": "/"}).url == "/"
    response = admin_client.get("/console/", headers={"HX-Request": "true"})
    assert "login" in response["HX-Redirect"]
