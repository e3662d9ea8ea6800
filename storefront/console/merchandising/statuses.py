"""What a campaign, a plan, an experiment or a mailing is really doing, for its badge."""

from typing import NamedTuple

from django.utils import timezone

from storefront.campaigns.adverts.scheduling import showable_to_anyone
from storefront.campaigns.models import Campaign, Delivery, Experiment, Mailing, RevenuePlan
from storefront.serving.models.rules import today
from storefront.serving.pipeline.placements import placements
from storefront.serving.runtime.state import StoreState


class Status(NamedTuple):
    label: str
    tone: str = ""  # a CSS class
    over: bool = False  # pausing or resuming it would change nothing


EXPIRED = Status("expired", over=True)


def campaign_status(state: StoreState, campaign: Campaign) -> Status:
    day = today(state.store)
    if campaign.full:
        return Status("reached its maximum", over=True)
    if campaign.ends_on < day:
        return EXPIRED
    if not campaign.enabled:
        return Status("paused")
    if day < campaign.starts_on:
        return Status("booked")
    if not state.store.shop_enabled:
        return Status("not showing: the built-in shop is off", "warn")
    if all(creative.campaign_id != campaign.pk for creative in showable_to_anyone(state)):
        return Status("not showing: its products cannot be offered", "warn")
    return Status("running", "good")


def plan_status(state: StoreState, plan: RevenuePlan) -> Status:
    day = today(state.store)
    if plan.ends_on < day:
        return EXPIRED
    if not plan.active:
        return Status("paused" if plan.stopped_at else "off")
    if day < plan.starts_on:
        return Status("booked")
    return _unless_off(state, plan.placement, Status("on", "good"))


def experiment_status(state: StoreState, experiment: Experiment) -> Status:
    if not experiment.started_at:
        return Status("draft")
    if not experiment.runs_at(timezone.now()):
        return Status("stopped early" if experiment.stopped_at else "finished", over=True)
    return _unless_off(state, experiment.placement, Status("running", "good"))


def mailing_status(mailing: Mailing, counts: dict[str, int]) -> Status:
    """`counts` are of its deliveries, by state."""
    sent, failed = counts.get(Delivery.State.SENT), counts.get(Delivery.State.REFUSED)
    if mailing.state == Mailing.State.SENT and sent:
        partly = failed or counts.get(Delivery.State.UNCONFIRMED)
        return Status("partly sent", "warn", True) if partly else Status("sent", "good", True)
    if mailing.state in (Mailing.State.SENT, Mailing.State.UNDELIVERED):
        return Status("nothing delivered", "bad", mailing.state == Mailing.State.SENT)
    if mailing.problem:
        return Status("paused by a fault", "bad")
    return Status(mailing.get_state_display().lower())


def _unless_off(state: StoreState, name: str, status: Status) -> Status:
    if (placement := placements(state).get(name)) is None:
        return Status("idle: its placement was deleted", "warn")
    return status if placement.enabled else Status("idle: its placement is off", "warn")
