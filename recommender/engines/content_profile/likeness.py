"""The products described most like a given one. It needs no events."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from recommender.arrays import (
    Floats,
    Ints,
    Sparse,
    compact,
    floats,
    row,
    top,
    unit_rows,
    with_values,
)
from recommender.data.catalogue import Catalogue
from recommender.engines.neighbours import row_sum

SHORTLIST = 200
SAMPLED_EVERY = 8
CATEGORY_SHARE = 0.3
PRICE_SHARE = 0.2


@dataclass(frozen=True)
class Likeness:
    """A cosine of words and of categories, lowered by the gap in price.

    Words alone match titles by accident, and put a laptop's sleeve before other laptops.
    """

    vectors: Sparse  # products × the words, then the categories at every level
    postings: Sparse
    price: Floats

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        members = catalogue.lattice.category_products
        sizes = np.diff(members.indptr)
        rarity = np.log(len(catalogue.price) / sizes.clip(1))
        categories = unit_rows(compact(with_values(members, rarity.repeat(sizes)).T))
        words = catalogue.words.vectors
        both = sp.hstack([words * (1 - CATEGORY_SHARE) ** 0.5, categories * CATEGORY_SHARE**0.5])
        vectors = unit_rows(compact(both))
        return cls(vectors, compact(vectors.T), floats(catalogue.price + 0.01))

    def closest(self, product: int, candidates: Ints | None) -> tuple[Ints, Floats]:
        cosine = row_sum(self.postings, *row(self.vectors, product))
        cosine[product] = 0
        found = leading(cosine, SHORTLIST, candidates)
        prices, price = self.price[found], self.price[product]
        gap = np.fmax(abs(prices - price) / np.maximum(prices, price), 0)  # 0 for an unknown price
        return found, floats(cosine[found] * (1 - PRICE_SHARE * gap)).clip(0, 1)


def leading(values: Floats, count: int, candidates: Ints | None) -> Ints:
    """The candidates with a positive value; with none given, the `count` best products."""
    if candidates is not None:
        return candidates[values[candidates] > 0]
    # A sample's `count`-th value is a floor for the whole, and spares sorting a large catalogue.
    sample = values[::SAMPLED_EVERY]
    floor = np.sort(sample)[-count] if len(sample) > count else 0
    found = np.flatnonzero(values >= floor if floor > 0 else values > 0)
    return found[top(values[found], count)].astype(np.int32)
