"""What a writer waits for: the disk, other loads, and nothing in a dry run."""

import fcntl
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction

LOAD_CACHE_KB = 64_000


@contextmanager
def unsynced() -> Iterator[None]:
    """SQLite commits without waiting for the disk: for rows that nobody is told were stored."""
    database = transaction.get_connection()
    relaxed = database.vendor == "sqlite" and not database.in_atomic_block
    if relaxed:
        _execute("PRAGMA synchronous = NORMAL")
    try:
        yield
    finally:
        if relaxed:
            _execute("PRAGMA synchronous = FULL")


@contextmanager
def loading_alone(name: str) -> Iterator[None]:
    """Waits for any other load under this name. A killed process gives the lock up."""
    key = zlib.crc32(name.encode(errors="replace"))
    if transaction.get_connection().vendor == "postgresql":
        _execute(f"SELECT pg_advisory_lock({key})")
        try:
            yield
        finally:
            _execute(f"SELECT pg_advisory_unlock({key})")
        return
    with (settings.IRA_HOME / f"load-{key % 16}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _execute(f"PRAGMA cache_size = -{LOAD_CACHE_KB}")  # keeps the indexes' pages at hand
        yield


@contextmanager
def discarding_writes() -> Iterator[None]:
    """Nothing that is written within it lasts.

    SQLite has one writer at a time, so it works on a temporary copy and keeps nobody waiting.
    """
    database = transaction.get_connection()
    if database.vendor != "sqlite" or database.in_atomic_block:
        with transaction.atomic():
            yield
            transaction.set_rollback(True)
        return
    database.ensure_connection()
    real = database.connection
    copy = database.get_new_connection(database.get_connection_params() | {"database": ""})
    try:
        real.backup(copy)
        copy.isolation_level, database.connection = None, copy
        yield
    finally:
        database.connection = real
        copy.close()


def _execute(sql: str) -> None:
    with transaction.get_connection().cursor() as cursor:
        cursor.execute(sql)
