"""Raw SQL for loads that are too large, or too frequent, for model instances."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from django.db import connection, models, transaction

Model = type[models.Model]
Rows = Iterable[Sequence[Any]]


def stamp(moment: datetime) -> str:
    """A time as Django stores it in SQLite. Its PostgreSQL sessions read that as UTC too."""
    return moment.astimezone(UTC).isoformat(" ").removesuffix("+00:00")


def insert_rows(model: Model, columns: Sequence[str], rows: Rows) -> None:
    """Inserts database-ready values, and skips a row that a unique constraint refuses."""
    sql = f"INSERT INTO {_target(model, columns)} VALUES ({_slots(columns)}) ON CONFLICT DO NOTHING"
    with connection.cursor() as cursor:
        cursor.executemany(sql, list(rows))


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


def reserve_keys(model: Model, count: int) -> Sequence[int]:
    """Primary keys that no other row will get. Call it in the transaction that inserts them."""
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_get_serial_sequence(%s, 'id')", [table])
            sql = "SELECT nextval(%s::regclass) FROM generate_series(1, %s)"
            cursor.execute(sql, [cursor.fetchone()[0], count])
            return [pk for (pk,) in cursor.fetchall()]
        cursor.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [table])
        (last,) = cursor.fetchone() or (0,)
        cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
        cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last + count])
        return range(last + 1, last + 1 + count)


def delete_rows(model: Model, pks: Collection[int]) -> None:
    """Deletes these rows alone: nothing is archived, and no row that depends on them goes."""
    if pks:
        sql = f"DELETE FROM {model._meta.db_table} WHERE id IN ({_slots(pks)})"
        with connection.cursor() as cursor:
            cursor.execute(sql, list(pks))


def update_rows(
    model: Model, columns: Sequence[str], rows: Rows, added: Collection[str] = ()
) -> None:
    """Each row holds database-ready values for the columns, and then its primary key.

    The values of the columns named in `added` are added to what is stored.
    """
    quote = connection.ops.quote_name
    changes = ", ".join(f"{quote(c)} = %s" + f" + {quote(c)}" * (c in added) for c in columns)
    with connection.cursor() as cursor:
        sql = f"UPDATE {quote(model._meta.db_table)} SET {changes} WHERE id = %s"
        cursor.executemany(sql, list(rows))


def look_up(
    model: Model, store_pk: int, columns: Sequence[str], keys: Collection[Any], only: str = "TRUE"
) -> list[Any]:
    """A store's rows whose first column holds one of the keys, as the database gives them."""
    if not keys:
        return []
    sql = f"""SELECT {", ".join(columns)} FROM {model._meta.db_table}
        WHERE store_id = %s AND {columns[0]} IN ({_slots(keys)}) AND {only}"""
    with connection.cursor() as cursor:
        cursor.execute(sql, [store_pk, *keys])
        return list(cursor.fetchall())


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


def _slots(values: Collection[Any]) -> str:
    return ", ".join(["%s"] * len(values))


def _target(model: Model, columns: Sequence[str]) -> str:
    quote = connection.ops.quote_name
    return f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
