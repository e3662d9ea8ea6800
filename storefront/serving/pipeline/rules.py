"""Works out what the merchandisers' rules do to one request."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from recommender.arrays import Ints, Mask, distinct, ints
from recommender.scores import ReasonType
from storefront.catalogue.models import Category, Product
from storefront.serving.models.rules import Rule, today
from storefront.serving.pipeline.filters import PAGE, Filter, passing, saved_filters
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.segments import in_category, segments
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.catalogue import CatalogueIndex
from storefront.serving.runtime.parts import Cell, Input, part
from storefront.serving.runtime.state import StoreState

Condition = Callable[[ShopperContext, ListRequest], bool]


@dataclass(frozen=True)
class Effect:
    rule: str
    products: Ints  # sorted
    factor: float = 1


@dataclass
class RuleEffects:
    """The effects of the rules that match, each list in order of precedence."""

    block: list[Effect] = field(default_factory=list)
    restrict: list[Effect] = field(default_factory=list)
    pin: list[Effect] = field(default_factory=list)
    bury: list[Effect] = field(default_factory=list)
    boost: list[Effect] = field(default_factory=list)

    def admits(self, products: Ints) -> Mask:
        """Which of these pass every block and restriction."""
        admitted = np.ones(len(products), bool)
        for effect in self.block:
            admitted &= ~np.isin(products, effect.products)
        for effect in self.restrict:
            admitted &= np.isin(products, effect.products)
        return admitted


@dataclass(frozen=True)
class CompiledRule:
    action: str
    effect: Effect
    conditions: list[Condition]
    filters: tuple[Filter, ...] = ()

    def effect_on(self, state: StoreState, request: ListRequest) -> Effect:
        """Filters are applied at each request, since prices and stock change all day."""
        if not self.filters:
            return self.effect
        targets = passing(state, self.filters, request.page_products)
        targets[self.effect.products] = True
        return replace(self.effect, products=ints(targets.nonzero()[0]))

    def matches(self, shopper: ShopperContext, request: ListRequest) -> bool:
        return all(holds(shopper, request) for holds in self.conditions)


def match_rules(shopper: ShopperContext, request: ListRequest) -> RuleEffects:
    effects = RuleEffects()
    for rule in active_rules(shopper.state).values() if request.rules else ():
        if rule.matches(shopper, request):
            getattr(effects, rule.action).append(rule.effect_on(shopper.state, request))
    return effects


@part(Input.SETTINGS, Input.CATALOGUE)
def active_rules(state: StoreState) -> dict[int, CompiledRule]:
    rules = Rule.objects.filter(store=state.store, enabled=True)
    return {
        rule.pk: compile_rule(state, rule, rule.products.all(), rule.categories.all())
        for rule in rules.prefetch_related("products", "categories")
    }


def compile_rule(
    state: StoreState, rule: Rule, products: Iterable[Product], categories: Iterable[Category]
) -> CompiledRule:
    """Turns a rule into arrays and tests. It may be unsaved, so its targets are given apart."""
    named = ints(state.catalogue.find_pks(product.pk for product in products))
    listed = state.catalogue.in_categories(category.pk for category in categories)
    effect = Effect(rule.name, distinct(named, listed), rule.factor)
    filters = saved_filters(rule.filters)
    return CompiledRule(rule.action, effect, list(_conditions(state, rule)), filters)


def with_rules(state: StoreState, rules: dict[int, CompiledRule]) -> StoreState:
    """A private copy of the state in which these rules are the active ones, for a preview."""
    private = state.changed()
    private.parts[active_rules] = Cell(dict(sorted(rules.items())))
    return private


def _conditions(state: StoreState, rule: Rule) -> Iterator[Condition]:
    """The rule's tests, the cheapest first."""
    store, catalogue = state.store, state.catalogue
    if rule.placement:
        yield lambda _, request: request.placement == rule.placement
    elif rule.action == Rule.Action.PIN:
        # A pin would make "Recently viewed", "Bought together" or a search untrue.
        yield lambda _, request: not (request.in_order or request.only or request.keywords)
    elif rule.action == Rule.Action.RESTRICT:
        yield lambda _, request: request.in_order != ReasonType.SEEN
    if any(PAGE in each.values for each in saved_filters(rule.filters)):
        yield lambda _, request: bool(request.page_products)
    if rule.starts_on or rule.ends_on:
        yield lambda _, __: rule.runs_on(today(store))
    if rule.page_category_id:
        yield _on_pages_of(catalogue, rule.page_category_id)
    if rule.basket_product_id:
        product = set(catalogue.find_pks([rule.basket_product_id]))
        yield lambda shopper, _: not product.isdisjoint(shopper.basket.tolist())
    if rule.basket_category_id:
        listed = in_category(catalogue, rule.basket_category_id)
        yield lambda shopper, _: bool(listed[shopper.basket].any())
    if rule.segment_id:
        members = segments(state).get(rule.segment_id, ())
        yield lambda shopper, _: shopper in members


def _on_pages_of(catalogue: CatalogueIndex, category_pk: int) -> Condition:
    below = np.zeros(len(catalogue.category_pks), bool)
    below[catalogue.find_categories([category_pk])] = True
    while ((children := catalogue.lattice.parents @ below > 0) & ~below).any():
        below |= children
    categories = set(catalogue.category_pks[below].tolist())
    products = set(catalogue.in_categories([category_pk]).tolist())

    def holds(_: ShopperContext, request: ListRequest) -> bool:
        about = chain(request.page_products, request.like, request.along_with)
        return not (categories.isdisjoint(request.context) and products.isdisjoint(about))

    return holds
