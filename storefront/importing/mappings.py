"""A store remembers how files with a header were mapped."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from storefront.importing.cells import column_key
from storefront.importing.models import SavedMapping
from storefront.importing.options import Source
from storefront.importing.writers.base import Writer, rows_of


def saved_mapping(store_pk: int | None, header: Sequence[str], source: Source) -> Source:
    """The source with the store's mapping for this header, if it has one."""
    saved = SavedMapping.objects.filter(store=store_pk or 0, header=_digest(header)).first()
    if saved is None:
        return source
    as_mapped = saved.as_mapped or source.as_mapped
    return replace(source, format=saved.format, columns=saved.columns, as_mapped=as_mapped)


def remember_mapping(writer: Writer, header: Sequence[str], source: Source) -> None:
    key = {"store_id": writer.store.pk, "header": _digest(header)}
    row = {"format": source.format, "columns": dict(source.columns), "as_mapped": source.as_mapped}
    if stored := rows_of(SavedMapping.objects.filter(**key)):
        writer.update(SavedMapping, [(stored[0], row)])
    elif any(row.values()):
        writer.create(SavedMapping, [key | row])


def _digest(header: Sequence[str]) -> str:
    return hashlib.sha256(" ".join(sorted(map(column_key, header))).encode()).hexdigest()
