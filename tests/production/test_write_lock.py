"""Every write to the embedded database waits at one lock, and none waits for ever."""

import fcntl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from django.db import IntegrityError, OperationalError, connection, transaction

from storefront.catalogue.models import Store
from storefront.jobs.models import Job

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


def test_the_lock_is_released_however_a_transaction_ends():
    with transaction.atomic():
        transaction.on_commit(lambda: write_from_another_connection("committed"))
    with suppress(ValueError), transaction.atomic():
        raise ValueError
    write_from_another_connection("rolled-back")
    with transaction.atomic():
        connection.close()
    write_from_another_connection("closed")
    assert Store.objects.count() == 3


@pytest.mark.parametrize(
    "write",
    [
        lambda: Job.objects.create(kind="new"),
        lambda: Job.objects.update(progress=1),
        lambda: connection.cursor().execute("\n delete FROM jobs_job RETURNING id").fetchall(),
        lambda: connection.cursor().execute("WITH t AS (SELECT 1) DELETE FROM jobs_job"),
        lambda: connection.cursor().executemany("DELETE FROM jobs_job WHERE id = %s", [[1]]),
    ],
)
def test_a_single_statement_waits_for_the_lock_and_releases_it_and_a_read_does_not_wait(write):
    Job.objects.create(kind="old")
    with Path(f"{connection.settings_dict['NAME']}-turn").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert Job.objects.count() == 1
        with pytest.raises(OperationalError, match="locked"):
            write()
    write()
    write_from_another_connection("next")


def test_a_statement_that_fails_releases_the_lock():
    with pytest.raises(IntegrityError):
        Job.objects.create(kind=None)
    write_from_another_connection("next")
