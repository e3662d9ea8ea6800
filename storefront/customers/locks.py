"""How writers take turns."""

import fcntl
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction

LOAD_CACHE_KB = 64_000


@contextmanager
def writing(synced: bool = True) -> Iterator[None]:
    """A short transaction, or a part of the open one, for writes that come many times a second.

    SQLite's waiting writers poll, and leave it idle between them, so these queue at a file instead.
    Rows that nobody is told were stored need not be `synced`: the commit won't wait for the disk.
    """
    database = transaction.get_connection()
    if database.vendor != "sqlite" or database.in_atomic_block:
        with transaction.atomic(savepoint=False):
            yield
        return
    if not synced:
        _execute("PRAGMA synchronous = NORMAL")
    try:
        with _file_lock("write"), transaction.atomic():
            yield
    finally:
        if not synced:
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
    with _file_lock(f"load-{key % 16}"):
        _execute(f"PRAGMA cache_size = -{LOAD_CACHE_KB}")  # keeps the indexes' pages at hand
        yield


@contextmanager
def _file_lock(name: str) -> Iterator[None]:
    with (settings.IRA_HOME / f"{name}.lock").open("ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _execute(sql: str) -> None:
    with transaction.get_connection().cursor() as cursor:
        cursor.execute(sql)
