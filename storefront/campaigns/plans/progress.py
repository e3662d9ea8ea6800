"""Switches a plan on and off, and counts its impressions."""

from collections import Counter
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from storefront.campaigns.days import DAY, end_of, start_of
from storefront.campaigns.models import Quota, RevenuePlan
from storefront.campaigns.reservations import release_unseen
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.serving.models import Impression

SETTLED_AFTER = timedelta(seconds=30)  # by then, every process has written its buffer
RESOLVE_PERIOD = timedelta(hours=1)
LAST_DAY_RESOLVE_PERIOD = timedelta(minutes=15)
REST = 9  # times as long as the last solve took, so a plan gets a tenth of a worker at most


@transaction.atomic
def switch_on(plan: RevenuePlan) -> None:
    if end_of(plan.store, plan.ends_on) <= timezone.now():
        raise ValidationError("This plan's last day has passed.")
    if plan.active:
        return
    plan.check_alone()
    if plan.stopped_at:
        count_impressions(plan, plan.stopped_at)
    plan.active, plan.counted_until = True, timezone.now()
    plan.save(update_fields=["active", "counted_until"])
    queue_solving(plan)


@transaction.atomic
def switch_off(plan: RevenuePlan) -> None:
    """Its last impressions are counted once every process has written them."""
    if plan.active:
        plan.active, plan.allocation, plan.stopped_at = False, b"", timezone.now()
        plan.save(update_fields=["active", "allocation", "stopped_at"])
        enqueue("tally", plan.store.slug, due_at=plan.stopped_at + SETTLED_AFTER)


def queue_solving(plan: RevenuePlan) -> None:
    enqueue("plan", plan.store.slug, plan=plan.pk)


def update_plan(plan: RevenuePlan) -> None:
    """Counts the latest impressions, then ends the plan or has it solved again if that is due."""
    now, end = timezone.now(), end_of(plan.store, plan.ends_on)
    count_impressions(plan)
    if not plan.active:
        return
    period = LAST_DAY_RESOLVE_PERIOD if end - now < DAY else RESOLVE_PERIOD
    if now >= end + SETTLED_AFTER:
        switch_off(plan)
        return
    # A full product's places go to others, once a solve has planned nothing more for it.
    filled = any(quota.full and quota.planned for quota in plan.quotas.all())
    due = filled or not plan.allocation or not plan.solved_at or now - plan.solved_at >= period
    if due and _is_rested(plan):
        queue_solving(plan)


def _is_rested(plan: RevenuePlan) -> bool:
    """Whether it may be solved again. Other jobs share the worker, and a plan can take minutes."""
    jobs = Job.objects.filter(kind="plan", store=plan.store.slug, arguments__plan=plan.pk)
    last = jobs.order_by("pk").last()
    if last is None:
        return True
    if last.state in (Job.State.WAITING, Job.State.RUNNING):
        return False
    ended = last.finished_at or last.due_at
    took = ended - max(last.due_at, plan.solved_at or last.due_at)
    return timezone.now() >= ended + REST * took


def count_impressions(plan: RevenuePlan, until: datetime | None = None) -> None:
    """Adds each stretch of the log once: by default, all that has settled while the plan was on."""
    start, now = start_of(plan.store, plan.starts_on), timezone.now()
    since = max(plan.counted_until or start, start)
    on_until = now if plan.active else plan.stopped_at or since
    until = min(until or now - SETTLED_AFTER, on_until, end_of(plan.store, plan.ends_on))
    if until <= since:
        return
    log = Impression.objects.filter(
        store=plan.store, placement=plan.placement, shown_at__gte=since, shown_at__lt=until
    )
    lists = log.values_list("products", flat=True).iterator()
    counts = Counter(pk for products in lists for pk in products.split())
    with transaction.atomic():
        plan.store.lock()  # before its quotas, as every other writer does
        unclaimed = RevenuePlan.objects.filter(pk=plan.pk, counted_until=plan.counted_until)
        for quota in plan.quotas.all() if unclaimed.update(counted_until=until) else ():
            if count := counts[str(quota.product_id)]:
                Quota.objects.filter(pk=quota.pk).update(shown=F("shown") + count)
            if quota.reserved:
                release_unseen(quota.pk, until)
