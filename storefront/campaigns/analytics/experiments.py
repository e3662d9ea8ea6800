"""Starts and stops experiments, counts their arms and reads the result."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from recommender.planning.experiments import Arm, Difference, compare
from storefront.campaigns.analytics.attribution import conversions, list_clicks
from storefront.campaigns.models import Experiment
from storefront.customers.models import Event
from storefront.serving.models import Impression

Measure = Experiment.Measure
ARMS = "a", "b"
SETTLED_AFTER = timedelta(minutes=1)
Who = int | str  # a customer's primary key, or a guest's visit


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
    """Its totals no longer change, so they outlive the impression log."""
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


def count_arms(experiment: Experiment) -> None:
    """One value for each shopper, from their first sight of the placement on.

    Shoppers were split, not impressions, so an interval over impressions would be far too narrow.
    """
    now, since = timezone.now(), experiment.started_at
    if since is None or experiment.ends_at is None or is_final(experiment):
        return
    until = min(now, experiment.ends_at)
    arms = _participants(experiment, since, until)
    tags = {experiment.tag(arm) for arm in ARMS}
    clicks = list_clicks(experiment.store, since, until)
    clicked = {click.customer or click.visit: 1.0 for click in clicks if click.tag in tags}
    spent = _spending(experiment, arms[0] | arms[1], since, until)
    values = {
        Measure.CLICKED: clicked,
        Measure.ORDERED: dict.fromkeys(spent, 1.0),
        Measure.REVENUE: spent,
    }
    totals = {measure: [astuple(_arm(arm, values[measure])) for arm in arms] for measure in values}
    Experiment.objects.filter(pk=experiment.pk).update(totals=totals, counted_until=now)


def _participants(
    experiment: Experiment, since: datetime, until: datetime
) -> list[dict[Who, datetime]]:
    arms: dict[str, dict[Who, datetime]] = {experiment.tag(arm): {} for arm in ARMS}
    log = Impression.objects.filter(
        store=experiment.store, shown_at__gte=since, shown_at__lte=until, tag__in=arms
    )
    visits = log.values_list("tag", "customer", "visit_id").annotate(Min("shown_at"))
    for tag, customer, visit, first in visits.iterator():
        who = customer or visit
        arms[tag][who] = min(first, arms[tag].get(who, first))
    return list(arms.values())


def _spending(
    experiment: Experiment, joined: dict[Who, datetime], since: datetime, until: datetime
) -> dict[Who, float]:
    """A guest who then signed in has the order counted for both, as both arms had a hand in it."""
    spent = defaultdict[Who, float](float)
    for conversion in conversions(experiment.store, since, until, Event.Kind.PURCHASE):
        for who in filter(None, (conversion.customer, conversion.visit)):
            if who in joined and conversion.at >= joined[who]:
                spent[who] += float(conversion.amount)
    return spent


def _arm(shoppers: Collection[Who], values: dict[Who, float]) -> Arm:
    own = [value for who, value in values.items() if value and who in shoppers]
    return Arm(len(shoppers), len(own), sum(own), sum(value**2 for value in own))
