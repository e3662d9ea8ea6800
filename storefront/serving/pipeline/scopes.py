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
        """Its products in order, or None for all. Most climbs never need the upper levels'."""
        if not self.categories:
            return self.limit
        return within(self.lattice.products_in(self.categories), self.limit)


def scopes(shopper: ShopperContext, request: ListRequest, limit: Ints | None) -> Iterator[Scope]:
    """Each level of the context and then the whole store, within `limit` and the keywords."""
    catalogue, context = shopper.state.catalogue, []
    if request.context:
        context = catalogue.find_categories(request.context)
    elif request.follow_visit:
        context = shopper.visit_context
    tiers: list[Ints | None] = [limit]
    if request.keywords.strip():
        words = shopper.state.words
        matches = words.matching(words.known(request.keywords))
        tiers = [within(tier[tier < len(catalogue)], limit) for tier in matches]
    levels = [*catalogue.lattice.levels(context), []]
    for tier in tiers:
        for level, categories in enumerate(levels):
            yield Scope(catalogue.lattice, level, categories, tier)


def within(products: Ints, limit: Ints | None) -> Ints:
    return products if limit is None else np.intersect1d(products, limit, assume_unique=True)
