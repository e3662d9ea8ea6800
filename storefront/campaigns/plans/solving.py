"""Solves a revenue plan for the time and the impressions that are left."""

from typing import Any

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from recommender.arrays import Floats, Ints, floats
from recommender.planning.transport import Problem, Solution, solve
from storefront.campaigns.days import DAY, end_of, start_of
from storefront.campaigns.models import Quota, RevenuePlan
from storefront.campaigns.plans.options import Options, options
from storefront.campaigns.plans.serving import Allocation
from storefront.campaigns.plans.traffic import forecast
from storefront.catalogue.models import Product
from storefront.serving.runtime.state import StoreState, store_state

Objective = RevenuePlan.Objective
FAINTEST_SHARE = 1e-6


def solve_plan(plan: RevenuePlan) -> Solution:
    """Notes the outlook of a plan that is off, and the allocation of one that is on."""
    state, now = store_state(plan.store.slug), timezone.now()
    loaded = next(iter(state.engines.with_fallbacks("auto")), None)
    if loaded is None:
        raise ValidationError("Build the store first: a plan needs its engines.")
    quotas = list(plan.quotas.all())
    worth = _worth(state, plan)
    traffic = forecast(plan, loaded.snapshot)
    left = end_of(plan.store, plan.ends_on) - max(now, start_of(plan.store, plan.starts_on))
    supply = traffic.lists_a_day * max(left / DAY, 0)
    choices = options(state, loaded, plan, traffic.customers, [q.product_id for q in quotas])
    problem = _problem(plan, quotas, choices, worth[plan.objective], supply)
    changes: dict[str, Any] = {"solved_at": now}
    if not plan.active or not plan.outlook:
        solution = solve(problem)
        changes["outlook"] = _outlook(plan, choices, worth, supply, solution)
    if plan.active:
        solution = solve(problem.paced())
        allocation = _allocation(state, traffic.customers, choices, solution, len(quotas))
        changes["allocation"] = allocation.packed()
    for at, quota in enumerate(quotas):
        quota.planned = min(solution.delivered[at], problem.maximum[at])
        quota.shortfall = solution.shortfall[at]
    with transaction.atomic():
        # Staff may have edited or switched the plan meanwhile, which queued another solve.
        unchanged = RevenuePlan.objects.filter(pk=plan.pk, revision=plan.revision)
        if unchanged.update(**changes):
            Quota.objects.bulk_update(quotas, ["planned", "shortfall"])
    return solution


def _worth(state: StoreState, plan: RevenuePlan) -> dict[str, Floats]:
    """What a sale is worth under each objective, by index. The last cell is for an empty place."""
    price = state.availability.price
    costs = dict(Product.objects.filter(store=state.store).values_list("pk", "cost"))
    margin = price - np.array([costs.get(pk) for pk in state.catalogue.pks.tolist()], np.float32)
    worth = {
        Objective.RELEVANCE.value: np.ones(len(price)),
        Objective.REVENUE.value: price,
        Objective.MARGIN.value: margin,
    }
    if not np.isfinite(worth[plan.objective]).any():
        needed = "a price and a cost" if plan.objective == Objective.MARGIN else "a price"
        raise ValidationError(f"No product has {needed}, so there is no {plan.objective} to plan.")
    return {name: floats(np.append(np.nan_to_num(values), 0)) for name, values in worth.items()}


def _problem(
    plan: RevenuePlan, quotas: list[Quota], choices: Options, worth: Floats, supply: Floats
) -> Problem:
    values = np.where(choices.products >= 0, choices.chances * worth[choices.products], -np.inf)
    minimum, maximum = np.zeros(values.shape[1]), np.full(values.shape[1], np.inf)
    for at, quota in enumerate(quotas):
        minimum[at] = max(quota.minimum - quota.shown, 0)
        maximum[at] = quota.room
    return Problem(values, supply, minimum, maximum, plan.places)


def _outlook(
    plan: RevenuePlan,
    choices: Options,
    worth: dict[str, Floats],
    supply: Floats,
    solution: Solution,
) -> dict[str, Any]:
    """What the plan's places are expected to sell in 1,000 visits, without the plan and with it."""
    visits = 1_000 * supply / (supply.sum() or 1)
    usual = _usual_cells(choices)
    expected = {
        name: [
            float(visits @ (shares * choices.chances * values[choices.products]).sum(axis=1))
            for shares in (usual, solution.shares)
        ]
        for name, values in worth.items()
    }
    sales = plan.calibration["fitted"]["sales"]
    return {"expected": expected, "lists": float(supply.sum()), "sales": sales}


def _usual_cells(choices: Options) -> Floats:
    usual = np.zeros(choices.products.shape, bool)
    for column in choices.usual.T:
        usual |= (choices.products == column[:, None]) & (choices.products >= 0)
    return usual


def _allocation(
    state: StoreState, customers: Ints, choices: Options, solution: Solution, promoted: int
) -> Allocation:
    """Leaves out what the customer would see anyway, so that the list still follows their visit."""
    pinned = solution.shares > FAINTEST_SHARE
    pinned[:, promoted:] &= ~_usual_cells(choices)[:, promoted:]
    starts = np.concatenate([[0], pinned.sum(axis=1).cumsum()])
    products = state.catalogue.pks[choices.products[pinned]]
    return Allocation(customers, starts, products, floats(solution.shares[pinned]))
