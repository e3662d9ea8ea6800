"""Serves in proportion to the revenue plan."""

import io
import random
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints
from storefront.campaigns.draws import draw, in_proportion
from storefront.campaigns.models import RevenuePlan
from storefront.serving.models.rules import today
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

ANYONE = 0  # stands for guests, and for customers whom the plan has not met
PLACEMENTS = "for-you", "complete-basket", "after-checkout", "no-results", "api"


@dataclass(frozen=True)
class Allocation:
    """The share of each customer's lists that each product leads. Both are primary keys."""

    customers: Ints  # sorted; those of `starts`
    starts: Ints  # where each one's products begin, and where the last one's end
    products: Ints
    shares: Floats

    def packed(self) -> bytes:
        np.savez(file := io.BytesIO(), **vars(self))
        return file.getvalue()

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        return cls(**np.load(io.BytesIO(packed)))

    def of(self, customer_pk: int) -> list[tuple[int, float]]:
        at = int(self.customers.searchsorted(customer_pk))
        if at == len(self.customers) or self.customers[at] != customer_pk:
            at = ANYONE
        cells = slice(self.starts[at], self.starts[at + 1])
        return list(zip(self.products[cells].tolist(), self.shares[cells].tolist(), strict=True))


@dataclass(frozen=True)
class RunningPlan:
    plan: RevenuePlan
    allocation: Allocation | None
    capped: frozenset[int]  # these appear only where the plan puts them
    full: frozenset[int]


def apply_plan(shopper: ShopperContext, request: ListRequest, pins: bool = True) -> ListRequest:
    """Pins what the plan allots to this shopper, and leaves out what it holds back."""
    find = shopper.state.catalogue.find_pks
    for running in _running_plans(shopper.state).get(request.placement, ()):
        if running.plan.runs_on(today(shopper.state.store)):
            narrowed = request.among is not None or request.keywords or request.context
            if narrowed or not pins:
                return replace(request, exclude=[*request.exclude, *find(running.full)])
            chosen = _drawn(shopper, running)
            left_out = find(running.capped.difference(chosen))
            return replace(request, pins=find(chosen), exclude=[*request.exclude, *left_out])
    return request


def _drawn(shopper: ShopperContext, running: RunningPlan) -> list[int]:
    if running.allocation is None:
        return []
    who = shopper.customer_pk if shopper.personalised else None
    drawn = draw(running.plan.pk, shopper.visit) if shopper.visit else random.random()
    chosen = in_proportion(running.allocation.of(who or ANYONE), drawn)
    return [pk for pk in chosen if pk not in running.full]


@part(Input.SETTINGS)
def _running_plans(state: StoreState) -> dict[str, list[RunningPlan]]:
    plans = RevenuePlan.objects.filter(
        store=state.store, active=True, ends_on__gte=today(state.store)
    )
    by_placement: dict[str, list[RunningPlan]] = {}
    for plan in plans:
        capped = plan.quotas.filter(maximum__isnull=False)
        running = RunningPlan(
            plan,
            Allocation.unpacked(bytes(plan.allocation)) if plan.allocation else None,
            frozenset(quota.product_id for quota in capped),
            frozenset(quota.product_id for quota in capped if quota.full),
        )
        by_placement.setdefault(plan.placement, []).append(running)
    return by_placement
