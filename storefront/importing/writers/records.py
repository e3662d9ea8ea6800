"""Creates and updates products or customers, a short transaction at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeVar

from storefront.catalogue.models import Product, Store
from storefront.catalogue.models.products import reserve_products
from storefront.customers.bulk import load_rows, update_rows
from storefront.customers.models import Customer
from storefront.importing import formats
from storefront.importing.cells import attribute_columns, attribute_name, attribute_text

RECORDS_AT_ONCE = 1_000
Record = dict[str, Any]  # model fields by name. One that is absent keeps its stored value.
Model = type[Product] | type[Customer]
T = TypeVar("T")


def in_chunks(items: Sequence[T], size: int = RECORDS_AT_ONCE) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def keys_by_id(model: Model, store: Store, **conditions: Any) -> dict[str, int]:
    return dict(model.objects.filter(store=store, **conditions).values_list("external_id", "pk"))


def upsert(
    model: Model, store: Store, records: Mapping[str, Record], blank: Record
) -> tuple[set[str], set[str]]:
    """Writes the fields of `blank`, and returns the ids that it created and that it changed."""
    found = model.objects.filter(store=store, external_id__in=list(records))
    stored = {
        id_: (pk, [float(value) if isinstance(value, Decimal) else value for value in values])
        for id_, pk, *values in found.values_list("external_id", "pk", *blank)
    }
    fields = (formats.PRODUCTS if model is Product else formats.CUSTOMERS).fields
    new, changed = {}, {}
    for id_, record in records.items():
        pk, before = stored.get(id_, (None, list(blank.values())))
        after = [
            _merged(old, record.get(f, old), fields) for f, old in zip(blank, before, strict=True)
        ]
        if pk is None:
            new[id_] = (store.pk, id_, *map(_for_database, after))
        elif after != before:
            changed[id_] = (*map(_for_database, after), pk)
    columns, rows = ["store_id", "external_id", *blank], list(new.values())
    if model is Product and new:
        revision, indices = reserve_products(store.pk, len(new))
        columns += ["revision", "index"]
        rows = [(*row, revision, index) for row, index in zip(rows, indices, strict=True)]
    load_rows(model, columns, rows)
    update_rows(model, list(blank), changed.values())
    return set(new), set(changed)


def _merged(old: Any, new: Any, fields: Iterable[str]) -> Any:
    """Attributes that the file does not mention stay, and those it leaves blank go."""
    if not isinstance(new, dict) or new is old:
        return new
    merged = dict(old) if isinstance(old, dict) else {}
    spellings = attribute_columns(old, fields)
    for column, text in new.items():
        name = spellings.get(attribute_name(column), column)
        if text in ("", None):
            merged.pop(name, None)
        elif attribute_text(text) != attribute_text(merged.get(name)):
            merged[name] = text
    return merged


def _for_database(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict | list) else value
