"""What a plan could show each customer, and the chance that it sells."""

from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from recommender import registry
from recommender.analyzer.auto import Auto
from recommender.arrays import Floats, Ints, positions
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine
from recommender.planning.chances import (
    OWN_PRODUCTS,
    Calibration,
    past_trials,
    popular_chances,
    scores_of,
)
from recommender.query import Query
from storefront.campaigns.models import RevenuePlan
from storefront.customers.models import Customer
from storefront.serving.pipeline.placements import placement_settings
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.rules import match_rules
from storefront.serving.pipeline.shopper import ShopperContext, load_context
from storefront.serving.runtime.state import Model, StoreState

RELEARN_UP_TO_EVENTS = 100_000


@dataclass(frozen=True)
class Options:
    """Customers × the promoted products, and then each customer's own best of the others."""

    places: Ints  # on the shelf; -1 where it cannot be shown to them
    chances: Floats
    usual: Ints  # customers × the plan's places: what they would see without it, or -1


def options(
    state: StoreState, model: Model, plan: RevenuePlan, customer_pks: Ints, promoted_pks: list[int]
) -> Options:
    promoted = positions(state.shelf.pks, promoted_pks)
    shape = len(customer_pks), len(promoted) + OWN_PRODUCTS
    places, scores = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
    usual = np.full((len(customer_pks), plan.places), -1, np.int32)
    ids = dict(Customer.objects.filter(store=state.store).values_list("pk", "external_id"))
    settings = placement_settings(state, plan.placement)
    ask = ListRequest(
        settings.engine, OWN_PRODUCTS, threshold=settings.threshold, placement=plan.placement
    )
    for row, pk in enumerate(customer_pks.tolist()):
        shopper = load_context(state, ids.get(pk, ""))
        own = state.shelf.find(item.pk for item in recommend(shopper, ask).items)
        usual[row, : len(own)] = own[: plan.places]
        choices = np.concatenate([_allowed(shopper, ask, promoted), own[~np.isin(own, promoted)]])
        places[row, : len(choices)] = choices
        scores[row] = _scores(shopper, model, places[row])
    calibration = _calibration(model, plan, promoted)
    chances = calibration.chances(scores, np.append(state.shelf.price, np.nan)[places])
    unknown = ~scores.any(axis=1)
    chances[unknown] = popular_chances(model.frame.data)[model.frame.to_data[places[unknown]]]
    return Options(places, chances.astype(np.float32), usual)


def _allowed(shopper: ShopperContext, ask: ListRequest, promoted: Ints) -> Ints:
    history = shopper.history
    allowed = shopper.state.shelf.offered_or_gone[promoted]
    allowed &= match_rules(shopper, ask).admits(promoted)
    allowed &= ~np.isin(promoted, Query(history).excluded)
    return np.where(allowed, promoted, -1)


def _scores(shopper: ShopperContext, model: Model, places: Ints) -> Floats:
    frame = model.frame
    query = replace(shopper.query(frame), candidates=np.unique(frame.known(places)))
    return scores_of(model.engine, query)[frame.to_data[places]]


def _calibration(model: Model, plan: RevenuePlan, promoted: Ints) -> Calibration:
    """Learnt once for each build, since it fits the engine again on the earlier store."""
    if plan.calibration.get("build") != model.build.folder:
        trials = past_trials(
            model.engine.data, partial(_refitted, model.engine), model.frame.known(promoted)
        )
        plan.calibration = {"build": model.build.folder, "fitted": asdict(Calibration.fit(trials))}
        RevenuePlan.objects.filter(pk=plan.pk).update(calibration=plan.calibration)
    return Calibration(**plan.calibration["fitted"])


def _refitted(engine: Engine, earlier: Dataset) -> Engine:
    """On a large store `auto` keeps its blend, since learning takes most of a build's memory.

    The blend has then seen some of the sales that judge it, which flatters a small store too much.
    """
    config = engine.config.model_dump()
    if not isinstance(engine, Auto) or len(earlier.events) <= RELEARN_UP_TO_EVENTS:
        return registry.fit(engine.name, earlier, config)
    unlearned = registry.fit(engine.name, earlier, config | {"learn": False})
    assert isinstance(unlearned, Auto)
    return replace(unlearned, selections=engine.selections)
