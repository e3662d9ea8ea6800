"""Starts and stops experiments, counts their arms and reads the result."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import astuple, dataclass
from datetime import date, datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from recommender.planning.experiments import Arm, Difference, compare
from storefront.campaigns.analytics.attribution import (
    Shopper,
    conversions,
    list_clicks,
    visit_owners,
)
from storefront.campaigns.days import day_of
from storefront.campaigns.models import Experiment
from storefront.customers.models import Event
from storefront.serving.models import Impression
from storefront.serving.training.upkeep import KEEP_IMPRESSIONS

Measure = Experiment.Measure
ARMS = "a", "b"
SETTLED_AFTER = timedelta(minutes=1)


@dataclass(frozen=True)
class Result:
    measure: Measure
    a: Arm
    b: Arm
    difference: Difference | None


@transaction.atomic
def start(experiment: Experiment) -> None:
    now = timezone.now()
    if experiment.started_at:
        raise ValidationError("An experiment runs once. Make a new one.")
    for other in Experiment.objects.filter(store=experiment.store, placement=experiment.placement):
        if other.runs_at(now):
            raise ValidationError(f"“{other}” is running in this placement. Stop it first.")
    experiment.started_at = now
    experiment.save(update_fields=["started_at"])


def stop(experiment: Experiment) -> None:
    if experiment.runs_at(now := timezone.now()):
        experiment.stopped_at = now
        experiment.save(update_fields=["stopped_at"])


def is_final(experiment: Experiment) -> bool:
    """Whether it has ended and been counted to its end."""
    end, counted = experiment.ends_at, experiment.counted_until
    return bool(end and counted and counted >= end + SETTLED_AFTER)


def results(experiment: Experiment) -> list[Result]:
    """The experiment's own measure first."""
    at_planned_end = is_final(experiment) and not experiment.stopped_at
    found = []
    for measure in sorted(Measure, key=lambda measure: measure != experiment.measure):
        a, b = (Arm(*sums) for sums in experiment.totals.get(measure, [(), ()]))
        found.append(Result(measure, a, b, compare(a, b, at_planned_end)))
    return found


def count_arms(experiment: Experiment, revised: Collection[date] = ()) -> None:
    """Sums one value for each shopper, from their first sight of the placement on.

    Shoppers were split, not impressions, so an interval over those would be far too narrow.
    After its end it is counted again only if one of its days is `revised`, as by a return.
    """
    now, store, since = timezone.now(), experiment.store, experiment.started_at
    if since is None or experiment.ends_at is None:
        return
    until = min(now, experiment.ends_at)
    changed = any(day_of(store, since) <= day <= day_of(store, until) for day in revised)
    if is_final(experiment) and not (changed and since > now - KEEP_IMPRESSIONS):
        return
    people = _participants(experiment, since, until)
    tags = {experiment.tag(arm) for arm in ARMS}
    clicks = list_clicks(store, since, until)
    clicked = {people.person(click.shopper): 1.0 for click in clicks if click.tag in tags}
    spent = _spending(experiment, people, since, until)
    values = {
        Measure.CLICKED: clicked,
        Measure.ORDERED: dict.fromkeys(spent, 1.0),
        Measure.REVENUE: spent,
    }
    arms = [people.in_arm(experiment.tag(arm)) for arm in ARMS]
    totals = {measure: [astuple(_arm(arm, values[measure])) for arm in arms] for measure in values}
    Experiment.objects.filter(pk=experiment.pk).update(totals=totals, counted_until=now)


@dataclass(frozen=True)
class Participants:
    """Each person once, in the arm that they met first, though signing in may show the other."""

    owners: dict[str, int]  # the customer who signed in during a guest's visit
    first_seen: dict[Shopper, tuple[datetime, str]]  # when, and the arm's tag

    def person(self, shopper: Shopper) -> Shopper:
        return self.owners.get(shopper, shopper) if isinstance(shopper, str) else shopper

    def in_arm(self, tag: str) -> set[Shopper]:
        return {person for person, (_, first) in self.first_seen.items() if first == tag}


def _participants(experiment: Experiment, since: datetime, until: datetime) -> Participants:
    store, tags = experiment.store, [experiment.tag(arm) for arm in ARMS]
    log = Impression.objects.filter(
        store=store, shown_at__gte=since, shown_at__lte=until, tag__in=tags
    )
    visits = list(log.values_list("tag", "customer", "visit_id").annotate(Min("shown_at")))
    owners = {visit: customer for _, customer, visit, _ in visits if customer and visit}
    owners |= visit_owners(store, log.filter(customer=None).values("visit_id"))
    people = Participants(owners, {})
    for tag, customer, visit, first in sorted(visits, key=lambda row: (row[3], bool(row[1]))):
        people.first_seen.setdefault(people.person(customer or visit), (first, tag))
    return people


def _spending(
    experiment: Experiment, people: Participants, since: datetime, until: datetime
) -> dict[Shopper, float]:
    spent = defaultdict[Shopper, float](float)
    for sale in conversions(experiment.store, since, until, Event.Kind.PURCHASE):
        person = people.person(sale.customer or sale.visit)
        if person in people.first_seen and sale.at >= people.first_seen[person][0]:
            spent[person] += float(sale.amount)
    return spent


def _arm(shoppers: Collection[Shopper], values: dict[Shopper, float]) -> Arm:
    own = [value for who, value in values.items() if value and who in shoppers]
    return Arm(len(shoppers), len(own), sum(own), sum(value**2 for value in own))
