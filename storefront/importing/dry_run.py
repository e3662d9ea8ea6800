"""A dry run works on a copy of its store, so that no shopper waits for its locks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.db import connection, models

from storefront.catalogue.models import Store
from storefront.customers.locks import discarding_writes

COPIED_APPS = "catalogue", "customers", "importing"  # no other app's rows affect a report


@contextmanager
def on_a_copy(store: Store) -> Iterator[None]:
    """Within it the store reads as usual, and nothing that is written lasts."""
    with discarding_writes():
        if connection.vendor == "postgresql":
            _copy_to_temporary_tables(store)
        yield


def _copy_to_temporary_tables(store: Store) -> None:
    """Until the transaction ends, each table's name means a temporary table."""
    quote, every = connection.ops.quote_name, apps.get_models(include_auto_created=True)
    tables = {model: quote(model._meta.db_table) for model in every if not model._meta.proxy}
    copied = [model for model in tables if model._meta.app_label in COPIED_APPS]
    inserts, parameters = [], list[Any]()
    for at, model in enumerate(copied):
        fields = model._meta.concrete_fields
        rows = model._base_manager.filter(**{_path_to_store(model): store.pk or 0}).order_by()
        sql, values = rows.values_list(*(f.attname for f in fields)).query.sql_with_params()
        columns = ", ".join(quote(str(field.column)) for field in fields)
        inserts.append(f"copy{at} AS (INSERT INTO pg_temp.{tables[model]} ({columns}) {sql})")
        parameters += values
    with connection.cursor() as cursor:
        real_first = "current_setting('search_path') || ', pg_temp'"
        cursor.execute(f"SELECT set_config('search_path', {real_first}, true)")
        for table in tables.values():
            cursor.execute(f"CREATE TEMPORARY TABLE {table} (LIKE {table} INCLUDING ALL)")
        # One statement sees one moment of the store.
        cursor.execute(f"WITH {', '.join(inserts)} SELECT", parameters)
        cursor.execute("SET LOCAL search_path = pg_temp")
        for model in copied:
            cursor.execute(f"ANALYZE {tables[model]}")
            if model._meta.auto_field:
                sql = (
                    f"SELECT setval(pg_get_serial_sequence(%s, 'id'), max(id)) FROM {tables[model]}"
                )
                cursor.execute(sql, [tables[model]])


def _path_to_store(model: type[models.Model]) -> str:
    """The lookup that leads from a row to its store."""
    if model is Store:
        return "pk"
    links: list[Any] = [field for field in model._meta.concrete_fields if field.is_relation]
    link = min(links, key=lambda field: (field.related_model is not Store, field.null))
    return f"{link.name}__{_path_to_store(link.related_model)}"
