"""Runs periodic tasks and sends due jobs. It keeps no state that matters: several may run."""

import logging
import threading
import time

from django.db import connection

from storefront.jobs.dispatch import send_due
from storefront.jobs.queue import release_timed_out
from storefront.jobs.registry import PERIODIC_TASKS, PeriodicTask

TICK_SECONDS = 1
RETRY_SECONDS = 10

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self) -> None:
        self.next_run: dict[PeriodicTask, float] = {}
        self.failing: set[PeriodicTask] = set()

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.tick(time.monotonic())
            stop.wait(TICK_SECONDS)

    def tick(self, now: float) -> None:
        self.attempt(release_timed_out)
        for task, period in PERIODIC_TASKS.items():
            if self.next_run.get(task, now) <= now:
                seconds = period.total_seconds()
                wait = seconds if self.attempt(task) else min(seconds, RETRY_SECONDS)
                self.next_run[task] = now + wait
        self.attempt(send_due)

    def attempt(self, task: PeriodicTask) -> bool:
        """Runs the task and says whether it succeeded. A run of failures is logged once."""
        try:
            task()
        except Exception:
            if task not in self.failing:
                log.exception("%s failed and will be tried again", task.__name__)
            self.failing.add(task)
            if not connection.in_atomic_block:
                connection.close()
            return False
        self.failing.discard(task)
        return True
