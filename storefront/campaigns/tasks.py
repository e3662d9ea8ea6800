"""Background work: counts, schedules, plans and mail."""

from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from storefront.campaigns.models import (
    AdvertClick,
    Delivery,
    Experiment,
    Mailing,
    OutboxMail,
    Reservation,
    RevenuePlan,
    StatsCursor,
    TrialStats,
)
from storefront.catalogue.models import Store
from storefront.jobs.models import Job
from storefront.jobs.queue import MAX_ATTEMPTS, enqueue
from storefront.jobs.registry import every, handler
from storefront.jobs.retention import delete_in_batches
from storefront.serving.models import Impression

COUNT_PERIOD = timedelta(minutes=5)
OUTBOX_LIFE = timedelta(days=14)
CLICK_LIFE = timedelta(days=90)
RESERVATION_LIFE = timedelta(days=2)  # its key names a day
DELIVERY_LIFE = timedelta(days=366)  # longer than any frequency cap

# The mathematics is imported inside each handler, so that commands which need none start quickly.


@handler("tally", "urgent")
def count(job: Job) -> None:
    """Brings the dashboard, experiments, advert schedule and plans up to date with the log."""
    from storefront.campaigns.adverts.scheduling import schedule_adverts
    from storefront.campaigns.analytics.daily_stats import count_stats
    from storefront.campaigns.analytics.experiments import count_arms
    from storefront.campaigns.plans.progress import update_plan

    store = Store.named(job.store)
    revised = count_stats(store)
    schedule_adverts(store)
    for experiment in Experiment.objects.filter(store=store):
        count_arms(experiment, revised)
    uncounted = Q(active=True) | Q(counted_until__lt=F("stopped_at"))
    for plan in RevenuePlan.objects.filter(uncounted, store=store):
        update_plan(plan)


@handler("plan", "urgent")
def plan_revenue(job: Job, plan: int) -> None:
    from storefront.campaigns.plans.solving import solve_plan

    if found := RevenuePlan.objects.filter(pk=plan).first():
        job.report(0.1, f"Solving {found}")
        caveat = "" if solve_plan(found).proven else ", though a better plan may exist"
        job.report(1, f"Solved {found}{caveat}")


@handler("mail", "urgent")
def send_mailing(job: Job, mailing: int) -> None:
    from storefront.campaigns.mail.sending import send_batch

    if found := Mailing.objects.filter(pk=mailing, state=Mailing.State.SENDING).first():
        send_batch(found, last_try=job.attempts >= MAX_ATTEMPTS)


@handler("prune-campaigns", "slow")
def prune(job: Job) -> None:
    now = timezone.now()
    delete_in_batches(OutboxMail.objects.filter(created_at__lt=now - OUTBOX_LIFE))
    delete_in_batches(AdvertClick.objects.filter(clicked_at__lt=now - CLICK_LIFE))
    delete_in_batches(Reservation.objects.filter(made_at__lt=now - RESERVATION_LIFE))
    delete_in_batches(TrialStats.objects.filter(day__lt=(now - CLICK_LIFE).date()))
    spent = Q(sent_at=None) | Q(sent_at__lt=now - DELIVERY_LIFE)
    delete_in_batches(Delivery.objects.filter(spent, mailing=None))


@every(COUNT_PERIOD)
def queue_counts() -> None:
    for store in Store.objects.all():
        if _has_news(store):
            enqueue("tally", store.slug)


@every(timedelta(days=1))
def queue_pruning() -> None:
    enqueue("prune-campaigns")


def _has_news(store: Store) -> bool:
    """Whether a count is due. In a quiet store it is hourly, for late orders and dates."""
    cursor = StatsCursor.objects.filter(store=store).first()
    log = Impression.objects.filter(store=store)
    if cursor is None:
        return log.exists() or RevenuePlan.objects.filter(store=store, active=True).exists()
    stale = timezone.now() - cursor.counted_at > timedelta(hours=1)
    return stale or log.filter(shown_at__gt=cursor.counted_at - COUNT_PERIOD).exists()
