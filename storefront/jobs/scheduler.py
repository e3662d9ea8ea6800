"""The periodic tick. It keeps no state that matters, so several schedulers do no harm."""

import logging
import threading
import time

from django.db import connection

from storefront.jobs.dispatch import send_due
from storefront.jobs.queue import release_silent
from storefront.jobs.registry import CHORES, Chore

TICK_SECONDS = 1
RETRY_SECONDS = 10

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self) -> None:
        self.next_run: dict[Chore, float] = {}
        self.failing: set[Chore] = set()

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.tick(time.monotonic())
            stop.wait(TICK_SECONDS)

    def tick(self, now: float) -> None:
        self.attempt(release_silent)
        for chore, period in CHORES.items():
            if self.next_run.get(chore, now) <= now:
                seconds = period.total_seconds()
                wait = seconds if self.attempt(chore) else min(seconds, RETRY_SECONDS)
                self.next_run[chore] = now + wait
        self.attempt(send_due)

    def attempt(self, chore: Chore) -> bool:
        """One chore's failure stops no other, and an outage is logged once."""
        try:
            chore()
        except Exception:
            if chore not in self.failing:
                log.exception("%s failed and will be tried again", chore.__name__)
            self.failing.add(chore)
            if not connection.in_atomic_block:
                connection.close()
            return False
        self.failing.discard(chore)
        return True
