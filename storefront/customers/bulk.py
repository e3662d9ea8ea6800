"""Raw SQL for loads that are too large, or too frequent, for model instances."""

import fcntl
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import connection, models, transaction

Model = type[models.Model]
Rows = Iterable[Sequence[Any]]
LOAD_CACHE_KB = 64_000


def insert_rows(model: Model, columns: Sequence[str], rows: Rows) -> None:
    """Inserts database-ready values, and skips a row that a unique constraint refuses."""
    slots = ", ".join(["%s"] * len(columns))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {_target(model, columns)} VALUES ({slots}) ON CONFLICT DO NOTHING",
            list(rows),
        )


@transaction.atomic
def load_rows(model: Model, columns: Sequence[str], rows: Rows, may_exist: bool = True) -> None:
    """Like `insert_rows`, and the other columns take their defaults.

    If no row may exist already, PostgreSQL is sent them by COPY.
    """
    defaults = {
        field.column: field.get_db_prep_save(field.get_default(), connection)
        for field in model._meta.concrete_fields
        if field.column not in columns and not (field.primary_key or field.null)
    }
    names, rest = [*columns, *map(str, defaults)], tuple(defaults.values())
    whole = [(*row, *rest) for row in rows]
    if may_exist or connection.vendor != "postgresql":
        insert_rows(model, names, whole)
        return
    with (
        connection.cursor() as cursor,
        cursor.copy(f"COPY {_target(model, names)} FROM STDIN") as to,
    ):
        for row in whole:
            to.write_row(row)


def update_rows(model: Model, columns: Sequence[str], rows: Rows) -> None:
    """Each row holds database-ready values for the columns, and then its primary key."""
    quote = connection.ops.quote_name
    changes = ", ".join(f"{quote(column)} = %s" for column in columns)
    with connection.cursor() as cursor:
        sql = f"UPDATE {quote(model._meta.db_table)} SET {changes} WHERE id = %s"
        cursor.executemany(sql, list(rows))


def read_rows(query: models.QuerySet[Any, Any], size: int) -> Iterator[list[Any]]:
    """A query's rows as the database gives them, without the ORM's conversions."""
    with connection.chunked_cursor() as cursor:
        cursor.execute(*query.query.sql_with_params())
        while rows := cursor.fetchmany(size):
            yield rows


def still_stored(model: Model, pks: Iterable[int]) -> set[int]:
    """Those of these rows that exist. None of them can be deleted until the transaction ends."""
    query = model._default_manager.filter(pk__in=pks).values_list("pk").query
    sql, parameters = query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(sql + " FOR KEY SHARE" * (connection.vendor == "postgresql"), parameters)
        return {pk for (pk,) in cursor.fetchall()}


@contextmanager
def unsynced() -> Iterator[None]:
    """SQLite commits without waiting for the disk: for rows that nobody is told were stored."""
    relaxed = connection.vendor == "sqlite" and not connection.in_atomic_block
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
    if connection.vendor == "postgresql":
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


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)


def _target(model: Model, columns: Sequence[str]) -> str:
    quote = connection.ops.quote_name
    return f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
