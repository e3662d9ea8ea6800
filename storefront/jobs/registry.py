"""Apps declare their background work here, from their `tasks.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, get_args

Queue = Literal["urgent", "quick", "slow"]  # by priority
QUEUES: tuple[str, ...] = get_args(Queue)
Work = Callable[..., object]
PeriodicTask = Callable[[], object]


@dataclass(frozen=True)
class Handler:
    work: Work
    queue: Queue


HANDLERS: dict[str, Handler] = {}
PERIODIC_TASKS: dict[PeriodicTask, timedelta] = {}


def handler(kind: str, queue: Queue = "quick") -> Callable[[Work], Work]:
    """Registers `work(job, **job.arguments)`. It may run more than once, so it must be repeatable.

    The queue is "urgent" if a person waits for the job, or else "quick" or "slow" by its length.
    A `ValidationError` fails the job at once with its message; other errors are retried.
    """

    def register(work: Work) -> Work:
        HANDLERS[kind] = Handler(work, queue)
        return work

    return register


def queue_of(kind: str) -> str:
    return HANDLERS[kind].queue if kind in HANDLERS else "quick"


def every(period: timedelta) -> Callable[[PeriodicTask], PeriodicTask]:
    """Registers a short function for the scheduler, usually one that queues jobs.

    Each scheduler calls it on starting and then once a period, and there may be several.
    """

    def register(task: PeriodicTask) -> PeriodicTask:
        PERIODIC_TASKS[task] = period
        return task

    return register
