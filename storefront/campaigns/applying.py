"""Applies promotions, experiments and the revenue plan to a placement's request."""

from dataclasses import replace

from django.utils import timezone

from storefront.campaigns.draws import draw
from storefront.campaigns.models import Experiment, PromotionList
from storefront.campaigns.models.analytics import HIDDEN, NO_PLAN
from storefront.campaigns.plans.serving import apply_plan
from storefront.serving.models import Placement
from storefront.serving.models.rules import today
from storefront.serving.pipeline.placements import PROMOTIONS
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState


def apply_campaigns(
    shopper: ShopperContext, placement: Placement, request: ListRequest
) -> tuple[ListRequest | None, str]:
    """The request to serve, or None for no list, and the tag of the shopper's experiment arm."""
    if placement.kind == PROMOTIONS and request.among is None:
        if not (among := on_promotion(shopper.state)):
            return None, ""
        request = replace(request, among=among)
    setting = tag = ""
    if experiment := _experiment(shopper, placement, request):
        arm = arm_of(experiment, shopper)
        setting = experiment.setting_a if arm == "a" else experiment.setting_b
        tag = experiment.tag(arm)
        if setting not in ("", HIDDEN, NO_PLAN):
            request = replace(request, engine=setting)
    if setting == HIDDEN:
        return None, tag
    return apply_plan(shopper, request, pins=setting != NO_PLAN), tag


def on_promotion(state: StoreState) -> list[int]:
    """The products of every list that the shop shows today."""
    day, lists = today(state.store), _promotion_lists(state)
    return [product for saved, products in lists if saved.runs_on(day) for product in products]


def arm_of(experiment: Experiment, shopper: ShopperContext) -> str:
    """A customer keeps their arm on every device; a guest keeps it for the visit."""
    who = shopper.customer_id if shopper.customer_pk else f"|{shopper.visit}"
    return "a" if draw(experiment.salt, who) < 0.5 else "b"


def _experiment(
    shopper: ShopperContext, placement: Placement, request: ListRequest
) -> Experiment | None:
    """The running experiment, unless the log cannot follow them or the caller named an engine."""
    experiments = _experiments(shopper.state).get(placement.name)
    if not experiments or not shopper.personalised or not (shopper.customer_pk or shopper.visit):
        return None
    if request.engine != placement.engine:
        return None
    now = timezone.now()
    return next((experiment for experiment in experiments if experiment.runs_at(now)), None)


@part(Input.SETTINGS, Input.CATALOGUE)
def _promotion_lists(state: StoreState) -> list[tuple[PromotionList, list[int]]]:
    lists, find = (
        PromotionList.objects.filter(store=state.store, in_shop=True),
        state.catalogue.find_pks,
    )
    return [(saved, find(saved.products.values_list("pk", flat=True))) for saved in lists]


@part(Input.SETTINGS)
def _experiments(state: StoreState) -> dict[str, list[Experiment]]:
    started = Experiment.objects.filter(store=state.store, started_at__isnull=False)
    by_placement: dict[str, list[Experiment]] = {}
    for experiment in started.filter(stopped_at=None):
        by_placement.setdefault(experiment.placement, []).append(experiment)
    return by_placement
