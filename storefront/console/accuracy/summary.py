"""What the overview and the accuracy page both say of a store's latest test."""

from dataclasses import dataclass

from storefront.jobs.models import Job
from storefront.serving.models import Evaluation
from storefront.serving.runtime.state import StoreState
from storefront.serving.training.evaluation import MIN_DAYS
from storefront.serving.training.evaluation_summary import Lift, lifts
from storefront.serving.training.evaluation_tasks import MIN_EVENTS


@dataclass(frozen=True)
class Summary:
    evaluation: Evaluation | None
    lifts: list[Lift]
    job: Job | None  # the latest test
    can_test: bool
    schedule: str  # when the next test comes, or what it waits for

    @property
    def busy(self) -> bool:
        return self.job is not None and self.job.state in (Job.State.WAITING, Job.State.RUNNING)


def summary(state: StoreState) -> Summary:
    evaluation = Evaluation.objects.filter(store=state.store).first()
    job = Job.objects.filter(kind="evaluate", store=state.store.slug).order_by("pk").last()
    snapshot = state.engines.snapshot
    if snapshot is None:
        can_test, schedule = False, "It can be tested once the recommendations are built."
    elif not (can_test := snapshot.data.span >= MIN_DAYS):
        schedule = f"A test needs dated orders, ratings or views over at least {MIN_DAYS} days."
    elif (events := len(snapshot.data.events)) < MIN_EVENTS:
        schedule = (
            f"The test runs weekly by itself from {MIN_EVENTS:,} shopper actions, and this store "
            f"has {events:,}. You can run it now, but only a large difference will show."
        )
    else:
        schedule = "The test runs by itself each week."
    return Summary(evaluation, lifts(evaluation) if evaluation else [], job, can_test, schedule)
