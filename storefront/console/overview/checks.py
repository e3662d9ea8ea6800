"""A store's health, and what to do next.

A check takes an `Overview` and yields what it finds. Anything else that can go wrong for a store,
such as a connected source, adds its own check to `CHECKS`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum

from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.timesince import timesince

from storefront.campaigns.models import Experiment
from storefront.connectors.health import health_of_sources
from storefront.console.engine_names import engine_title
from storefront.console.operations.views import OVERDUE, jobs_of
from storefront.console.overview.figures import DAYS, Overview
from storefront.console.templatetags.job_titles import job_title
from storefront.jobs.models import Job
from storefront.jobs.priority import is_stalled
from storefront.serving.models import Placement
from storefront.serving.training.upkeep import rebuild_jobs

OLD_DATA = timedelta(days=30)


class Level(IntEnum):
    PROBLEM = 0  # something does not work
    SETUP = 1  # something has yet to be done before it can work
    WARNING = 2  # it works, but less well than it could
    TIP = 3


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str
    action: str  # the button's label
    url_name: str  # of a page that takes the store's name


def check_data(overview: Overview) -> Iterator[Finding]:
    state, activity = overview.state, overview.activity
    upload = "Import a file", "console:data"
    if state.availability.archived.all():
        yield Finding(Level.SETUP, "There are no products yet. Start with your catalogue.", *upload)
    elif not state.availability.offered.any():
        text = "Every product is hidden or sold out, so every list is empty."
        yield Finding(Level.PROBLEM, text, *upload)
    if not activity.exists:
        text = "There are no orders, ratings or views to learn from. Add your past orders."
        yield Finding(Level.SETUP, text, *upload)
    elif activity.latest and activity.latest < timezone.now() - OLD_DATA:
        age = timesince(activity.latest, depth=1)
        text = f"The newest {activity.main} is {age} old, so the lists follow what was wanted then."
        yield Finding(Level.WARNING, text, "Import newer data", "console:data")


def check_jobs(overview: Overview) -> Iterator[Finding]:
    """A failure no longer counts once the same job has run well."""
    jobs, see = jobs_of(overview.state), ("See the jobs", "console:jobs")
    oldest = Job.objects.due().order_by("due_at").first()
    if oldest and is_stalled(oldest):
        text = "No worker is taking jobs, so rebuilds, imports and mail are waiting."
        yield Finding(Level.PROBLEM, text, *see)
    same = {name: OuterRef(name) for name in ("kind", "store", "arguments")}
    redone = Job.objects.filter(state=Job.State.DONE, pk__gt=OuterRef("pk"), **same)
    for job in jobs.filter(state=Job.State.FAILED).exclude(Exists(redone)).order_by("-pk"):
        build = overview.state.engines.builds.get(job.arguments.get("engine", ""))
        if build is None or build.created_at < job.created_at:
            yield Finding(Level.PROBLEM, f"The job “{job_title(job)}” failed.", *see)
            break


def check_sources(overview: Overview) -> Iterator[Finding]:
    for health in health_of_sources(overview.state.store):
        level = Level.PROBLEM if health.source.error else Level.WARNING
        for problem in health.problems[:1]:
            yield Finding(level, f"{health.source}: {problem}", "See the source", "console:sources")


def check_engines(overview: Overview) -> Iterator[Finding]:
    state, built_at = overview.state, overview.built_at
    if built_at is None and overview.activity.exists:
        if rebuild_jobs().filter(store=state.store.slug).exists():
            text, action = "The first recommendations are being built.", "See the progress"
        else:
            text, action = "The recommendations are not built yet.", "Build them"
        yield Finding(Level.SETUP, text, action, "console:jobs")
    elif built_at and built_at < timezone.now() - OVERDUE:
        text = f"The daily rebuild last ran {timesince(built_at, depth=1)} ago."
        yield Finding(Level.WARNING, text, "Rebuild", "console:jobs")
    for placement in Placement.objects.filter(store=state.store, enabled=True):
        build = state.engines.builds.get(placement.engine)
        if build and build.unsuited and overview.activity.exists:
            engine = engine_title(placement.engine)
            text = f"“{placement.title}” asks “{engine}”, which cannot answer. {build.unsuited}"
            yield Finding(Level.WARNING, text, "Choose an engine", "console:placements")


def check_accuracy(overview: Overview) -> Iterator[Finding]:
    test = overview.test
    if test.can_test and not (test.evaluation or test.busy):
        text = "Find out whether the lists beat best sellers on your own past orders."
        yield Finding(Level.TIP, text, "Test the lists", "console:accuracy")
    for lift in test.lifts:
        if lift.is_worse:
            text = f"{lift.title}, “{engine_title(lift.engine)}” did worse than best sellers."
            yield Finding(Level.WARNING, text, "Compare the engines", "console:accuracy")


def check_sales(overview: Overview) -> Iterator[Finding]:
    if not (overview.built_at and overview.activity.exists):
        return
    if not overview.sales.impressions:
        text = f"No shopper has been shown a list in {DAYS} days. Put the lists on your site."
        yield Finding(Level.TIP, text, "Connect your site", "console:connect")
    elif not Experiment.objects.filter(store=overview.state.store).exists():
        text = "Hide a list from half of the shoppers for a while, to see what it really adds."
        yield Finding(Level.TIP, text, "Run an experiment", "console:experiments")


CHECKS: list[Callable[[Overview], Iterator[Finding]]] = [
    check_jobs,
    check_sources,
    check_data,
    check_engines,
    check_accuracy,
    check_sales,
]


def findings(overview: Overview) -> list[Finding]:
    """The most pressing first."""
    found = (finding for check in CHECKS for finding in check(overview))
    return sorted(found, key=lambda finding: finding.level)
