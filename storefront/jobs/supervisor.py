"""Runs the web server, the workers and the scheduler: restarts what dies, stops all on a signal."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import Error, connection

from storefront.jobs import dispatch
from storefront.jobs.child import GRACE_SECONDS
from storefront.jobs.models import Job
from storefront.jobs.queue import release, worker_name
from storefront.jobs.registry import QUEUES
from storefront.jobs.scheduler import Scheduler

SECONDS_BETWEEN_STARTS = 3

log = logging.getLogger(__name__)


class Child:
    """A process in a group of its own, so that whatever it started ends with it."""

    def __init__(self, *words: object, **environment: str) -> None:
        self.words = [str(word) for word in words]
        self.is_web = self.words[0] == "web"
        self.environment = os.environ | {"IRA_HOME": str(settings.IRA_HOME)} | environment
        self.process: subprocess.Popen[bytes] | None = None
        self.next_start = 0.0

    def keep_running(self) -> None:
        if self.process and (status := self.process.poll()) is not None:
            log.error("`%s` ended with status %s and will restart", " ".join(self.words), status)
            self.reap(count_attempt=True)
        if not self.process and time.monotonic() >= self.next_start:
            self.next_start = time.monotonic() + SECONDS_BETWEEN_STARTS
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "storefront.jobs.child", *self.words],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,  # banners; the log is on standard error
                env=self.environment,
                start_new_session=True,
            )

    def is_busy(self) -> bool:
        """Whether to wait for it to stop. An idle worker is slow to, and has nothing to lose."""
        if self.process is None or self.process.poll() is not None:
            return False
        jobs = Job.objects.filter(worker=worker_name(self.process.pid), state=Job.State.RUNNING)
        with suppress(Error):
            return self.is_web or jobs.exists()
        return True

    def reap(self, count_attempt: bool) -> None:
        process, self.process = self.process, None
        if process is None:
            return
        with process, suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(Error):  # then a scheduler finds them by their silence
            release(Job.objects.filter(worker=worker_name(process.pid)), count_attempt)
        connection.close()


def workers(queues: tuple[str, ...] = QUEUES) -> list[Child]:
    """One process a queue, so that a rebuild never delays urgent or short jobs."""
    return [Child("worker", queue) for queue in queues]


def supervise(
    children: list[Child],
    schedule: bool = True,
    beside: Callable[[threading.Event], None] | None = None,
) -> None:
    """Returns after SIGINT, SIGTERM or SIGHUP. `beside(stop)` runs on a thread meanwhile."""
    stop, signals = threading.Event(), list[int]()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            signal.signal(number, lambda received, _: signals.append(received))
    try:
        for child in (child for child in children if child.is_web):  # it is slowest to start
            child.keep_running()
        if not settings.REDIS_URL:
            dispatch.prepare_embedded_broker()
        for work in filter(None, [Scheduler().run if schedule else None, beside]):
            threading.Thread(target=work, args=[stop], daemon=True).start()
        while not signals:
            for child in children:
                child.keep_running()
            time.sleep(0.2)
    finally:
        stop.set()
        _stop(children)


def _stop(children: list[Child]) -> None:
    """Stops the children. A job that does not finish in time goes back to the queue."""
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        if child.process:
            child.process.terminate()
    while any(child.is_busy() for child in children) and time.monotonic() < deadline:
        time.sleep(0.1)
    for child in children:
        child.reap(count_attempt=False)
