"""The asking path's three statements: the store, the shopper, and a changed customer's history."""

from functools import cache
from itertools import compress
from typing import Any

from django.db import connection, connections

from recommender.data.events import MAX_EVENTS, MAX_VIEWS, VIEW

CUSTOMER, EVENT, SHOWN = range(3)
MAX_IN_VISIT = 200
MAX_SHOWN = 200
THE_CUSTOMER = "c.store_id = %(store)s AND c.external_id = %(customer)s"
JULIAN_1970_MS = 210_866_760_000_000
NO_BYTES = "CAST(NULL AS bytea)"
# A visit's id must not bring back the history of a customer who turned personalisation off.
ALLOWED = """(customer_id IS NULL
    OR (SELECT personalised FROM customers_customer c WHERE c.id = customer_id))"""

Row = tuple[Any, ...]


def epoch_seconds(column: str) -> str:
    if connection.vendor == "sqlite":
        # Whole milliseconds. ROUND would take longer than reading the row.
        return f"(CAST(julianday({column}) * 86400000 + 0.5 AS integer) - {JULIAN_1970_MS}) / 1e3"
    return f"date_part('epoch', {column})"


def store_revisions(slug: str) -> Row | None:
    """(primary key, revision, catalogue revision)"""
    sql = "SELECT id, revision, catalogue_revision FROM catalogue_store WHERE slug = %(slug)s"
    return next(iter(_fetch(sql, {"slug": slug})), None)


def shopper(
    store_pk: int, customer_id: str, visit: str, shown_between: tuple[str, str] | None
) -> list[Row]:
    """Rows of three kinds, since a statement costs more than all its rows:

    (CUSTOMER, id, _, revision, personalised, _, _, demographics as JSON, list's build, _, scores)
    (EVENT, id, seconds, product, kind, value, customer, _, _, _, _) for this visit's
    (SHOWN, _, seconds, _, _, _, _, placement, visit, products, _) for other visits' lists
    """
    values = {"store": store_pk, "customer": customer_id, "visit": visit, "own": visit or "|"}
    if shown_between:
        values["since"], values["until"] = shown_between
    sql = _shopper_sql(bool(customer_id), bool(visit), bool(shown_between))
    return _fetch(sql, values) if sql else []


def history(customer_pk: int) -> list[Row]:
    """(id, seconds, product, kind, value) of the customer's latest events."""
    views = _events(_event_columns(), f"customer_id = %(pk)s AND kind = {VIEW}", MAX_VIEWS)
    others = _events(_event_columns(), f"customer_id = %(pk)s AND kind > {VIEW}", MAX_EVENTS)
    return _fetch(f"{views} UNION ALL {others}", {"pk": customer_pk})


@cache
def _shopper_sql(*wanted: bool) -> str:
    customer = f"""SELECT {CUSTOMER}, c.id, 0.0, c.revision, CAST(c.personalised AS integer), 0.0,
            0, CAST(c.demographics AS text), l.build_folder, '', l.scores
        FROM customers_customer c LEFT JOIN serving_prestoredlist l
            ON l.customer_id = c.id AND l.customer_revision = c.revision
        WHERE {THE_CUSTOMER}"""
    in_visit = f"visit_id = %(visit)s AND visit_id > '' AND store_id = %(store)s AND {ALLOWED}"
    columns = f"{EVENT}, {_event_columns()}, customer_id, '' AS a, '' AS b, '' AS c, {NO_BYTES}"
    visit = _events(columns, in_visit, MAX_IN_VISIT)
    shown = f"""SELECT * FROM (
        SELECT {SHOWN}, 0 AS id, {epoch_seconds("shown_at")}, 0 AS product, 0 AS kind, 0.0 AS value,
            customer_id, placement, visit_id, products, {NO_BYTES}
        FROM serving_impression
        WHERE customer_id = (SELECT c.id FROM customers_customer c WHERE {THE_CUSTOMER})
            AND shown_at > %(since)s AND shown_at < %(until)s AND visit_id <> %(own)s
        ORDER BY shown_at DESC LIMIT {MAX_SHOWN}) AS part"""
    return " UNION ALL ".join(compress((customer, visit, shown), wanted))


def _event_columns() -> str:
    return f"id, {epoch_seconds('timestamp')}, product_id, kind, value"


def _events(columns: str, where: str, limit: int) -> str:
    return f"""SELECT * FROM (
        SELECT {columns} FROM customers_event WHERE {where} AND (quantity IS NULL OR quantity > 0)
        ORDER BY timestamp DESC NULLS LAST, id DESC LIMIT {limit}) AS part"""


def _fetch(sql: str, values: dict[str, Any]) -> list[Row]:
    """Both drivers' `execute` gives their own cursor, which is quicker to read than Django's."""
    rows: list[Row] = connections["default"].cursor().execute(sql, values).fetchall()
    return rows
