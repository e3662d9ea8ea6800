"""An import: every file is read and checked, and only then is anything stored."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
from django.core.exceptions import ValidationError
from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.customers.locks import loading_alone
from storefront.customers.models import Event
from storefront.customers.recording import CLOCK_SLACK
from storefront.importing import formats
from storefront.importing.batch import Batch
from storefront.importing.options import Options, Source
from storefront.importing.readers import READERS
from storefront.importing.report import Report, named_rows
from storefront.importing.scale import settle_scale
from storefront.importing.sheet import Sheet
from storefront.importing.stores import store_to_fill
from storefront.importing.tables import about, find_table
from storefront.importing.writers.activity import write_events
from storefront.importing.writers.catalogue import (
    write_categories,
    write_further_parents,
    write_products,
)
from storefront.importing.writers.erasures import drop_erased
from storefront.importing.writers.people import write_customers
from storefront.importing.writers.refunds import drop_refunded, remember_refunds

Progress = Callable[[float, str], object]
READING_SHARE = 0.3
SETTINGS = "name", "currency", "time_zone", "rating_min", "rating_max"
TITLES = [each.title for each in formats.FORMATS.values()]


def load_files(slug: str, paths: Iterable[Path], options: Options | None = None) -> list[Report]:
    return load(slug, [source for path in paths for source in Source.at(path)], options)


def load(
    slug: str,
    sources: Sequence[Source],
    options: Options | None = None,
    progress: Progress = lambda share, message: None,
) -> list[Report]:
    """Creates the store if need be. If it is interrupted, running it again completes it."""
    options = options or Options()
    with loading_alone(slug), _without_collection():
        store = store_to_fill(slug, options)
        batches = []
        for done, source in enumerate(sources):
            progress(READING_SHARE * done / len(sources), f"Reading {source.name}")
            with about(source.name):
                batches.append(_read(source, replace(options, time_zone=store.time_zone)))
        batches.sort(key=lambda batch: TITLES.index(batch.report.format))
        refunds = drop_refunded(store, batches)
        settle_scale(store, batches, options.scale)
        for batch in batches:
            _refuse_if_useless(batch.report)
        _save_store(store, batches, options)
        remember_refunds(store, refunds)
        _write(store, batches, progress)
    others = " The other files were stored." * (len(batches) > 1)
    for batch in batches:  # some rows only fail against the stored catalogue
        _refuse_if_useless(batch.report, others)
    return [batch.report for batch in batches]


@contextmanager
def _without_collection() -> Iterator[None]:
    """Rows hold no cycles, and millions of them would set the collector off again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _read(source: Source, options: Options) -> Batch:
    with source.open() as file:
        table = find_table(file, formats.fit)
    format, columns = formats.layout(table.header, source.format, source.columns)
    sheet = Sheet(source.name, table, format, columns, options)
    del table  # and with it the file's bytes
    batch = READERS[format.name](sheet)
    latest = (timezone.now() + CLOCK_SLACK).timestamp() * 10**6
    events = batch.report.without(batch.events, pl.col("timestamp") > latest, "dated in the future")
    if events["event_id"].count():
        again = pl.col("event_id").is_not_null() & ~pl.col("event_id").is_first_distinct()
        events = batch.report.without(events, again, "an earlier row has its event_id", fault=False)
    batch.events, batch.incomplete_orders = events, sheet.in_faulty_rows("order_id")
    return batch


def _refuse_if_useless(report: Report, remark: str = "") -> None:
    skipped = sum(map(len, report.skipped.values()))
    if report.faults and skipped >= len(report.cells) and not report.changed:
        reasons = "; ".join(
            f"{reason} ({named_rows(rows)}{f', such as {example!r}' * bool(example)})"
            for reason, rows in report.skipped.items()
            for example in [report.examples[reason]]
        )
        raise ValidationError(f"{report.file}: No row could be stored: {reasons}.{remark}")


def _save_store(store: Store, batches: list[Batch], options: Options) -> None:
    stated = next((batch.currency for batch in batches if batch.currency), store.currency)
    sales = Event.objects.filter(store=store.pk, kind=Event.Kind.PURCHASE)
    if stated != store.currency and not options.currency and not sales.exists():
        store.currency = stated
    store.save(update_fields=SETTINGS if store.pk else None)
    for batch in batches:
        if batch.currency not in ("", store.currency):
            batch.report.notes.append(
                f"The file is in {batch.currency} and the store in {store.currency}. "
                "Prices were not converted."
            )


def _write(store: Store, batches: list[Batch], progress: Progress) -> None:
    rows, done = max(1, sum(len(batch.report.cells) for batch in batches)), 0
    erased = set[str]()

    def advance(report: Report, before: int, share: float) -> None:
        stored = (before + share * len(report.cells)) / rows
        progress(READING_SHARE + (1 - READING_SHARE) * stored, f"Storing {report.file}")

    for batch in batches:
        advance(batch.report, done, 0)
        drop_erased(store, batch, erased)
        write_products(store, batch.products, batch.report)
        write_categories(store, batch.empty_categories, batch.report)
        if batch.further_parents:
            write_further_parents(store, batch.further_parents, batch.report)
        write_customers(store, batch.customers, batch.report)
        if len(batch.events) or len(batch.void_lines):
            write_events(store, batch, partial(advance, batch.report, done))
        done += len(batch.report.cells)
