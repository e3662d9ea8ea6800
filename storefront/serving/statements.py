"""The asking path's three statements: the store, the customer, and what they did."""

from datetime import datetime
from functools import cache
from typing import Any

from django.db import connection

from recommender.data.events import MOST_EVENTS, MOST_VIEWS, VIEW

HISTORY, VISIT, SHOWN = range(3)
MOST_IN_VISIT = 200
MOST_SHOWN = 200
# A visit's id must not bring back the history of a customer who turned personalisation off.
ALLOWED = """(customer_id IS NULL
    OR (SELECT personalised FROM customers_customer c WHERE c.id = customer_id))"""

Row = tuple[Any, ...]


def epoch_seconds(column: str) -> str:
    if connection.vendor == "sqlite":
        return f"ROUND((julianday({column}) - 2440587.5) * 86400, 3)"
    return f"date_part('epoch', {column})"


def store_revisions(slug: str) -> Row | None:
    """(primary key, revision, catalogue revision)"""
    sql = "SELECT id, revision, catalogue_revision FROM catalogue_store WHERE slug = %s"
    return next(iter(_fetch(sql, [slug])), None)


def customer(store_pk: int, external_id: str) -> Row | None:
    """(primary key, revision, personalised, demographics as JSON, list's build, list's scores)"""
    sql = """
        SELECT c.id, c.revision, c.personalised, CAST(c.demographics AS text),
            l.build_folder, l.scores
        FROM customers_customer c LEFT JOIN serving_prestoredlist l
            ON l.customer_id = c.id AND l.customer_revision = c.revision
        WHERE c.store_id = %s AND c.external_id = %s"""
    return next(iter(_fetch(sql, [store_pk, external_id])), None)


def activity(
    store_pk: int,
    history_of: int | None,
    visit: str,
    shown_to: int | None,
    shown_between: tuple[datetime, datetime],
) -> list[Row]:
    """Rows of (part, id, seconds, product, kind, value, customer, placement, visit, products)."""
    parts, values = list[str](), list[Any]()
    own, in_visit, shown = _activity_parts()
    if history_of:
        parts, values = [*own], [history_of, history_of]
    if visit:
        parts.append(in_visit)
        values += [visit, store_pk]
    if shown_to:
        parts.append(shown)
        values += [
            shown_to,
            *map(connection.ops.adapt_datetimefield_value, shown_between),
            visit or "|",
        ]
    return _fetch(" UNION ALL ".join(parts), values) if parts else []


@cache
def _activity_parts() -> tuple[list[str], str, str]:
    def events(part: int, where: str, limit: int) -> str:
        return f"""SELECT * FROM (
            SELECT {part}, id, {epoch_seconds("timestamp")}, product_id, kind, value, customer_id,
                '' AS placement, '' AS visit, '' AS products
            FROM customers_event WHERE {where} AND (quantity IS NULL OR quantity > 0)
            ORDER BY timestamp DESC NULLS LAST, id DESC LIMIT {limit}) AS part"""

    own = [
        events(HISTORY, f"customer_id = %s AND kind = {VIEW}", MOST_VIEWS),
        events(HISTORY, f"customer_id = %s AND kind > {VIEW}", MOST_EVENTS),
    ]
    visit = events(
        VISIT, f"visit_id = %s AND visit_id > '' AND store_id = %s AND {ALLOWED}", MOST_IN_VISIT
    )
    shown = f"""SELECT * FROM (
        SELECT {SHOWN}, 0 AS id, {epoch_seconds("shown_at")}, 0 AS product, 0 AS kind, 0.0 AS value,
            customer_id, placement, visit_id, products
        FROM serving_shown
        WHERE customer_id = %s AND shown_at > %s AND shown_at < %s AND visit_id <> %s
        ORDER BY shown_at DESC LIMIT {MOST_SHOWN}) AS part"""
    return own, visit, shown


def _fetch(sql: str, values: list[Any]) -> list[Row]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())
