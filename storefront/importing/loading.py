"""An import: every file is read and checked, and only then is anything stored."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import transaction

from storefront.catalogue.models import Product, Store
from storefront.customers.locks import loading_alone
from storefront.customers.models import Event
from storefront.importing import undo
from storefront.importing.batch import Batch
from storefront.importing.dry_run import on_a_copy
from storefront.importing.mappings import remember_mapping
from storefront.importing.models import Import, Refund
from storefront.importing.options import Options, Source
from storefront.importing.reading import read_batches
from storefront.importing.report import ANOTHER_SHOP, Report, named_rows
from storefront.importing.scale import settle_scale
from storefront.importing.stores import store_to_fill
from storefront.importing.writers.activity import write_events
from storefront.importing.writers.base import Row, Writer, rows_of
from storefront.importing.writers.catalogues import write_catalogues
from storefront.importing.writers.erasures import drop_erased
from storefront.importing.writers.overlaps import drop_refunded
from storefront.importing.writers.people import write_customers

Progress = Callable[[float, str], object]
Claim = Callable[[Store, Import], object]
READING_SHARE = 0.3
SETTINGS = "name", "currency", "time_zone", "rating_min", "rating_max"


def load_files(slug: str, paths: Iterable[Path], options: Options | None = None) -> list[Report]:
    """Loads files that are a part of setting a store up, and so cannot be undone."""
    reports = load(slug, [source for path in paths for source in Source.at(path)], options)
    Import.objects.filter(store__slug=slug).delete()
    return reports


def load(
    slug: str,
    sources: Sequence[Source],
    options: Options | None = None,
    progress: Progress = lambda share, message: None,
    claim: Claim = lambda store, record: None,
) -> list[Report]:
    """Creates the store if need be. If it is interrupted, running it again completes it.

    `claim` is called in the transaction that saves the store, and may refuse it.
    """
    options = options or Options()

    def reading(done: int) -> None:
        progress(READING_SHARE * done / len(sources), f"Reading {sources[done].name}")

    with loading_alone(slug), _without_collection():
        store = store_to_fill(slug, options)
        batches = read_batches(store, sources, options, reading)
        refunds = drop_refunded(store, batches)
        settle_scale(store, batches, options.scale)
        for batch in batches:
            _refuse_if_useless(batch.report)
        if options.dry_run:
            with on_a_copy(store):
                _store(store, batches, refunds, options, lambda share, message: None, claim)
        else:
            _store(store, batches, refunds, options, progress, claim)
    others = " The other files were stored." * (len(batches) > 1 and not options.dry_run)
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


def _refuse_if_useless(report: Report, remark: str = "") -> None:
    skipped = sum(map(len, report.skipped.values()))
    if report.faults and skipped >= len(report.cells) and not report.changed:
        reasons = "; ".join(
            f"{reason} ({named_rows(rows)}{f', such as {example!r}' * bool(example)})"
            for reason, rows in report.skipped.items()
            for example in [report.examples[reason]]
        )
        raise ValidationError(f"{report.file}: No row could be stored: {reasons}.{remark}")


def _store(
    store: Store,
    batches: list[Batch],
    refunds: list[Row],
    options: Options,
    progress: Progress,
    claim: Claim,
) -> None:
    _settle_currency(store, batches, options)
    with transaction.atomic():
        before = rows_of(Store.objects.filter(pk=store.pk or 0), "id", *SETTINGS)
        store.save(update_fields=SETTINGS if store.pk else None)
        record = undo.begin(store, ", ".join(batch.report.file for batch in batches))
        claim(store, record)
        writer = Writer(store, undoable=record)
        writer.update(Store, [(row, {n: getattr(store, n) for n in SETTINGS}) for row in before])
        writer.create(Refund, [row | {"store_id": store.pk} for row in refunds])
    writers = [Writer(store, batch.platform, batch.report, record) for batch in batches]
    _write(list(zip(writers, batches, strict=True)), options, progress)
    undo.finish(record)


def _settle_currency(store: Store, batches: list[Batch], options: Options) -> None:
    """A store without sales takes the files' currency."""
    stated = next((batch.currency for batch in batches if batch.currency), store.currency)
    sales = Event.objects.filter(store=store.pk, kind=Event.Kind.PURCHASE)
    if stated != store.currency and not options.currency and not sales.exists():
        if Product.objects.filter(store=store.pk).exists():
            note = (
                f"The store's currency becomes {stated}, as in the files. It was {store.currency}."
            )
            batches[0].report.notes.append(note)
        store.currency = stated
    for batch in batches:
        if batch.currency not in ("", store.currency):
            batch.report.warnings.append(
                f"The file is in {batch.currency} and the store in {store.currency}. "
                f"Prices are not converted. {ANOTHER_SHOP}"
            )


def _write(files: list[tuple[Writer, Batch]], options: Options, progress: Progress) -> None:
    rows, done = max(1, sum(len(batch.report.cells) for _, batch in files)), 0
    erased = set[str]()

    def advance(report: Report, before: int, share: float) -> None:
        stored = (before + share * len(report.cells)) / rows
        progress(READING_SHARE + (1 - READING_SHARE) * stored, f"Storing {report.file}")

    advance(files[0][1].report, 0, 0)
    write_catalogues(files, options.complete)
    for writer, batch in files:
        advance(batch.report, done, 0)
        drop_erased(writer.store, batch, erased)
        write_customers(writer, list(batch.customers.values()))
        if len(batch.events) or len(batch.void_lines):
            write_events(writer, batch, partial(advance, batch.report, done))
        if batch.source:
            remember_mapping(writer, batch.report.header, batch.source)
        done += len(batch.report.cells)
