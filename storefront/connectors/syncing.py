"""Reading a source: what changed every few minutes, and everything once a day.

A pass saves its place after each page. Writing a page twice changes nothing, so a killed pass
resumes, and two that overlap need no lock.
"""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from django.utils import timezone

from storefront.connectors.base import Connector
from storefront.connectors.changes import ORDERS, PRODUCTS
from storefront.connectors.comparing import RECENT_ORDERS, remove_missing
from storefront.connectors.errors import (
    UNREADABLE,
    ExportLostError,
    NotGrantedError,
    NotReadyError,
    SourceError,
)
from storefront.connectors.models import Reading, Source
from storefront.connectors.platforms import connector_for
from storefront.connectors.storing import store_changes
from storefront.jobs.queue import enqueue

FULL_PERIOD = timedelta(days=1)
OVERLAP = timedelta(minutes=10)  # for the shop's clock, and its transactions under way
NOT_READY_WAIT = timedelta(seconds=15)
MAX_FAILURE_WAIT = timedelta(minutes=15)
MAX_PROBLEMS = 3

Report = Callable[[str], object]
log = logging.getLogger(__name__)


def ask_for_full_sync(source: Source) -> None:
    source.readings.update(compared_at=None)
    source.change(sync_at=timezone.now(), sync_started_at=None)


def sync(source: Source, report: Report = lambda line: None) -> bool:
    """Reads what is due, and notes the outcome on the source. False: call again shortly."""
    connector, started = connector_for(source), source.sync_started_at or timezone.now()
    source.change(sync_started_at=started)
    try:
        connector.prepare()
        keep_webhooks(source)
        for kind in connector.kinds:
            reading, _ = Reading.objects.get_or_create(source=source, kind=kind)
            _bring_up_to_date(connector, reading, started, report)
    except NotReadyError:
        source.change(sync_at=timezone.now() + NOT_READY_WAIT)
        return False
    except SourceError as error:
        _note_failure(source, str(error))
    except UNREADABLE:
        log.exception("The answer of %s was not understood", source)
        _note_failure(source, "Its answer was not understood.")
    else:
        now = timezone.now()
        source.change(synced_at=now, sync_at=now + connector.period, failures=0, error="")
    source.change(sync_started_at=None)
    return True


def keep_webhooks(source: Source) -> None:
    """Without webhooks a store is only some minutes behind, so a failure stops nothing."""
    try:
        connector_for(source).subscribe()
    except SourceError as error:
        source.change(webhook_note=source.redacted(str(error)))
    else:
        source.change(webhook_note="")


def _note_failure(source: Source, message: str) -> None:
    wait = min(timedelta(minutes=source.failures + 1), MAX_FAILURE_WAIT)
    source.change(
        error=source.redacted(message), failures=source.failures + 1, sync_at=timezone.now() + wait
    )


def _bring_up_to_date(
    connector: Connector, reading: Reading, until: datetime, report: Report
) -> None:
    try:
        if reading.started_at and connector.lists_changes:
            _finish_pass(connector, reading, report)
        now = timezone.now()
        full = not reading.compared_at or not now - FULL_PERIOD < reading.compared_at <= now
        if full or not reading.read_until or reading.read_until < until:
            _save(reading, started_at=now, seen=[], full=full or not connector.lists_changes)
            _finish_pass(connector, reading, report)
    except ExportLostError:
        _end_pass(reading)
        raise
    except NotGrantedError as error:
        if reading.kind == PRODUCTS:
            _end_pass(reading)
            raise
        _end_pass(reading, note=connector.source.redacted(f"No {reading.kind} are read. {error}"))


def _finish_pass(connector: Connector, reading: Reading, report: Report) -> None:
    source, started, problems = connector.source, reading.started_at, []
    assert started
    for changes, cursor in connector.read(reading.kind, _since(reading), reading.cursor):
        problems += changes.problems
        _save(reading, cursor=cursor, seen=reading.seen + store_changes(source, changes))
    report(f"{reading.kind}: {len(set(reading.seen)):,} read")
    if not reading.read_until and reading.seen:  # as after an import
        enqueue("rebuild", source.store.slug)
    if reading.full:
        problems = remove_missing(connector, reading, started) + problems
        _save(reading, compared_at=started, note="")
    _end_pass(reading, read_until=started, note=" ".join(problems[:MAX_PROBLEMS]) or reading.note)


def _since(reading: Reading) -> datetime | None:
    """After the first, a full pass leaves out the old orders that have not changed."""
    if not reading.read_until or not reading.started_at:
        return None
    since = reading.read_until - OVERLAP
    if not reading.full:
        return since
    recent = reading.started_at - RECENT_ORDERS - OVERLAP
    return min(since, recent) if reading.kind == ORDERS else None


def _end_pass(reading: Reading, **values: object) -> None:
    _save(reading, started_at=None, cursor={}, seen=[], **values)


def _save(reading: Reading, **values: object) -> None:
    """Writes the whole row, so that it is always the state of one pass."""
    for name, value in values.items():
        setattr(reading, name, value)
    row = {field.attname: getattr(reading, field.attname) for field in Reading._meta.fields}
    if not Reading.objects.filter(pk=row.pop("id")).update(**row):
        raise SourceError("It was disconnected, or given another address, while it was read.")
