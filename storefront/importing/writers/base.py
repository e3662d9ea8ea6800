"""Creates, updates and deletes rows in bulk, and notes each change if it is to be undoable."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.customers.bulk import (
    Model,
    delete_rows,
    load_rows,
    reserve_keys,
    stamp,
    update_rows,
)
from storefront.customers.models import Customer
from storefront.importing.cells import attribute_columns, attribute_name, attribute_text
from storefront.importing.counts import Counts
from storefront.importing.models import Change, Import

RECORDS_AT_ONCE = 1_000
CREATED, UPDATED, DELETED = "created", "updated", "deleted"
Row = dict[str, Any]  # values by column
T = TypeVar("T")


@dataclass
class Writer:
    """Writes to one store for one source.

    With an import to note them under, `Change.rows` gets the created keys as [first, last] ranges,
    the updates as [key, old values, new values], and the deleted rows whole.
    """

    store: Store
    source: str = ""
    counts: Counts = field(default_factory=Counts)
    undoable: Import | None = None
    started_at: datetime = field(default_factory=timezone.now)

    def create(self, model: Model, rows: Sequence[Row]) -> Sequence[int]:
        """Each row has the same columns. Returns their keys."""
        values = [tuple(map(for_database, row.values())) for row in rows]
        return self.load(model, list(rows[0]), values, may_exist=True) if rows else []

    @transaction.atomic(savepoint=False)
    def load(
        self, model: Model, columns: Sequence[str], rows: Sequence[Sequence[Any]], may_exist: bool
    ) -> Sequence[int]:
        """Like `create`, for database-ready values."""
        pks = reserve_keys(model, len(rows))
        keyed = ((pk, *row) for pk, row in zip(pks, rows, strict=True))
        load_rows(model, ["id", *columns], keyed, may_exist)
        self._note(model, CREATED, _ranges(pks))
        return pks

    @transaction.atomic(savepoint=False)
    def update(self, model: Model, pairs: Iterable[tuple[Row, Row]]) -> dict[int, Row]:
        """Takes pairs of a stored row and new values. Returns those that differed, by key."""
        changes = []
        for old, values in pairs:
            if new := {name: value for name, value in values.items() if value != old[name]}:
                changes.append((old["id"], {name: old[name] for name in new}, new))
        set_values(model, {pk: new for pk, _, new in changes})
        self._note(model, UPDATED, changes)
        return {pk: new for pk, _, new in changes}

    def delete(self, model: Model, pks: Sequence[int]) -> None:
        for chunk in in_chunks(pks):
            with transaction.atomic(savepoint=False):
                if self.undoable:
                    self._note(model, DELETED, rows_of(model._base_manager.filter(pk__in=chunk)))
                delete_rows(model, chunk)

    def _note(self, model: Model, action: str, rows: Sequence[Any]) -> None:
        if not self.undoable or not rows:
            return
        personal = model is Customer and action == UPDATED
        parts = [(row[0], [row]) for row in rows] if personal else [(None, rows)]
        same = self.undoable.pk, model._meta.label, action
        notes = [(*same, customer, json.dumps(part, default=plain)) for customer, part in parts]
        load_rows(Change, ["made_by_id", "table", "action", "customer_id", "rows"], notes)


def rows_of(query: QuerySet[Any], *columns: str) -> list[Row]:
    """These columns or all, with money as floats, as records have it."""
    return [
        {name: float(value) if type(value) is Decimal else value for name, value in row.items()}
        for row in query.values(*columns)
    ]


def set_values(model: Model, changes: Mapping[int, Row]) -> None:
    by_columns = defaultdict[tuple[str, ...], list[Any]](list)
    for pk, values in changes.items():
        by_columns[tuple(values)].append((*map(for_database, values.values()), pk))
    for columns, rows in by_columns.items():
        update_rows(model, columns, rows)


def plain(value: Any) -> Any:
    """A value as JSON can hold it."""
    if isinstance(value, datetime):
        return stamp(value)
    return float(value) if isinstance(value, Decimal) else value


def for_database(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict | list) else plain(value)


def in_chunks(items: Sequence[T], size: int = RECORDS_AT_ONCE) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def is_outdated(version: datetime | None, stored: datetime | None) -> bool:
    return bool(version and stored and version < stored)


def merged_traits(old: Any, new: Mapping[str, Any], fields: Iterable[str]) -> Row:
    """Attributes or demographics: those not mentioned stay, and those left blank go."""
    merged = dict(old) if isinstance(old, dict) else {}
    spellings = attribute_columns(old, fields)
    for column, text in new.items():
        name = spellings.get(attribute_name(column), column)
        if text in ("", None):
            merged.pop(name, None)
        elif attribute_text(text) != attribute_text(merged.get(name)):
            merged[name] = text
    return merged


def _ranges(pks: Sequence[int]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for pk in pks:
        if ranges and ranges[-1][1] == pk - 1:
            ranges[-1][1] = pk
        else:
            ranges.append([pk, pk])
    return ranges
