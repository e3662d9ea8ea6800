"""Queueing, claiming and running jobs."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from storefront.jobs.models import Job
from storefront.jobs.registry import HANDLERS

MOST_ATTEMPTS = 5
log = logging.getLogger(__name__)
_sender = ThreadPoolExecutor(1, "job-sender")


def enqueue(kind: str, store: str = "", *, due_at: datetime | None = None, **arguments: Any) -> Job:
    """Queues a job, unless the same one is already waiting. Never waits for the broker."""
    due_at = due_at or timezone.now()
    waiting = Job.objects.filter(
        state=Job.State.WAITING, kind=kind, store=store, due_at__lte=due_at
    )
    if same := next((job for job in waiting if job.arguments == arguments), None):
        return same
    job = Job.objects.create(kind=kind, store=store, arguments=arguments, due_at=due_at)
    transaction.on_commit(lambda: _sender.submit(send, job))
    return job


def send(job: Job) -> None:
    from storefront.config.celery import app

    app.send_task("ira.run", [job.pk], queue=HANDLERS[job.kind].queue)


def run(job_id: int) -> None:
    """Runs the job if this caller is the one that claims it."""
    now = timezone.now()
    due = Job.objects.filter(pk=job_id, state=Job.State.WAITING, due_at__lte=now)
    if not due.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, alive_at=now):
        return
    job = Job.objects.get(pk=job_id)
    mine = Job.objects.filter(pk=job_id, attempts=job.attempts)
    try:
        HANDLERS[job.kind].work(job, **job.arguments)
    except ValidationError as error:
        mine.update(state=Job.State.FAILED, message=" ".join(error.messages), finished_at=now)
    except Exception as error:
        log.exception("Job %s (%s) failed", job.pk, job)
        state = Job.State.FAILED if job.attempts >= MOST_ATTEMPTS else Job.State.WAITING
        retry_at = timezone.now() + timedelta(seconds=3**job.attempts)
        mine.update(state=state, message=repr(error), due_at=retry_at, sent_at=None)
    else:
        mine.update(state=Job.State.DONE, progress=1, finished_at=timezone.now())


def run_due() -> None:
    """Runs every due job in this process, and those that they queue."""
    due = Job.objects.filter(state=Job.State.WAITING).order_by("pk")
    while job := due.filter(due_at__lte=timezone.now()).first():
        run(job.pk)
