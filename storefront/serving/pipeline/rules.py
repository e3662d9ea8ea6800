"""Works out what the merchandisers' rules do to one request."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from recommender.arrays import Ints, Mask
from storefront.serving.models.rules import Rule, today
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.segments import in_category, read_segments
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.catalogue import CatalogueIndex
from storefront.serving.runtime.state import StoreState

Condition = Callable[[ShopperContext, ListRequest], bool]


@dataclass(frozen=True)
class Effect:
    rule: str
    places: Ints  # on the shelf, sorted
    factor: float = 1


@dataclass
class RuleEffects:
    """The effects of the rules that match, each list in order of precedence."""

    block: list[Effect] = field(default_factory=list)
    restrict: list[Effect] = field(default_factory=list)
    pin: list[Effect] = field(default_factory=list)
    bury: list[Effect] = field(default_factory=list)
    boost: list[Effect] = field(default_factory=list)

    def admits(self, places: Ints) -> Mask:
        """Which of these pass every block and restriction."""
        admitted = np.ones(len(places), bool)
        for effect in self.block:
            admitted &= ~np.isin(places, effect.places)
        for effect in self.restrict:
            admitted &= np.isin(places, effect.places)
        return admitted


@dataclass(frozen=True)
class ReadyRule:
    action: str
    effect: Effect
    conditions: list[Condition]

    def matches(self, shopper: ShopperContext, ask: ListRequest) -> bool:
        return all(holds(shopper, ask) for holds in self.conditions)


def match_rules(shopper: ShopperContext, ask: ListRequest) -> RuleEffects:
    effects = RuleEffects()
    for rule in shopper.state.held(read_rules).values() if ask.rules else ():
        if rule.matches(shopper, ask):
            getattr(effects, rule.action).append(rule.effect)
    return effects


def read_rules(state: StoreState) -> dict[int, ReadyRule]:
    rules = Rule.objects.filter(store=state.store, enabled=True)
    return {
        rule.pk: ready(
            state,
            rule,
            [product.pk for product in rule.products.all()],
            [category.pk for category in rule.categories.all()],
        )
        for rule in rules.prefetch_related("products", "categories")
    }


def ready(
    state: StoreState, rule: Rule, products: Iterable[int], categories: Iterable[int]
) -> ReadyRule:
    """The rule may be unsaved, so its products and categories are given apart."""
    shelf = state.shelf
    places = np.union1d(
        shelf.find(products), shelf.lattice.products_in(shelf.find_categories(categories))
    )
    effect = Effect(rule.name, places, rule.factor)
    return ReadyRule(rule.action, effect, list(_conditions(state, rule)))


def trying(state: StoreState, pk: int | None, draft: ReadyRule) -> StoreState:
    """A private copy of the state, as it would be with this rule saved."""
    rules = state.held(read_rules) | {pk or sys.maxsize: draft}
    return replace(state, _held={read_rules: dict(sorted(rules.items()))})


def _conditions(state: StoreState, rule: Rule) -> Iterator[Condition]:
    """The cheapest first."""
    shelf = state.shelf
    if rule.placement:
        yield lambda _, ask: ask.placement == rule.placement
    elif rule.action == Rule.Action.PIN:
        # A pin would make "Recently viewed", "Bought together" or a search untrue.
        yield lambda _, ask: not (ask.in_order or ask.only or ask.keywords)
    elif rule.action == Rule.Action.RESTRICT:
        yield lambda _, ask: not ask.in_order
    if rule.starts_on or rule.ends_on:
        yield lambda _, __: rule.runs_on(today(state.store))
    if rule.page_category_id:
        yield _on_pages_of(shelf, rule.page_category_id)
    if rule.basket_product_id:
        place = set(shelf.find([rule.basket_product_id]).tolist())
        yield lambda shopper, _: not place.isdisjoint(shopper.basket.tolist())
    if rule.basket_category_id:
        listed = in_category(shelf, rule.basket_category_id)
        yield lambda shopper, _: bool(listed[shopper.basket].any())
    if rule.segment_id:
        members = state.held(read_segments).get(rule.segment_id, ())
        yield lambda shopper, _: shopper in members


def _on_pages_of(shelf: CatalogueIndex, category_pk: int) -> Condition:
    below = np.zeros(len(shelf.category_pks), bool)
    below[shelf.find_categories([category_pk])] = True
    while ((children := shelf.lattice.parents @ below > 0) & ~below).any():
        below |= children
    categories = set(shelf.category_pks[below].tolist())
    products = set(shelf.pks[in_category(shelf, category_pk)[:-1]].tolist())
    return lambda _, ask: (
        not (
            categories.isdisjoint(ask.context) and products.isdisjoint([*ask.like, *ask.along_with])
        )
    )
