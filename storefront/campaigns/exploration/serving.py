"""Puts one new product into a list, in some visits. The likelier it suits, the more often."""

import secrets
from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Sum

from recommender.arrays import NO_INTS, Floats, Ints, ints, top
from recommender.exploration import explore
from recommender.query import Query
from recommender.scores import ReasonType
from storefront.campaigns.draws import digest, draw
from storefront.campaigns.models import TrialStats
from storefront.serving.models import Placement
from storefront.serving.models.rules import today
from storefront.serving.pipeline.frequency_cap import capped
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import Item, ListRequest, Recommendations
from storefront.serving.pipeline.rules import match_rules
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.new_products import new_products
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

ENGINE = "explore"  # in the log, in place of an engine's name
MIN_SHARE, MAX_SHARE = 0.15, 0.6  # of visits: for an unrelated product, and for a sibling
MIN_LENGTH, POSITION = 4, 2
MAX_CANDIDATES, PROFILE_PRODUCTS = 500, 200
SIBLING_COSINE = 0.5  # counts as a likeness of 1
NAMED_LIKENESS = 0.5  # from here on, the reason names the shopper's product
FAIR_TRIAL, MIN_CLICK_RATE = 1_000, 0.005


@dataclass(frozen=True)
class Candidates:
    """New products by index, oldest first, and how their trials have gone."""

    products: Ints
    impressions: Floats
    clicks: Floats


def explores(placement: Placement) -> bool:
    if placement.kind == "for-you":
        return placement.explore is not False
    return placement.kind == "api" and bool(placement.explore)


def with_new_product(
    shopper: ShopperContext, request: ListRequest, found: Recommendations
) -> Recommendations:
    """The list with a new product behind its pins, if this visit is one that explores."""
    state, items = shopper.state, found.items
    by_score = request.threshold is not None and not state.engines.rated  # it has no score yet
    if request.top < MIN_LENGTH or by_score or not len((new := _candidates(state)).products):
        return found
    visit = shopper.visit or (shopper.customer_id and f"{shopper.customer_id} {today(state.store)}")
    occasion = request.placement, visit or secrets.token_hex(8)
    pinned = sum(item.reason_type == ReasonType.FEATURED for item in items)
    if (drawn := draw("share", *occasion)) >= MAX_SHARE or pinned >= request.top:
        return found
    likeness, liked = _likeness(shopper, new.products)
    seed = int(digest(*occasion), 16)
    ranked = new.products[explore(new.impressions, new.clicks, likeness, len(likeness), seed)]
    if (item := _first_allowed(shopper, request, items, ranked)) is None:
        return found
    at = int(new.products.searchsorted(item.product))
    if drawn >= MIN_SHARE + (MAX_SHARE - MIN_SHARE) * likeness[at]:
        return found
    reason, position = "New in the store", min(max(POSITION, pinned), len(items))
    if likeness[at] >= NAMED_LIKENESS and state.availability.visible[liked[at]]:
        reason = f"New, and similar to {state.catalogue.names[liked[at]]}"
    score = items[position - 1].score if items else item.score  # scores stay in their order
    item = item._replace(engine=ENGINE, reason=reason, score=score)
    return replace(found, items=[*items[:position], item, *items[position:]][: request.top])


def _first_allowed(
    shopper: ShopperContext, request: ListRequest, items: list[Item], ranked: Ints
) -> Item | None:
    """Asks the pipeline, so that rules, filters and exclusions hold as for any other product."""
    state, buried = shopper.state, match_rules(shopper, request).bury
    late = np.concatenate([ints(capped(shopper, request)), *(each.products for each in buried)])
    ranked = ranked[~np.isin(ranked, late)]
    if request.among is not None:
        ranked = ranked[np.isin(ranked, request.among)]
    names = {item.name for item in items}
    among = [each for each in ranked.tolist() if state.catalogue.names[each] not in names]
    if not among:
        return None
    one = replace(request, among=among, in_order=ReasonType.NEW, top=1, pins=(), follow_visit=False)
    asked_within = request.context or request.keywords
    reached = max((item.level for item in items), default=0)
    allowed = recommend(shopper, one).items
    return next((item for item in allowed if not asked_within or item.level <= reached), None)


def _likeness(shopper: ShopperContext, products: Ints) -> tuple[Floats, Ints]:
    """Each product's likeness in words to the nearest of the shopper's, and which that is."""
    query = Query(shopper.history, viewed=shopper.viewed, basket=shopper.basket)
    liked, weights = query.liked(shopper.state.store.scale, half_life=30)
    likeness, nearest = np.zeros(len(products)), np.zeros(len(products), int)
    if not len(liked):
        return likeness, nearest
    vectors = shopper.state.words.vectors  # it may lag behind the catalogue
    liked, known = liked[top(weights, PROFILE_PRODUCTS)], products < vectors.shape[0]
    if len(liked := liked[liked < vectors.shape[0]]):
        cosines = (vectors[products[known]] @ vectors[liked].T).toarray()
        cosines[products[known, None] == liked] = 0
        likeness[known], nearest[known] = cosines.max(axis=1), liked[cosines.argmax(axis=1)]
    return (likeness / SIBLING_COSINE).clip(0, 1), nearest


@part(Input.SETTINGS, Input.CATALOGUE, Input.ENGINES)
def _candidates(state: StoreState) -> Candidates:
    """Products that are new or that no engine knows, unless shoppers have kept ignoring them."""
    snapshot, size = state.engines.snapshot, len(state.catalogue)
    products = NO_INTS
    if snapshot:
        unknown = np.arange(snapshot.data.n_products, size)
        products = np.union1d(unknown, ints(new_products(state).later))[-MAX_CANDIDATES:]
    counts = np.zeros((2, len(products)))
    if len(products):
        stats = TrialStats.objects.filter(store=state.store).values_list("product__index")
        sums = {at: row for at, *row in stats.annotate(Sum("impressions"), Sum("clicks"))}
        counts = np.array([sums.get(at, [0, 0]) for at in products.tolist()], float).T
    kept = (counts[0] < FAIR_TRIAL) | (counts[1] >= MIN_CLICK_RATE * counts[0])
    return Candidates(products[kept], *counts[:, kept])
