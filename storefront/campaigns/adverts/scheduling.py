"""Shares out each cell's coming exposures among the campaigns."""

from collections import Counter
from datetime import date, datetime, timedelta
from itertools import pairwise

import numpy as np
from django.db import transaction
from django.db.models import Min, Sum
from django.utils import timezone

from recommender.arrays import Floats
from recommender.planning.click_rates import hopeful_rates
from recommender.planning.transport import Problem, solve
from storefront.campaigns.adverts.cells import PLACEMENT, cell_name, cell_parts
from storefront.campaigns.adverts.serving import fits, showable
from storefront.campaigns.days import DAY, day_of, end_of, start_of
from storefront.campaigns.models import AdvertSchedule, AdvertStats, Campaign, Creative
from storefront.catalogue.models import Store
from storefront.serving.models import Impression, Rule
from storefront.serving.pipeline.rules import active_rules, with_rules
from storefront.serving.pipeline.segments import segments
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.state import StoreState, store_state

Objective = AdvertSchedule.Objective
TRAFFIC_MEMORY = timedelta(days=7)
RATE_MEMORY = timedelta(days=60)
TIE_BREAK = 1e-3


def schedule_adverts(store: Store) -> None:
    """Solves the schedule, with a row for each cell in each period between two campaign dates."""
    state, now = store_state(store.slug), timezone.now()
    booked = Campaign.objects.filter(store=store, enabled=True, ends_on__gte=day_of(store, now))
    if not (campaigns := list(booked)):
        return
    schedule, _ = AdvertSchedule.objects.get_or_create(store=store)
    creatives, traffic = showable_to_anyone(state), _traffic(state, now)
    cells, periods = list(traffic), _periods(store, campaigns, now)
    values = _values(schedule, creatives, _rates(state, cells, creatives, now))
    by_period = [_best_creatives(values, cells, creatives, campaigns, day) for day, _ in periods]
    problem = Problem(
        np.concatenate([best for best, _ in by_period]),
        np.outer([days for _, days in periods], list(traffic.values())).ravel(),
        np.array([max(each.guaranteed - each.exposures, 0) for each in campaigns], float),
        np.array([each.room for each in campaigns]),
    )
    solution = solve(problem.paced())
    shares = {
        cell: [[int(pk), float(share)] for pk, share in zip(pks, row, strict=True) if share > 1e-9]
        for cell, pks, row in zip(cells, by_period[0][1], solution.shares, strict=False)
    }
    for at, campaign in enumerate(campaigns):
        campaign.planned = min(solution.delivered[at], problem.maximum[at])
        campaign.shortfall = solution.shortfall[at] if cells else 0
    running = [each.pk for each in campaigns if each.runs_on(periods[0][0])]
    with transaction.atomic():
        Campaign.objects.bulk_update(campaigns, ["planned", "shortfall"])
        schedule.shares, schedule.campaigns, schedule.solved_at = shares, running, now
        schedule.save(update_fields=["shares", "campaigns", "solved_at"])


def showable_to_anyone(state: StoreState) -> list[Creative]:
    """The creatives whose product is on offer, and not blocked for everyone."""
    aimed = set(
        Rule.objects.filter(store=state.store).exclude(segment=None).values_list("pk", flat=True)
    )
    general = {pk: rule for pk, rule in active_rules(state).items() if pk not in aimed}
    return showable(ShopperContext(with_rules(state, general)))


def _periods(store: Store, campaigns: list[Campaign], now: datetime) -> list[tuple[date, float]]:
    """The first day and the length in days of each."""
    edges = {start_of(store, each.starts_on) for each in campaigns}
    edges |= {end_of(store, each.ends_on) for each in campaigns}
    coming = [now, *sorted(edge for edge in edges if edge > now)]
    return [(day_of(store, start), (end - start) / DAY) for start, end in pairwise(coming)]


def _traffic(state: StoreState, now: datetime) -> dict[str, float]:
    """Each cell's chances of an exposure in a day, by the last week."""
    store = state.store
    stats = AdvertStats.objects.filter(store=store, day__gte=day_of(store, now - TRAFFIC_MEMORY))
    first_day = stats.aggregate(first=Min("day"))["first"]
    if first_day is None:
        return {}
    since = start_of(store, first_day)
    log = Impression.objects.filter(store=store, placement=PLACEMENT, shown_at__gte=since)
    first = log.filter(shown_at__lt=since + DAY).order_by("shown_at").first()
    days = max((now - (first.shown_at if first else since)) / DAY, 1 / 24)
    counts = Counter[str]()
    for cell, exposures in stats.values_list("cell").annotate(Sum("exposures")):
        counts[_current(state, cell)] += exposures
    return {cell: count / days for cell, count in sorted(counts.items()) if count}


def _current(state: StoreState, cell: str) -> str:
    """The cell without the segments that have been deleted since."""
    slot, standing, pks = cell_parts(cell)
    return cell_name(slot, standing, filter(segments(state).__contains__, pks))


def _rates(state: StoreState, cells: list[str], creatives: list[Creative], now: datetime) -> Floats:
    counts = np.zeros((2, len(cells), len(creatives)))
    rows = {cell: row for row, cell in enumerate(cells)}
    columns = {creative.pk: column for column, creative in enumerate(creatives)}
    stats = AdvertStats.objects.filter(creative__in=columns, day__gte=(now - RATE_MEMORY).date())
    sums = stats.values_list("cell", "creative").annotate(Sum("exposures"), Sum("clicks"))
    for cell, creative, exposures, clicks in sums:
        if (row := rows.get(_current(state, cell))) is not None:
            counts[:, row, columns[creative]] += exposures, clicks
    return hopeful_rates(*counts)


def _values(schedule: AdvertSchedule, creatives: list[Creative], rates: Floats) -> Floats:
    """Cells × creatives: what one exposure is worth. Where that ties, the likelier click wins."""
    if schedule.objective == Objective.CLICKS:
        return rates
    if schedule.objective == Objective.EXPOSURES:
        return 1 + TIE_BREAK * rates
    per_exposure = np.array([each.campaign.price_per_exposure for each in creatives], float)
    per_click = np.array([each.campaign.price_per_click for each in creatives], float)
    income = per_exposure + rates * per_click
    return np.asarray(income + TIE_BREAK * (income.max(initial=0) or 1) * rates)


def _best_creatives(
    values: Floats,
    cells: list[str],
    creatives: list[Creative],
    campaigns: list[Campaign],
    day: date,
) -> tuple[Floats, Floats]:
    """Cells × campaigns: the value and the primary key of the best creative that fits."""
    shape = len(cells), len(campaigns)
    best, pks = np.full(shape, -np.inf), np.zeros(shape, np.int64)
    columns = {campaign.pk: column for column, campaign in enumerate(campaigns)}
    for row, cell in enumerate(cells):
        slot, _, own_segments = cell_parts(cell)
        for creative, value in zip(creatives, values[row], strict=True):
            column = columns.get(creative.campaign_id)
            if (
                column is not None
                and fits(creative, slot, own_segments, day)
                and value > best[row, column]
            ):
                best[row, column], pks[row, column] = value, creative.pk
    return best, pks
