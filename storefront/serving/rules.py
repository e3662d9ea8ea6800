"""Works out what the merchandisers' rules do to one request."""

from dataclasses import dataclass, field

import numpy as np

from recommender.arrays import Ints
from storefront.serving.ask import Ask
from storefront.serving.models import Rule
from storefront.serving.shopper import Shopper
from storefront.serving.state import StoreState


@dataclass(frozen=True)
class Effect:
    rule: str
    places: Ints  # on the shelf, sorted
    factor: float = 1


@dataclass
class Steering:
    """The effects of the rules that match, each list in order of precedence."""

    block: list[Effect] = field(default_factory=list)
    restrict: list[Effect] = field(default_factory=list)
    pin: list[Effect] = field(default_factory=list)
    bury: list[Effect] = field(default_factory=list)
    boost: list[Effect] = field(default_factory=list)


def steer(shopper: Shopper, ask: Ask) -> Steering:
    steering = Steering()
    for rule, effect in shopper.state.held(_read_rules) if ask.rules else ():
        getattr(steering, rule.action).append(effect)
    return steering


def _read_rules(state: StoreState) -> list[tuple[Rule, Effect]]:
    shelf = state.shelf
    rules = Rule.objects.filter(store=state.store, enabled=True)
    effects = []
    for rule in rules.prefetch_related("products", "categories"):
        named = shelf.find(product.pk for product in rule.products.all())
        categories = shelf.find_categories(category.pk for category in rule.categories.all())
        places = np.union1d(named, shelf.lattice.products_in(categories))
        effects.append((rule, Effect(rule.name, places, rule.factor)))
    return effects
