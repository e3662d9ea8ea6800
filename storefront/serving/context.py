"""Where to look, nearest first: the climb through the category lattice (report §4)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recommender.arrays import NO_INTS, Ints, is_in, row
from storefront.serving.ask import Ask
from storefront.serving.shopper import Shopper

CONTEXT_PRODUCTS = 6


@dataclass(frozen=True)
class Scope:
    level: int
    categories: Ints  # none for the whole store
    candidates: Ints | None  # shelf places, sorted; None for everything


def visit_context(shopper: Shopper) -> Ints:
    """The lowest categories of what this visit last viewed, liked, bought or has in its basket.

    A category that few of those products share, such as one film's decade, is left out.
    """
    lattice, events = shopper.state.shelf.lattice, shopper.visit_history
    liked = events.interest(shopper.state.store.scale) > 0
    given = shopper.viewed[~is_in(shopper.viewed, events.product)]
    latest_first = np.concatenate([shopper.basket, events.product[liked], given])[::-1].tolist()
    products = np.array(list(dict.fromkeys(latest_first))[:CONTEXT_PRODUCTS], np.int32)
    lowest = lattice.lowest(products)
    listings = [NO_INTS, *(row(lattice.product_categories, product)[0] for product in products)]
    shared = np.bincount(np.concatenate(listings), minlength=len(lattice.paths))[lowest]
    return lowest.compress(2 * shared > shared.max(initial=0))


def scopes(shopper: Shopper, ask: Ask, limit: Ints | None) -> Iterator[Scope]:
    """Each level of the context and then the whole store, within `limit` and the keywords."""
    shelf = shopper.state.shelf
    context = shelf.find_categories(ask.context) if ask.context else NO_INTS
    if ask.follow_visit and not ask.context:
        context = visit_context(shopper)
    tiers: list[Ints | None] = [limit]
    if ask.keywords.strip():
        matches = shelf.words.matching(shelf.words.known(ask.keywords))
        tiers = [within(tier, limit) for tier in matches]
    levels = [*shelf.lattice.levels(context)] if len(context) else []
    for tier in tiers:
        for level, categories in enumerate(levels):
            yield Scope(level, categories, within(shelf.lattice.products_in(categories), tier))
        yield Scope(len(levels), NO_INTS, tier)


def within(places: Ints, limit: Ints | None) -> Ints:
    return places if limit is None else np.intersect1d(places, limit, assume_unique=True)
