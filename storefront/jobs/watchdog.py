"""Notices a worker that no longer hears the broker."""

import logging
import os
import threading
import time

from django.db import Error, connection
from django.utils import timezone

from storefront.jobs.dispatch import queue_of
from storefront.jobs.models import Job

CHECK_SECONDS = 5
DEAF_AFTER_SECONDS = 30
log = logging.getLogger(__name__)


class Watchdog:
    """A consumer can lose its broker without an error, and then waits for good."""

    def __init__(self, queue: str) -> None:
        self.queue = queue
        self.busy = False
        self.well_at = time.monotonic()

    def is_deaf(self, now: float) -> bool:
        """Whether the worker has stood idle for long while its queue had work."""
        due = Job.objects.filter(state=Job.State.WAITING, due_at__lte=timezone.now())
        kinds = due.values_list("kind", flat=True).distinct()
        if self.busy or self.queue not in map(queue_of, kinds):
            self.well_at = now
        return now - self.well_at > DEAF_AFTER_SECONDS

    def start(self) -> None:
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def _watch(self) -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            try:
                if self.is_deaf(time.monotonic()):
                    log.error("The %s worker hears nothing from the broker: restarting", self.queue)
                    os._exit(1)  # the supervisor starts another
            except Error:
                self.well_at = time.monotonic()
            connection.close()
