"""The jobs page: what runs, what waits, what failed, and how fresh the snapshots are."""

from datetime import timedelta

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from storefront.console.frame import page, store_view
from storefront.jobs import queue
from storefront.jobs.models import Job
from storefront.jobs.priority import is_stalled, waits_for
from storefront.serving.runtime.state import StoreState
from storefront.serving.training.upkeep import REBUILD_PERIOD

ROWS = 20
OVERDUE = 1.5 * REBUILD_PERIOD


@store_view
def jobs(request: HttpRequest, state: StoreState) -> HttpResponse:
    now, own = timezone.now(), jobs_of(state)
    waiting, failed = own.filter(state=Job.State.WAITING), own.filter(state=Job.State.FAILED)
    running = list(own.filter(state=Job.State.RUNNING).order_by("pk"))
    oldest = waiting.filter(due_at__lte=now).order_by("due_at").first()
    main = state.engines.builds.get("auto") or state.engines.builds.get("best-sellers")
    finished = own.filter(state=Job.State.DONE).exclude(kind="refresh")  # one every few seconds
    return page(
        request,
        state,
        "operations/jobs.html",
        "status",
        current=[
            (job, waits_for(job)) for job in [*running, *waiting.order_by("due_at", "pk")[:ROWS]]
        ],
        waiting_count=waiting.count(),
        queue_age=duration(now - oldest.due_at) if oldest else "",
        stalled=oldest and is_stalled(oldest),
        snapshot_age=duration(now - main.snapshot.created_at) if main else "",
        snapshot_stale=main and main.snapshot.created_at < now - OVERDUE,
        builds=[
            (build, duration(now - build.snapshot.created_at))
            for build in state.engines.builds.values()
        ],
        failed=failed.order_by("-pk")[:ROWS],
        failed_count=failed.count(),
        finished=[
            (job, duration(now - (job.finished_at or now)))
            for job in finished.order_by("-pk")[:ROWS]
        ],
    )


@store_view
@require_POST
def rebuild(request: HttpRequest, state: StoreState) -> HttpResponse:
    queue.enqueue("rebuild", state.store.slug)
    messages.success(request, "A rebuild is queued. The shop keeps serving meanwhile.")
    return redirect("console:jobs", state.store.slug)


@store_view
@require_POST
def retry(request: HttpRequest, state: StoreState, job: int) -> HttpResponse:
    if queue.retry(jobs_of(state).filter(pk=job)):
        messages.success(request, "The job is queued again.")
    else:
        messages.info(request, "That job is no longer among the failed ones.")
    return redirect("console:jobs", state.store.slug)


def duration(time: timedelta) -> str:
    seconds = max(0, int(time.total_seconds()))
    for unit, length in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length} {unit}"
    return f"{seconds} s"


def jobs_of(state: StoreState) -> QuerySet[Job]:
    """The store's jobs, and the site's own, which belong to no store."""
    return Job.objects.filter(store__in=(state.store.slug, ""))
