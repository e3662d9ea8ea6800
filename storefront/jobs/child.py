"""The processes that the supervisor starts: `python -m storefront.jobs.child ROLE ARGUMENT...`."""

import os
import signal
import sys
import threading
import time
import warnings
from typing import Any

GRACE_SECONDS = 5
WEB_THREADS = 4  # with fewer, all would wait behind one slow request


def web(host: str, port: str, workers: str) -> None:
    from django.conf import settings
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels

    Granian(
        "storefront.config.wsgi:application",
        address=host,
        port=int(port),
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=int(workers),
        blocking_threads=WEB_THREADS,
        blocking_threads_idle_timeout=600,  # each keeps its database connection
        backpressure_timeout=10_000,
        respawn_failed_workers=True,
        workers_kill_timeout=GRACE_SECONDS - 1,
        log_level=LogLevels.error,
        log_dictconfig=settings.LOGGING,
    ).serve()


def worker(queue: str) -> None:
    import django

    django.setup()
    from celery.signals import setup_logging
    from celery.worker import state
    from django.db import connection

    from storefront.config.celery import app
    from storefront.jobs import dispatch
    from storefront.jobs.queue import run_next

    queues = list(dict.fromkeys(["urgent", queue]))  # any worker that is free takes urgent jobs

    def run_jobs(*_: object) -> None:
        connection.close()  # it may have broken while the worker was idle
        while state.should_stop is None and run_next(queues):
            connection.close()

    def keep_site_logging(**_: Any) -> None:
        """Celery leaves logging alone when this signal has a receiver."""

    # Celery fears pickles when it is root. Messages here are JSON, and empty.
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    warnings.filterwarnings("ignore", category=PendingDeprecationWarning)
    setup_logging.connect(keep_site_logging)
    app.task(name=dispatch.TASK)(run_jobs)
    dispatch.keep_sending()
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--pool=solo", "-c1", "-Q", ",".join(queues), *alone])


def follow_supervisor() -> None:
    """Ends this process group once the supervisor dies, which closes standard input."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=follow_supervisor, daemon=True).start()
    role, *arguments = sys.argv[1:]
    if role == "web":
        web(*arguments)
    else:
        worker(*arguments)
