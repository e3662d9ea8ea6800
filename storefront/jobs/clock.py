"""Repairs the times that jobs were given while a clock was set ahead."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from storefront.jobs.models import Job
from storefront.jobs.queue import MAX_RETRY_SECONDS
from storefront.jobs.registry import every

MAX_SKEW = timedelta(seconds=30)  # between the machines of one site


@every(timedelta(seconds=30))
def reset_future_times() -> None:
    """Otherwise a job would wait for that future, and so would all that wait for the job."""
    now = timezone.now()
    future = now + MAX_SKEW
    late_retry = Q(attempts__gt=0, due_at__gt=future + timedelta(seconds=MAX_RETRY_SECONDS))
    waiting = Job.objects.filter(state=Job.State.WAITING)
    wrong = {"due_at": waiting.filter(Q(created_at__gt=future) | late_retry)}
    for field in ("created_at", "sent_at", "alive_at", "finished_at"):
        wrong[field] = Job.objects.filter(**{f"{field}__gt": future})
    for field, jobs in wrong.items():
        if jobs.exists():  # a read takes no write lock
            jobs.update(**{field: now})
