"""From files to batches, in the order in which they are to be stored."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cmp_to_key
from pathlib import Path
from typing import Any

import polars as pl
from django.utils import timezone

from storefront.catalogue.models import Product, Store
from storefront.customers.recording import CLOCK_SLACK
from storefront.importing import formats
from storefront.importing.batch import Batch
from storefront.importing.checks import check_columns
from storefront.importing.dates import microseconds
from storefront.importing.mappings import saved_mapping
from storefront.importing.options import Options, Source
from storefront.importing.readers import READERS
from storefront.importing.sheet import Sheet
from storefront.importing.tables import about, find_table

TITLES = [each.title for each in formats.FORMATS.values()]
DATED_NAME = re.compile(r"(?<![0-9])(20[0-9]{2})[-_.]?([01][0-9])[-_.]?([0-3][0-9])|(1[0-9]{9})")
COPYING_SECONDS = 2  # files that were saved closer together than this were copied together


def read_batches(
    store: Store, sources: Sequence[Source], options: Options, started: Callable[[int], object]
) -> list[Batch]:
    """Catalogues come before what refers to them, and of one format the older files first."""
    options = replace(options, time_zone=store.time_zone)
    stored = Product.objects.filter(store=store.pk, external_id__endswith=".0")
    literal_ids = set(stored.values_list("external_id", flat=True))
    batches = list[Batch]()
    while len(batches) < len(sources):
        started(len(batches))
        batch = read_batch(store, sources[len(batches)], options, literal_ids)
        ids = {record.get("product_id", "") for record in batch.products}
        if more := {id_ for id_ in ids if id_.endswith(".0")} - literal_ids:
            literal_ids |= more
            batches.clear()  # the files so far may name these products
        else:
            batches.append(batch)
    batches.sort(key=cmp_to_key(_compare_ages))
    return sorted(batches, key=lambda batch: TITLES.index(batch.report.format))


def read_batch(
    store: Store, source: Source, options: Options, literal_ids: Collection[str] = ()
) -> Batch:
    with about(source.name):
        with source.open() as file:
            table = find_table(file, formats.fit, source.placing)
        mapped = source if source.format or source.columns else None
        mapped = mapped or saved_mapping(store.pk, table.header, source)
        format, columns = formats.layout(table, mapped.format, mapped.columns)
        sheet = Sheet(source.name, table, format, columns, options, literal_ids, mapped.as_mapped)
        del table  # and with it the file's bytes
        if not mapped.as_mapped:
            check_columns(sheet, [field for field, name in mapped.columns.items() if not name])
        batch = READERS[format.name](sheet)
    if (mapped.format, mapped.columns) != (source.format, source.columns):
        batch.report.notes.append(
            "The columns were mapped as for an earlier file with this header."
        )
    latest = microseconds(timezone.now() + CLOCK_SLACK)
    events = batch.report.without(batch.events, pl.col("timestamp") > latest, "dated in the future")
    if events["event_id"].count():
        again = pl.col("event_id").is_not_null() & ~pl.col("event_id").is_first_distinct()
        events = batch.report.without(events, again, "an earlier row has its event_id", fault=False)
    batch.events, batch.incomplete_orders = events, sheet.in_faulty_rows("order_id")
    batch.unread_products = sheet.in_faulty_rows("product_id") | sheet.in_faulty_rows("group")
    times = pl.concat([events["timestamp"], batch.void_lines["timestamp"]])
    batch.last_time, batch.source = times.filter(times <= latest).max() or 0, mapped  # type: ignore[assignment]
    return batch


def _compare_ages(first: Batch, second: Batch) -> int:
    """By their latest rows, the dates in their names, when they were saved, or their numbering."""
    assert first.source and second.source
    if first.report.format != second.report.format:
        return TITLES.index(first.report.format) - TITLES.index(second.report.format)
    names = [Path(batch.report.file).stem.split(".")[0] for batch in (first, second)]
    dates = [(found := DATED_NAME.search(name)) and "".join(found.groups("")) for name in names]
    saved = first.source.saved_at, second.source.saved_at
    apart = saved[0] and saved[1] and abs(saved[0] - saved[1]) > COPYING_SECONDS
    words = [re.sub("[0-9]+", "", name) for name in names]
    numbered = [(list(map(int, re.findall("[0-9]{1,18}", name))), name) for name in names]
    related = words[0].startswith(words[1]) or words[1].startswith(words[0])
    clues: list[Any] = [(first.last_time, second.last_time), dates, saved if apart else ()]
    clues += [numbered if related else (), saved]
    a, b = next((pair for pair in clues if pair and all(pair) and pair[0] != pair[1]), (0, 0))
    return int(a > b) - int(a < b)
