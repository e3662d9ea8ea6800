"""Features that need no events: how a product resembles those that the shopper has at hand."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, Mask, Sparse, floats, ints, with_values
from recommender.data.catalogue import Catalogue
from recommender.data.traits import ProductTraits
from recommender.engines.content_index import PROFILES, ContentIndex
from recommender.engines.neighbours import best_cells
from recommender.kernels import kernel

NEIGHBOURS = 40
CLOSEST = 15
# A major purchase costs several times what the store's cheap products do, and is no small sum.
MAJOR_RATIO, MAJOR_PRICE = 4, 40
MIDDLE_PRICE = 25  # from here up, one product of a category is more and more often enough
ACCESSORY_GAP = 1.0  # in log price: a companion of a major purchase costs about a third at most

# By words and by letters, the likeness to each of these weighted sets of products.
VISIT, LAST, COMPANIONS, HISTORY = range(PROFILES)
BY_TEXT = [
    f"{terms} like {profile}"
    for terms in ("words", "letters")
    for profile in ("visit", "last", "companions", "history")
]
BY_TRAITS = ["near code", "price gap", "same price", "same category", "rival"]

Weighted = tuple[Ints, Floats]


@dataclass(frozen=True)
class Resemblance:
    content: ContentIndex  # its neighbours hold squared cosines
    closest: Sparse  # the first few of those
    traits: ProductTraits
    major: Floats  # from 0 to 1: how far a product is one of which nobody buys two kinds at once
    middling: Floats  # the same, within its own narrowest category only

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        found = ContentIndex.of(catalogue, NEIGHBOURS, np.where(catalogue.offered, 1, 0.5))
        squared = with_values(found.neighbours, found.neighbours.data**2)
        prices = catalogue.price[catalogue.price > 0]
        least = max(MAJOR_PRICE, MAJOR_RATIO * np.quantile(prices, 0.2) if len(prices) else 0)
        major, middling = (
            floats(np.log(np.fmax(catalogue.price / price, 1)).clip(max=1))
            for price in (least, MIDDLE_PRICE)
        )
        content = ContentIndex(found.words, found.letters, squared)
        traits = ProductTraits.of(catalogue)
        return cls(content, best_cells(squared, CLOSEST), traits, major, middling)

    def by_text(self, profiles: dict[int, Weighted], products: Ints) -> Floats:
        """Products × `BY_TEXT`: the root of the weighted mean cosine with each profile."""
        sources = np.concatenate([ints([]), *(members for members, _ in profiles.values())])
        table, start = np.zeros((len(sources), PROFILES), np.float32), 0
        for profile, (members, weights) in profiles.items():
            table[start : start + len(members), profile] = weights
            start += len(members)
        return np.sqrt(self.content.cosines(sources, table, products).reshape(-1, len(BY_TEXT)))

    def by_traits(self, sources: Weighted, basket: Ints, products: Ints) -> Floats:
        """Products × `BY_TRAITS`."""
        traits = self.traits
        columns = traits.code_rank, traits.log_price, traits.category, traits.department
        return _by_traits(
            ints(sources[0]),
            floats(sources[1]),
            ints(basket),
            products,
            *columns,
            traits.has_category,
            self.major,
            self.middling,
        )


@kernel
def _by_traits(
    sources: Ints,
    weights: Floats,
    basket: Ints,
    products: Ints,
    code_rank: Ints,
    log_price: Floats,
    category: Ints,
    department: Ints,
    has_category: Mask,
    major: Floats,
    middling: Floats,
) -> Floats:
    table = np.zeros((len(products), 5), np.float32)
    for row in range(len(products)):
        product, least_gap = products[row], 3.0 if len(sources) else 0.0
        for at in range(len(sources)):
            source, weight = sources[at], weights[at]
            gap = abs(log_price[product] - log_price[source])
            least_gap = min(least_gap, gap)
            distance = np.float32(1 + abs(code_rank[product] - code_rank[source]))
            table[row, 0] += weight / np.sqrt(distance)
            table[row, 2] += weight * (gap == 0)
            table[row, 3] += weight * (category[product] == category[source])
        table[row, 1] = least_gap
        for held in basket:
            same = department[product] == department[held]
            # In the purchase's own department, even a much cheaper product is a rival.
            reach = ACCESSORY_GAP * (2 if same and has_category[held] else 1)
            if log_price[product] > log_price[held] - reach:
                table[row, 4] = max(table[row, 4], major[held] * (1 if same else 0.5))
                if has_category[held] and category[product] == category[held]:
                    table[row, 4] = max(table[row, 4], middling[held])
    return table
