"""Serves in proportion to the revenue plan."""

import io
import random
import time
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints
from recommender.data.clock import DAY
from storefront.campaigns.draws import digest, draw, in_proportion
from storefront.campaigns.models import Quota, RevenuePlan
from storefront.campaigns.reservations import reserve
from storefront.serving.models.rules import today
from storefront.serving.pipeline.request import Item, ListRequest
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

ANYONE = 0  # stands for guests, and for customers whom the plan has not met
# The kinds of placement that may hold any product. In the others a pin would belie the title.
PLANNED_KINDS = "for-you", "complete-basket", "after-checkout", "no-results", "api"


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
    capped: dict[int, int]  # the quota of each product with a maximum; only the plan shows these
    full: frozenset[int]


def apply_plan(shopper: ShopperContext, request: ListRequest, pins: bool = True) -> ListRequest:
    """Pins what the plan allots to this shopper, and leaves out what it holds back."""
    if (running := _plan_of(shopper.state, request.placement)) is None:
        return request
    find = shopper.state.catalogue.find_pks
    if request.among is not None or request.keywords or request.context or not pins:
        return replace(request, exclude=[*request.exclude, *find(running.full)])
    chosen = _drawn(shopper, running)
    left_out = find(running.capped.keys() - chosen)
    return replace(request, pins=find(chosen), exclude=[*request.exclude, *left_out])


def over_quota(shopper: ShopperContext, placement: str, tag: str, items: list[Item]) -> list[int]:
    """Reserves the list's products that have a maximum, or returns those that have reached it."""
    if (running := _plan_of(shopper.state, placement)) is None or not running.capped:
        return []
    pks = {item.product: shopper.state.catalogue.pks.item(item.product) for item in items}
    quotas = {running.capped[pk]: product for product, pk in pks.items() if pk in running.capped}
    if not quotas:
        return []
    # As in the log, the same list again in a visit and a day is one impression.
    visit = (shopper.personalised and shopper.visit) or random.random()
    key = digest(running.plan.pk, int(time.time()) // DAY, shopper.customer_pk, visit, tag, *pks)
    return [quotas[pk] for pk in reserve(key, Quota, quotas)]


def _plan_of(state: StoreState, placement: str) -> RunningPlan | None:
    plans = _running_plans(state).get(placement, ())
    return next((each for each in plans if each.plan.runs_on(today(state.store))), None)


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
            {quota.product_id: quota.pk for quota in capped},
            frozenset(quota.product_id for quota in capped if quota.full),
        )
        by_placement.setdefault(plan.placement, []).append(running)
    return by_placement
