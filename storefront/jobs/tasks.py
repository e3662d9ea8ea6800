"""Deletes old jobs, sessions, failed sign-ins, broker messages and scratch files."""

import shutil
import time
from contextlib import suppress
from datetime import timedelta

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.sessions.models import Session
from django.utils import timezone

from storefront.jobs import clock  # noqa: F401 (it registers its task)
from storefront.jobs.dispatch import prune_embedded_broker
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.jobs.registry import every, handler
from storefront.jobs.retention import delete_in_batches

KEEP_DONE = timedelta(days=3)
KEEP_FAILED = timedelta(days=30)
KEEP_SCRATCH = timedelta(days=1)


@every(timedelta(hours=6))
def queue_tidying() -> None:
    enqueue("tidy")


@handler("tidy")
def tidy(job: Job) -> None:
    now = timezone.now()
    old = [
        Job.objects.filter(state=Job.State.DONE, finished_at__lt=now - KEEP_DONE),
        Job.objects.filter(state=Job.State.FAILED, finished_at__lt=now - KEEP_FAILED),
        Session.objects.filter(expire_date__lt=now),
        AccessAttempt.objects.filter(attempt_time__lt=now - settings.AXES_COOLOFF_TIME),
    ]
    job.report(1, f"Deleted {sum(map(delete_in_batches, old)):,} old rows")


@every(timedelta(minutes=10))
def tidy_this_machine() -> None:
    if not settings.REDIS_URL and settings.BROKER_FILE.exists():
        prune_embedded_broker()
    for path in (settings.IRA_HOME / "scratch").glob("tmp*"):  # left by a killed process
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEEP_SCRATCH.total_seconds():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
