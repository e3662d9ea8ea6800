"""On SQLite, a commit that is acknowledged waits for the disk."""

import pytest
from django.db import connection

from storefront.customers.locks import unsynced

pytestmark = [
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL always waits"),
    pytest.mark.django_db(transaction=True),
]
NORMAL, FULL = 1, 2


def synchronous():
    with connection.cursor() as cursor:
        return cursor.execute("PRAGMA synchronous").fetchone()[0]


def test_a_new_connection_waits_for_the_disk():
    connection.close()
    assert synchronous() == FULL


def test_commits_wait_again_after_an_unsynced_write_even_if_it_failed():
    with unsynced():
        assert synchronous() == NORMAL
    assert synchronous() == FULL
    with pytest.raises(ValueError, match="failed"), unsynced():
        raise ValueError("failed")
    assert synchronous() == FULL
