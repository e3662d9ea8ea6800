"""Where to look, nearest first: the climb through the category lattice (report §4)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from django.utils.functional import cached_property

from recommender.arrays import Ints
from recommender.data.lattice import Lattice
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import ShopperContext


@dataclass
class Scope:
    lattice: Lattice
    level: int
    categories: Sequence[int]  # none for the whole store
    limit: Ints | None

    @cached_property
    def candidates(self) -> Ints | None:
        """Shelf places, sorted; None for everything. Most climbs never need the upper levels'."""
        if not self.categories:
            return self.limit
        return within(self.lattice.products_in(self.categories), self.limit)


def scopes(shopper: ShopperContext, ask: ListRequest, limit: Ints | None) -> Iterator[Scope]:
    """Each level of the context and then the whole store, within `limit` and the keywords."""
    shelf, context = shopper.state.shelf, []
    if ask.context:
        context = shelf.find_categories(ask.context).tolist()
    elif ask.follow_visit:
        context = shopper.visit_context
    tiers: list[Ints | None] = [limit]
    if ask.keywords.strip():
        matches = shelf.words.matching(shelf.words.known(ask.keywords))
        tiers = [within(tier, limit) for tier in matches]
    levels = [*shelf.lattice.levels(context), []]
    for tier in tiers:
        for level, categories in enumerate(levels):
            yield Scope(shelf.lattice, level, categories, tier)


def within(places: Ints, limit: Ints | None) -> Ints:
    return places if limit is None else np.intersect1d(places, limit, assume_unique=True)
