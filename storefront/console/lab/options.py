"""Each engine's state in a store, and its options."""

from dataclasses import dataclass

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from recommender.registry import ENGINES, config_type
from storefront.console.frame import page, store_view
from storefront.console.lab.forms import OptionsForm
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.serving.models import Build, EngineOptions
from storefront.serving.runtime.state import StoreState


@dataclass(frozen=True)
class Status:
    name: str
    summary: str
    limit: str
    build: Build | None
    chosen: dict[str, object]  # the options that staff changed
    coming: bool  # a build is queued or under way
    failure: str  # of a build tried since the one that serves


@store_view
def engines(request: HttpRequest, state: StoreState) -> HttpResponse:
    return page(request, state, "lab/engines.html", engines=_statuses(state).values())


@store_view
def engine(request: HttpRequest, state: StoreState, name: str) -> HttpResponse:
    if name not in ENGINES:
        raise Http404
    status = _statuses(state)[name]
    posted = request.POST if request.method == "POST" else None
    form = OptionsForm(posted, config_type(ENGINES[name]), status.chosen)
    if "reset" in request.POST:
        return _save(request, state, name, {})
    if form.is_valid():
        return _save(request, state, name, form.cleaned_data)
    return page(request, state, "lab/engine.html", "status", engine=status, form=form)


def _save(
    request: HttpRequest, state: StoreState, name: str, options: dict[str, object]
) -> HttpResponse:
    store = state.store
    with transaction.atomic():
        EngineOptions.objects.update_or_create({"options": options}, store=store, engine=name)
        enqueue("rebuild", store.slug, engines=[name])
    messages.success(request, "Saved. The options apply as soon as the engine is rebuilt.")
    return redirect("console:engine", store.slug, name)


def _statuses(state: StoreState) -> dict[str, Status]:
    chosen = dict(EngineOptions.objects.filter(store=state.store).values_list("engine", "options"))
    unfinished = Job.objects.filter(store=state.store.slug, kind__in=("rebuild", "build"))
    coming, failures = set[str](), dict[str, str]()
    for job in unfinished.exclude(state=Job.State.DONE).order_by("pk"):
        named = [job.arguments["engine"]] if job.kind == "build" else job.arguments.get("engines")
        for name in named or ENGINES:
            build = state.engines.builds.get(name)
            if job.state != Job.State.FAILED:
                coming.add(name)
            elif build is None or build.created_at < job.created_at:
                failures[name] = job.message
    return {
        name: Status(
            name,
            kind.summary,
            kind.limit,
            state.engines.builds.get(name),
            chosen.get(name, {}),
            name in coming,
            failures.get(name, ""),
        )
        for name, kind in ENGINES.items()
    }
