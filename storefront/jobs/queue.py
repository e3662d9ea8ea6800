"""Queueing, claiming and running jobs."""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import Error, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from storefront.config.logs import redacted
from storefront.jobs import dispatch
from storefront.jobs.models import Job, JobDeletedError
from storefront.jobs.priority import next_job
from storefront.jobs.registry import HANDLERS, QUEUES

MAX_ATTEMPTS = 10
MAX_RETRY_SECONDS = 300
HEARTBEAT_SECONDS = 5
HEARTBEAT_TIMEOUT = timedelta(seconds=45)  # longer than two waits for SQLite's write lock

log = logging.getLogger(__name__)
_running: ContextVar[Job | None] = ContextVar("running", default=None)


def enqueue(kind: str, store: str = "", *, due_at: datetime | None = None, **arguments: Any) -> Job:
    """Queues a job, unless the same one is already waiting. Never waits for the broker."""
    due_at = due_at or timezone.now()
    # Within a transaction the waiting job could start before the caller's changes are visible.
    with transaction.atomic():
        if (parent := _running.get()) and store and store == parent.store:
            store = _current_store(parent)
        waiting = Job.objects.filter(state=Job.State.WAITING, kind=kind, store=store)
        for job in waiting.select_for_update().order_by("pk"):
            if job.arguments == arguments and (job.due_at <= due_at or job.attempts):
                return job
        job = Job.objects.create(kind=kind, store=store, arguments=arguments, due_at=due_at)
    transaction.on_commit(dispatch.wanted.set)
    return job


def retry(failed: QuerySet[Job]) -> int:
    again = {"attempts": 0, "progress": 0, "message": "", "sent_at": None, "finished_at": None}
    now = timezone.now()
    count = failed.filter(state=Job.State.FAILED).update(
        state=Job.State.WAITING, created_at=now, due_at=now, **again
    )
    transaction.on_commit(dispatch.wanted.set)
    return count


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()[:80]}:{pid}"


def run(job_id: int) -> None:
    """Runs the job if this caller is the one that claims it."""
    now, started, me = timezone.now(), time.monotonic(), worker_name(os.getpid())
    due = Job.objects.due().filter(pk=job_id)
    if not due.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, alive_at=now, worker=me):
        return
    if not (job := Job.objects.filter(pk=job_id).first()):
        return  # deleted with its store
    mine = Job.objects.filter(pk=job_id, attempts=job.attempts, worker=me)
    with _heartbeat(mine):
        outcome = _attempt(job)
        _record(mine, outcome)
    seconds = round(time.monotonic() - started, 3)
    facts = {"job": job.pk, "kind": job.kind, "store": job.store, "seconds": seconds}
    log.info("Job %s (%s) is %s", job.pk, job, outcome["state"], extra=facts)


def run_next(queues: Sequence[str] = QUEUES) -> bool:
    """Runs the job whose turn it is, and says whether there was one."""
    if job_id := next_job(queues):
        run(job_id)
    return bool(job_id)


def run_due() -> None:
    """Runs every due job in this process, and those that they queue."""
    while run_next():
        pass


def release(orphans: QuerySet[Job], count_attempt: bool = True) -> None:
    """Puts back the jobs of a worker that is gone. One that keeps killing its worker fails."""
    for job in orphans.filter(state=Job.State.RUNNING):
        same = orphans.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)
        if not count_attempt:
            same.update(state=Job.State.WAITING, sent_at=None, attempts=job.attempts - 1, worker="")
        else:
            same.update(**_retry_or_fail(job, "Its worker died, perhaps for lack of memory."))


def release_timed_out() -> None:
    release(Job.objects.filter(alive_at__lt=timezone.now() - HEARTBEAT_TIMEOUT))


def _attempt(job: Job) -> dict[str, Any]:
    """Calls the job's handler, and returns the changes to its row."""
    token = _running.set(job)
    try:
        if job.kind not in HANDLERS:
            raise ValidationError(f"This version has no job of the kind {job.kind!r}.")
        HANDLERS[job.kind].work(job, **job.arguments)
    except JobDeletedError:
        return {"state": "deleted"}
    except ValidationError as error:
        if Job.objects.filter(pk=job.pk).exclude(store=job.store).exists():
            return _retry_or_fail(job, "Its store was renamed while it ran.")
        return _ended(Job.State.FAILED, message=" ".join(error.messages))
    except Exception as error:
        log.exception("Job %s (%s) failed", job.pk, job, extra={"job": job.pk})
        return _retry_or_fail(job, redacted(f"{type(error).__name__}: {error}"))
    finally:
        _running.reset(token)
    return _ended(Job.State.DONE, progress=1)


def _current_store(job: Job) -> str:
    """The slug that a running job's store has now. The lock keeps it so until the commit."""
    if row := Job.objects.select_for_update().filter(pk=job.pk).first():
        return row.store
    raise JobDeletedError


def _ended(state: Job.State, **others: Any) -> dict[str, Any]:
    return {"state": state, "finished_at": timezone.now(), **others}


def _retry_or_fail(job: Job, message: str) -> dict[str, Any]:
    if job.attempts >= MAX_ATTEMPTS:
        return _ended(Job.State.FAILED, message=message)
    due_at = timezone.now() + timedelta(seconds=min(2**job.attempts, MAX_RETRY_SECONDS))
    return {"state": Job.State.WAITING, "message": message, "due_at": due_at, "sent_at": None}


def _record(mine: QuerySet[Job], outcome: dict[str, Any]) -> None:
    """Outlasts a short outage of the database. After a long one, the job is run again."""
    for _ in range(HEARTBEAT_TIMEOUT.seconds):
        try:
            mine.update(**outcome)
            return
        except Error:
            if connection.in_atomic_block:
                raise
            connection.close()
            time.sleep(1)


@contextmanager
def _heartbeat(mine: QuerySet[Job]) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            try:
                mine.update(alive_at=timezone.now())
            except Error as error:
                log.warning("A heartbeat was missed: %s", error)
            connection.close()

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
