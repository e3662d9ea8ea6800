"""Keys, and what they open."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from storefront.api.models import ApiKey
from storefront.catalogue.models import Store
from tests.api.calls import Caller, operations


def apikey(*arguments):
    printed = StringIO()
    call_command("apikey", *arguments, stdout=printed)
    return printed.getvalue().strip()


def statuses(client, **headers):
    return {
        (method, client.generic(method, url, headers=headers).status_code)
        for method, url in operations("shop")
    }


def test_the_command_prints_a_key_that_works_until_it_is_revoked(store, client):
    secret = apikey("shop", "--name", "Blog")
    url, key = "/api/v1/stores/shop/recommendations", {"Authorization": f"Bearer {secret}"}
    assert client.get(url, headers=key).status_code == 200
    assert secret not in str(ApiKey.objects.values().get())
    apikey("shop", "--revoke", apikey("shop", "--list").split()[0])
    assert client.get(url, headers=key).status_code == 401
    assert apikey("shop", "--list").endswith("revoked    Blog")


@pytest.mark.parametrize("arguments", [["none"], ["shop", "--revoke", ""]])
def test_the_command_names_what_it_cannot_find(store, arguments):
    with pytest.raises(CommandError, match=r"no store|no such key"):
        apikey(*arguments)


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer ", "Bearer ira_guess", "Basic é"])
def test_while_no_key_exists_every_call_is_refused(store, client, header):
    assert {status for _, status in statuses(client, Authorization=header)} == {401}


def test_a_key_of_another_store_opens_nothing(api):
    outsider = Caller(Store.objects.create(slug="other", name="Other"))
    assert outsider.get("recommendations").status_code == 200
    assert {status for _, status in statuses(outsider.client)} == {401}


def test_a_staff_login_is_no_key(api, admin_client):
    assert {status for _, status in statuses(admin_client)} == {401}


def test_an_unknown_store_looks_like_a_wrong_key(api, client):
    unknown = api.client.get("/api/v1/stores/none/recommendations")
    assert unknown.content == client.get("/api/v1/stores/shop/recommendations").content


def test_a_read_only_key_asks_and_changes_nothing(store):
    reader = Caller(store, read_only=True)
    assert reader.ids()
    assert all((status == 403) == (method != "GET") for method, status in statuses(reader.client))
