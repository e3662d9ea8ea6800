"""Wakes workers through the broker. A lost message loses nothing: the scheduler sends another."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Q
from django.utils import timezone

from storefront.config.home import locked
from storefront.jobs.models import Job
from storefront.jobs.registry import QUEUES, queue_of

TASK = "ira.run"
LOST_AFTER = timedelta(seconds=10)
MAX_AT_ONCE = 200

log = logging.getLogger(__name__)
wanted = threading.Event()  # set when a transaction that queued a job commits


def keep_sending() -> None:
    """Starts a thread that sends new jobs at once. A command leaves that to the scheduler."""

    def loop() -> None:
        while wanted.wait():
            wanted.clear()
            try:
                send_due()
            except Exception as error:
                log.warning("Sending is left to the scheduler: %s", error)
            connection.close()

    threading.Thread(target=loop, name="job-sender", daemon=True).start()


def send_due() -> None:
    """Sends a message for each new job, and again if it still waits while its queue is empty."""
    from storefront.config.celery import app

    now = timezone.now()
    due = Job.objects.due()
    unsent = due.filter(Q(sent_at=None) | Q(sent_at__lt=now - LOST_AFTER)).order_by("pk")
    jobs = list(unsent.values_list("pk", "kind", "sent_at"))
    if not jobs:
        return
    with _broker() as broker:
        dry = {queue for queue in QUEUES if not _length(broker, queue)}
        chosen = [job for job in jobs if not job[2] or queue_of(job[1]) in dry][:MAX_AT_ONCE]
        for _, kind, _ in chosen:
            app.send_task(TASK, queue=queue_of(kind), connection=broker)
    due.filter(pk__in=[job[0] for job in chosen]).update(sent_at=now)


def prepare_embedded_broker() -> None:
    """Creates its tables and queues, which processes that start together would race for."""
    with locked(settings.IRA_HOME / "scratch" / "broker.lock"):
        _on_embedded_broker("PRAGMA journal_mode=WAL")
        with _broker() as broker:
            for queue in QUEUES:
                _length(broker, queue)


def prune_embedded_broker() -> None:
    _on_embedded_broker("DELETE FROM kombu_message WHERE NOT visible")


def _on_embedded_broker(sql: str) -> None:
    with closing(sqlite3.connect(settings.BROKER_FILE, timeout=20)) as database, database:
        database.execute(sql)


@contextmanager
def _broker() -> Iterator[Any]:
    from storefront.config.celery import app

    with app.connection_for_write().ensure_connection(max_retries=0) as broker:
        try:
            yield broker
        finally:
            if not settings.REDIS_URL:  # kombu leaves its session's connection checked out
                broker.default_channel.session.close()


def _length(broker: Any, queue: str) -> int:
    return int(broker.default_channel.queue_declare(queue).message_count)
