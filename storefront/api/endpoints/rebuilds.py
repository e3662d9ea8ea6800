"""Rebuilding a store's engines."""

from datetime import datetime

from ninja import Router, Status
from pydantic import BaseModel, Field

from storefront.api.access import Call
from storefront.catalogue.models import Store
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.serving.runtime.engines import current_builds

router = Router(tags=["Rebuilds"])


class EngineState(BaseModel):
    engine: str
    data_as_of: datetime
    unsuited: str = Field(description="Why the engine cannot work on this data; usually blank.")


class Rebuild(BaseModel):
    state: str = Field(description="`waiting`, `running`, `done` or `failed`; `idle` with no job.")
    message: str
    engines: list[EngineState] = Field(description="What is serving now.")


@router.post("/rebuild", response={202: Rebuild})
def start_a_rebuild(request: Call) -> Status[Rebuild]:
    """Queues a rebuild, unless one is waiting. The present engines serve until it is done."""
    enqueue("rebuild", request.auth.store.slug)
    return Status(202, rebuild_state(request))


@router.get("/rebuild", response=Rebuild)
def rebuild_state(request: Call) -> Rebuild:
    """The state of the latest rebuild that was queued."""
    store = request.auth.store
    state, message = _latest(store)
    engines = [
        EngineState(engine=name, data_as_of=build.snapshot.created_at, unsuited=build.unsuited)
        for name, build in current_builds(store).items()
    ]
    return Rebuild(state=state, message=message, engines=engines)


def _latest(store: Store) -> tuple[str, str]:
    """A rebuild is one job that takes a snapshot, and then one job for each engine."""
    jobs = Job.objects.filter(store=store.slug).order_by("pk")
    if not (first := jobs.filter(kind="rebuild").last()):
        return "idle", ""
    if first.state != Job.State.DONE:
        return first.state, first.message
    builds = list(jobs.filter(kind="build", pk__gt=first.pk))
    if left := [job for job in builds if job.state in (Job.State.WAITING, Job.State.RUNNING)]:
        return Job.State.RUNNING, f"{len(builds) - len(left)} of {len(builds)} engines are built."
    if failed := [job.message for job in builds if job.state == Job.State.FAILED]:
        return Job.State.FAILED, " ".join(failed)
    return Job.State.DONE, ""
