"""Forecasts who will see a placement, and how often."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db.models import Count, Min
from django.utils import timezone

from recommender.arrays import Floats, Ints, positions, top
from storefront.campaigns.days import DAY
from storefront.campaigns.models import RevenuePlan
from storefront.campaigns.plans.serving import ANYONE
from storefront.serving.models import Impression
from storefront.serving.runtime.engines import LoadedSnapshot

MAX_CUSTOMERS = 50_000
MEMORY = timedelta(days=14)
HISTORY_IN_LISTS = 200  # what the events' guess weighs against the impression log
FEWEST_STRANGERS = 0.02


@dataclass(frozen=True)
class Traffic:
    customers: Ints  # primary keys, sorted, from `ANYONE` on
    lists_a_day: Floats


def forecast(plan: RevenuePlan, snapshot: LoadedSnapshot) -> Traffic:
    """Lists a day, by the placement's last two weeks, or else one for each recent visit."""
    now = timezone.now()
    pks = np.concatenate([[ANYONE], snapshot.keys.customer_pks])
    log = Impression.objects.filter(
        store=plan.store, placement=plan.placement, shown_at__gt=now - MEMORY
    )
    counts = list(log.values_list("customer").annotate(lists=Count("*"), since=Min("shown_at")))
    rows = positions(pks, [pk or ANYONE for pk, _, _ in counts]).clip(ANYONE)
    logged = np.bincount(rows, [lists for _, lists, _ in counts], len(pks))
    visits = _visits_a_day(snapshot)
    # Who came lately says little of who comes next, so a long log shares the say with the events.
    guessed = visits / visits.sum()
    weights = logged + HISTORY_IN_LISTS * guessed
    if guessed[1:].any():
        weights[1:] = (weights[1:] + weights[1:].sum() * guessed[1:] / guessed[1:].sum()) / 2
    weights[ANYONE] = max(weights[ANYONE], FEWEST_STRANGERS * weights.sum())
    kept = np.union1d([ANYONE], top(weights, MAX_CUSTOMERS))
    shares = weights[kept] / weights.sum()
    shares[ANYONE] += 1 - shares.sum()
    if plan.lists_a_day or not counts:
        return Traffic(pks[kept], shares * (plan.lists_a_day or visits.sum()))
    observed = max(now - min(since for _, _, since in counts), DAY / 24)
    return Traffic(pks[kept], shares * logged.sum() / (observed / DAY))


def _visits_a_day(snapshot: LoadedSnapshot) -> Floats:
    """For guests and then each customer, with older visits fading."""
    data = snapshot.data
    events, memory = data.events, max(2 * data.period, 1)
    first = np.unique(events.session, return_index=True)[1]
    faded = np.exp(-events.age[first].astype(float) / memory)
    days = memory * -np.expm1(-max(data.span, 1) / memory)
    visits = np.bincount(events.customer[first] + 1, faded, data.n_customers + 1) / days
    visits[ANYONE] += 1e-9
    return np.asarray(visits)
