"""Turns experiments, promotions and the revenue plan into plain arguments of `recommend()`."""

from dataclasses import replace

from django.utils import timezone

from storefront.campaigns.draws import draw
from storefront.campaigns.models import Experiment, PromotionList
from storefront.campaigns.models.proof import HIDDEN, NO_PLAN
from storefront.campaigns.plans.serving import planned
from storefront.serving.models.rules import today
from storefront.serving.pipeline.impressions import log_impression
from storefront.serving.pipeline.placements import placement_settings
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.state import StoreState

PROMOTIONS = "promotions"


def steered(shopper: ShopperContext, ask: ListRequest) -> ListRequest | None:
    """None hides the strip. No statement runs while the store is unchanged."""
    if ask.placement == PROMOTIONS and ask.among is None:
        if not (among := on_promotion(shopper.state)):
            return None
        ask = replace(ask, among=among)
    setting = ""
    if experiment := _experiment(shopper, ask):
        arm = arm_of(experiment, shopper)
        setting = experiment.setting_a if arm == "a" else experiment.setting_b
        engine = ask.engine if setting in ("", HIDDEN, NO_PLAN) else setting
        ask = replace(ask, engine=engine, tag=experiment.tag(arm))
    if setting == HIDDEN:
        log_impression(shopper, ask, [])  # they take part, though they see nothing
        return None
    return planned(shopper, ask, pins=setting != NO_PLAN)


def on_promotion(state: StoreState) -> list[int]:
    """The products of every list that the shop shows today."""
    day = today(state.store)
    return [pk for saved, pks in state.held(_read_promotions) if saved.runs_on(day) for pk in pks]


def arm_of(experiment: Experiment, shopper: ShopperContext) -> str:
    """A customer keeps their arm on every device; a guest keeps it for the visit."""
    who = shopper.customer_id if shopper.customer_pk else f"|{shopper.visit}"
    return "a" if draw(experiment.salt, who) < 0.5 else "b"


def _experiment(shopper: ShopperContext, ask: ListRequest) -> Experiment | None:
    """Leaves out those whom the log cannot follow, and a caller who named an engine."""
    experiments = shopper.state.held(_read_experiments).get(ask.placement)
    if not experiments or not ask.shown or not shopper.personalised:
        return None
    if not (shopper.customer_pk or shopper.visit):
        return None
    if ask.engine != placement_settings(shopper.state, ask.placement).engine:
        return None
    now = timezone.now()
    return next((experiment for experiment in experiments if experiment.runs_at(now)), None)


def _read_promotions(state: StoreState) -> list[tuple[PromotionList, list[int]]]:
    lists = PromotionList.objects.filter(store=state.store, in_shop=True)
    return [(saved, list(saved.products.values_list("pk", flat=True))) for saved in lists]


def _read_experiments(state: StoreState) -> dict[str, list[Experiment]]:
    started = Experiment.objects.filter(store=state.store, started_at__isnull=False)
    by_placement: dict[str, list[Experiment]] = {}
    for experiment in started.filter(stopped_at=None):
        by_placement.setdefault(experiment.placement, []).append(experiment)
    return by_placement
