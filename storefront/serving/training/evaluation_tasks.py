"""Has each store's engines compared after its first build, and then once a week."""

from datetime import timedelta

from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.jobs.registry import every, handler
from storefront.serving.models import Build, Evaluation, Snapshot

WEEK = timedelta(days=7)
SETTLED = timedelta(minutes=5)
MIN_EVENTS = 1_000


@handler("evaluate", "slow")
def evaluate_store(job: Job, asked_by_staff: bool = True) -> None:
    from recommender.registry import ENGINES
    from storefront.serving.training.evaluation import TooShortError, evaluate

    def starting(name: str) -> None:
        done = list(ENGINES).index(name)
        job.report(done / len(ENGINES), f"Testing engine {done + 1} of {len(ENGINES)}")

    try:
        evaluate(Store.named(job.store), starting)
    except TooShortError as error:
        if asked_by_staff:
            raise
        job.report(1, " ".join(error.messages))
    else:
        job.report(1, "Compared the engines")


@every(timedelta(minutes=10))
def queue_evaluations() -> None:
    now = timezone.now()
    this_week = now - WEEK, now + SETTLED  # not a date that a wrong clock wrote
    tried = Job.objects.filter(kind="evaluate", created_at__range=this_week).values("store")
    fresh = Evaluation.objects.filter(made_at__range=this_week).values("store")
    built = Build.objects.filter(
        engine="auto", created_at__lt=now - SETTLED, snapshot__event_count__gte=MIN_EVENTS
    )
    due = built.exclude(store__slug__in=tried).exclude(store__in=fresh)
    for slug in set(due.values_list("store__slug", flat=True)):
        enqueue("evaluate", slug, asked_by_staff=False)


def queue_first_evaluation(snapshot: Snapshot) -> None:
    """So that the papers' engines join a new store's blend at once, where they help."""
    slug = snapshot.store.slug
    untried = not Job.objects.filter(kind="evaluate", store=slug).exists()
    if (
        snapshot.event_count >= MIN_EVENTS
        and untried
        and not Evaluation.objects.filter(store=snapshot.store)
    ):
        enqueue("evaluate", slug, asked_by_staff=False)
