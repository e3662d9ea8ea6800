"""A request's three statements: the store, the shopper, and a changed customer's history."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import connection, connections

from recommender.data.events import MAX_EVENTS, MAX_VIEWS, VIEW
from storefront.catalogue.ids import customer_key
from storefront.customers.models.activity import NOT_RETURNED_SQL

CUSTOMER, EVENT, IMPRESSIONS = range(3)
MAX_IN_VISIT = 200
MAX_IMPRESSIONS = 1_000  # of each placement
VISIT_SECONDS = 1_800  # stands for a visit where the caller names none
THE_CUSTOMER = """c.store_id = %(store)s AND c.external_id = COALESCE((SELECT external_id
    FROM customers_customer WHERE store_id = %(store)s AND external_id = %(customer)s), %(key)s)"""
JULIAN_1970_MS = 210_866_760_000_000
# A visit's id must not bring back the history of a customer who turned personalisation off.
ALLOWED = """(customer_id IS NULL
    OR (SELECT personalised FROM customers_customer c WHERE c.id = customer_id))"""


class Revisions(NamedTuple):
    store_pk: int
    settings: int
    catalogue: int
    products: int


class CustomerRow(NamedTuple):
    pk: int
    revision: int
    personalised: int
    demographics_json: str
    list_build: str | None  # the folder of the build that made their pre-stored list
    list_scores: bytes | None


class EventRow(NamedTuple):
    pk: int
    second: float | None
    product_pk: int
    kind: int
    value: float | None
    customer_pk: int | None


class ImpressionRow(NamedTuple):
    """What one placement showed in one earlier visit."""

    placement: str
    second: float  # of the last list
    product_pks: str  # joined by spaces


class ShopperRows(NamedTuple):
    customer: CustomerRow | None
    visit_events: list[EventRow]
    impressions: list[ImpressionRow]


# One statement returns all three kinds of row, each in columns of its own.
ROW_TYPES: dict[int, Any] = {CUSTOMER: CustomerRow, EVENT: EventRow, IMPRESSIONS: ImpressionRow}
COLUMN_TYPES = {
    CUSTOMER: ("bigint", "bigint", "integer", "text", "text", "bytea"),
    EVENT: ("bigint", "float", "bigint", "integer", "float", "bigint"),
    IMPRESSIONS: ("text", "float", "text"),
}
COLUMNS = {CUSTOMER: slice(1, 7), EVENT: slice(7, 13), IMPRESSIONS: slice(13, 16)}


def epoch_seconds(column: str) -> str:
    if connection.vendor == "sqlite":
        # Whole milliseconds. ROUND would take longer than reading the row.
        return f"(CAST(julianday({column}) * 86400000 + 0.5 AS integer) - {JULIAN_1970_MS}) / 1e3"
    return f"date_part('epoch', {column})"


def store_revisions(slug: str) -> Revisions | None:
    sql = """SELECT id, revision, catalogue_revision, product_revision
        FROM catalogue_store WHERE slug = %(slug)s"""
    rows = _fetch(sql, {"slug": slug})
    return Revisions._make(rows[0]) if rows else None


def shopper(
    store_pk: int, customer_id: str, visit: str, placements: Sequence[str], period: tuple[str, str]
) -> ShopperRows:
    """The customer, this visit's events, and what these placements showed in other visits."""
    values = {"store": store_pk, "customer": customer_id, "visit": visit, "own": visit or "|"}
    values["key"] = customer_key(customer_id)
    values["since"], values["until"] = period
    values |= {f"placement{at}": name for at, name in enumerate(placements)}
    sql = _shopper_sql(bool(customer_id), bool(visit), len(placements) if customer_id else 0)
    found: tuple[list[Any], ...] = [], [], []
    for row in _fetch(sql, values) if sql else ():
        kind = row[0]
        found[kind].append(ROW_TYPES[kind]._make(row[COLUMNS[kind]]))
    return ShopperRows(next(iter(found[CUSTOMER]), None), found[EVENT], found[IMPRESSIONS])


def history(customer_pk: int) -> list[EventRow]:
    """The customer's latest events. The rows are plain tuples, in the order of `EventRow`."""
    views = _events(_event_columns(), f"customer_id = %(pk)s AND kind = {VIEW}", MAX_VIEWS)
    others = _events(_event_columns(), f"customer_id = %(pk)s AND kind > {VIEW}", MAX_EVENTS)
    return _fetch(f"{views} UNION ALL {others}", {"pk": customer_pk})


def events_after(customer_pk: int, event_pk: int, limit: int) -> list[EventRow]:
    """The customer's events that were stored after this one, as plain tuples too."""
    sql = _events(_event_columns(), "customer_id = %(pk)s AND id > %(after)s", limit)
    return _fetch(sql, {"pk": customer_pk, "after": event_pk})


@lru_cache
def _shopper_sql(with_customer: bool, with_visit: bool, placements: int) -> str:
    customer = """c.id, c.revision, CAST(c.personalised AS integer), CAST(c.demographics AS text),
        l.build_folder, l.scores"""
    customers = f"""SELECT {_padded(CUSTOMER, customer)}
        FROM customers_customer c LEFT JOIN serving_prestoredlist l
            ON l.customer_id = c.id AND l.customer_revision = c.revision
        WHERE {THE_CUSTOMER}"""
    in_visit = f"visit_id = %(visit)s AND visit_id > '' AND store_id = %(store)s AND {ALLOWED}"
    events = _events(_padded(EVENT, _event_columns()), in_visit, MAX_IN_VISIT)
    impressions = map(_impressions, range(placements))
    return " UNION ALL ".join([*[customers] * with_customer, *[events] * with_visit, *impressions])


def _impressions(placement: int) -> str:
    joined = "group_concat" if connection.vendor == "sqlite" else "string_agg"
    columns = f"%(placement{placement})s, MAX(seconds), {joined}(products, ' ')"
    return f"""SELECT {_padded(IMPRESSIONS, columns)} FROM (
        SELECT visit_id, {epoch_seconds("shown_at")} AS seconds, products FROM serving_impression
        WHERE customer_id = (SELECT c.id FROM customers_customer c WHERE {THE_CUSTOMER})
            AND placement = %(placement{placement})s
            AND shown_at > %(since)s AND shown_at < %(until)s AND visit_id <> %(own)s
        ORDER BY shown_at DESC LIMIT {MAX_IMPRESSIONS}) AS latest
    GROUP BY visit_id, CASE visit_id WHEN '' THEN CAST(seconds AS bigint) / {VISIT_SECONDS} END"""


def _padded(kind: int, columns: str) -> str:
    """The kind and its columns, with typed nulls for the columns of the other kinds."""
    blocks = (
        columns if each == kind else ", ".join(f"CAST(NULL AS {type_})" for type_ in types)
        for each, types in COLUMN_TYPES.items()
    )
    return ", ".join([str(kind), *blocks])


def _event_columns() -> str:
    return f"id, {epoch_seconds('timestamp')}, product_id, kind, value, customer_id"


def _events(columns: str, where: str, limit: int) -> str:
    return f"""SELECT * FROM (
        SELECT {columns} FROM customers_event WHERE {where} AND {NOT_RETURNED_SQL}
        ORDER BY timestamp DESC NULLS LAST, id DESC LIMIT {limit}) AS part"""


def _fetch(sql: str, values: dict[str, Any]) -> list[Any]:
    """Both drivers' `execute` gives their own cursor, which is quicker to read than Django's."""
    rows: list[Any] = connections["default"].cursor().execute(sql, values).fetchall()
    return rows
