"""Transactions on the embedded database take turns, and none waits for ever."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import OperationalError, connection, transaction

from storefront.catalogue.models import Store

pytestmark = [
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has row locks"),
    pytest.mark.django_db(transaction=True),
]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)


def write_from_another_connection(slug):
    def write():
        try:
            with transaction.atomic():
                Store.objects.create(slug=slug, name=slug)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(write).result()


def test_a_writer_gives_up_on_a_transaction_that_does_not_end():
    with transaction.atomic(), pytest.raises(OperationalError, match="locked"):
        write_from_another_connection("late")
    assert not Store.objects.exists()


def test_the_turn_passes_on_however_a_transaction_ends():
    with transaction.atomic():
        transaction.on_commit(lambda: write_from_another_connection("committed"))
    with suppress(ValueError), transaction.atomic():
        raise ValueError
    write_from_another_connection("rolled-back")
    with transaction.atomic():
        connection.close()
    write_from_another_connection("closed")
    assert Store.objects.count() == 3
