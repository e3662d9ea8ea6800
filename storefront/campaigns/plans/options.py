"""What a plan could show each customer, and the chance that it sells."""

from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from recommender import registry
from recommender.analyzer.auto import Auto
from recommender.arrays import Floats, Ints, ints
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine, StoreOptions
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
from storefront.serving.models.builds import engine_options
from storefront.serving.pipeline.filters import PAGE, passing, saved_filters
from storefront.serving.pipeline.placements import placement_named
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.rules import match_rules
from storefront.serving.pipeline.shopper import ShopperContext, load_context
from storefront.serving.runtime.engines import LoadedEngine
from storefront.serving.runtime.state import StoreState

RELEARN_UP_TO_EVENTS = 100_000


@dataclass(frozen=True)
class Options:
    """Customers × the promoted products, and then each customer's own best of the others."""

    products: Ints  # -1 where it cannot be shown to them
    chances: Floats
    usual: Ints  # customers × the plan's places: what they would see without it, or -1


def options(
    state: StoreState,
    loaded: LoadedEngine,
    plan: RevenuePlan,
    customer_pks: Ints,
    promoted_pks: list[int],
) -> Options:
    promoted = state.catalogue.indices_of(np.array(promoted_pks, np.int64))
    shape = len(customer_pks), len(promoted) + OWN_PRODUCTS
    products, scores = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
    usual = np.full((len(customer_pks), plan.places), -1, np.int32)
    ids = dict(Customer.objects.filter(store=state.store).values_list("pk", "external_id"))
    settings = placement_named(state, plan.placement)
    filters = [each for each in saved_filters(settings.filters) if PAGE not in each.values]
    request = ListRequest(
        settings.engine,
        OWN_PRODUCTS,
        filtered=ints(passing(state, filters, ()).nonzero()[0]) if filters else None,
        threshold=settings.threshold,
        placement=plan.placement,
    )
    for row, pk in enumerate(customer_pks.tolist()):
        shopper = load_context(state, ids.get(pk, ""))
        own = ints([item.product for item in recommend(shopper, request).items])
        usual[row, : len(own)] = own[: plan.places]
        choices = np.r_[_allowed(shopper, request, promoted), own[~np.isin(own, promoted)]]
        products[row, : len(choices)] = choices
        scores[row] = _scores(shopper, loaded, products[row])
    calibration = _calibration(loaded, plan, promoted[promoted >= 0])
    chances = calibration.chances(scores, _at(state.availability.price, products, np.nan))
    unknown = ~scores.any(axis=1)
    popular = popular_chances(loaded.snapshot.data)
    chances[unknown] = _at(popular, products[unknown], popular[-1])
    return Options(products, chances.astype(np.float32), usual)


def _at(values: Floats, products: Ints, otherwise: float = 0) -> Floats:
    """Each product's value. An empty place, or a product newer than the values, has none."""
    known = (products >= 0) & (products < len(values))
    return np.where(known, values.take(products, mode="clip"), otherwise)


def _allowed(shopper: ShopperContext, request: ListRequest, promoted: Ints) -> Ints:
    allowed = _at(shopper.state.availability.offered, promoted, False)
    allowed &= match_rules(shopper, request).admits(promoted)
    if request.filtered is not None:
        allowed &= np.isin(promoted, request.filtered)
    allowed &= ~np.isin(promoted, Query(shopper.history).excluded)
    return np.where(allowed, promoted, -1)


def _scores(shopper: ShopperContext, loaded: LoadedEngine, products: Ints) -> Floats:
    candidates = np.unique(loaded.snapshot.known(products[products >= 0]))
    query = replace(shopper.query(loaded.snapshot), candidates=candidates)
    return _at(scores_of(loaded.engine, query), products)


def _calibration(loaded: LoadedEngine, plan: RevenuePlan, promoted: Ints) -> Calibration:
    """The map from scores to chances, learnt once a build since that takes a second fit."""
    if plan.calibration.get("build") != loaded.build.folder:
        trials = past_trials(
            loaded.engine.data,
            partial(_refitted, loaded.engine, engine_options(plan.store)),
            loaded.snapshot.known(promoted),
        )
        plan.calibration = {"build": loaded.build.folder, "fitted": asdict(Calibration.fit(trials))}
        RevenuePlan.objects.filter(pk=plan.pk).update(calibration=plan.calibration)
    return Calibration(**plan.calibration["fitted"])


def _refitted(engine: Engine, others: StoreOptions, earlier: Dataset) -> Engine:
    """The engine, fitted on the earlier store. On a large one `auto` keeps its blend, for memory.

    The blend has then seen some of the sales that judge it, which flatters a small store too much.
    """
    config = engine.config.model_dump()
    if not isinstance(engine, Auto) or len(earlier.events) <= RELEARN_UP_TO_EVENTS:
        return registry.fit(engine.name, earlier, config, others=others)
    unlearned = registry.fit(engine.name, earlier, config | {"learn": False}, others=others)
    assert isinstance(unlearned, Auto)
    return replace(unlearned, selections=engine.selections)
