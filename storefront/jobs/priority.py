"""Which waiting job runs next, and what the others are waiting for."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from storefront.jobs.models import Job, JobQuerySet
from storefront.jobs.registry import HANDLERS, queue_of

STALLED_AFTER = timedelta(seconds=30)


def next_job(queues: Sequence[str]) -> int | None:
    """The id of the job to run: from the first queue that has one, with stores taking turns."""
    for queue in queues:
        ready = _in_queue(queue).due().filter(~Exists(_running_duplicates()))
        oldest: dict[str, int] = {}
        rows = list(ready.order_by("pk").values_list("store", "pk", "due_at"))
        for store, pk, _ in rows:
            oldest.setdefault(store, pk)
        if oldest:
            served = _in_queue(queue).filter(alive_at__gte=min(due_at for *_, due_at in rows))
            last_turn = dict(served.values_list("store").annotate(Max("alive_at")))
            unserved = [store for store in oldest if store not in last_turn]
            return oldest[unserved[0] if unserved else min(oldest, key=last_turn.__getitem__)]
    return None


def waits_for(job: Job) -> str:
    """A sentence for staff on why the job has not started. Empty unless it is waiting."""
    if job.state != Job.State.WAITING:
        return ""
    if job.due_at > timezone.now():
        return f"{'It is tried again' if job.attempts else 'It starts'} {naturaltime(job.due_at)}."
    if is_stalled(job):
        return "It is waiting for a worker, and none is taking jobs."
    if Job.objects.filter(Exists(_running_duplicates()), pk=job.pk).exists():
        return "It starts when the same job, now running, has finished."
    jobs, causes = _in_queue(queue_of(job.kind)), []
    if running := jobs.filter(state=Job.State.RUNNING).order_by("pk").first():
        elsewhere = " in another store" if running.store not in (job.store, "") else ""
        causes.append(f"“{running.title}”{elsewhere} to finish")
    if ahead := _count_ahead(job, jobs.due()):
        causes.append(f"up to {ahead:,} {'job' if ahead == 1 else 'jobs'} ahead of it")
    return f"It is waiting for {', and for '.join(causes)}." if causes else "It is next."


def is_stalled(job: Job) -> bool:
    """Whether the job has been due for a while in which no worker gave a sign of life."""
    since = timezone.now() - STALLED_AFTER
    return job.due_at < since and not Job.objects.filter(alive_at__gt=since).exists()


def _count_ahead(job: Job, due: QuerySet[Job]) -> int:
    """Its store's earlier jobs, and a turn of each other store before each of them and itself."""
    own = due.filter(store=job.store, pk__lt=job.pk).count()
    others = Counter(due.exclude(store=job.store).values_list("store", flat=True))
    return own + sum(min(count, own + 1) for count in others.values())


def _in_queue(queue: str) -> JobQuerySet:
    """A kind that this version does not know is a quick job, which fails."""
    if queue == "quick":
        return Job.objects.exclude(kind__in=[k for k in HANDLERS if queue_of(k) != queue])
    return Job.objects.filter(kind__in=[k for k in HANDLERS if queue_of(k) == queue])


def _running_duplicates() -> QuerySet[Job]:
    same = {name: OuterRef(name) for name in ("kind", "store", "arguments")}
    return Job.objects.filter(state=Job.State.RUNNING, **same)
