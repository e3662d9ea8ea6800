"""The category lattice (report §4): several parents a category, several categories a product."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from recommender.arrays import Ints, Sparse, columns_of, compact, is_in, ones_at

Pairs = Sequence[tuple[int, int]] | Ints


@dataclass(frozen=True)
class Lattice:
    paths: list[str]
    parents: Sparse  # categories × categories
    product_categories: Sparse  # products × the categories that list them directly
    category_products: Sparse  # categories × every product in or below them

    @classmethod
    def of(cls, paths: list[str], parents: Pairs, members: Pairs, n_products: int) -> Self:
        """From (child, parent) and (product, category) pairs."""
        size = len(paths)
        up = ones_at(parents, (size, size))
        listed = ones_at(members, (n_products, size))
        reach = sp.eye_array(size, format="csr")
        while (further := (reach + reach @ up).sign()).nnz > reach.nnz:
            reach = further
        return cls(paths, up, listed, compact((listed @ reach).sign().T))

    def lowest(self, products: Ints) -> Ints:
        """The categories that list these products, without those that are a parent of another."""
        listing = columns_of(self.product_categories, products)
        return listing.compress(~is_in(listing, columns_of(self.parents, listing)))

    def products_in(self, categories: Ints) -> Ints:
        return columns_of(self.category_products, categories)

    def levels(self, context: Ints) -> Iterator[Ints]:
        """The context, then all its parents, then theirs. No category comes twice."""
        level = seen = np.unique(context)
        while len(level):
            yield level
            parents = columns_of(self.parents, level)
            level = parents.compress(~is_in(parents, seen))
            seen = np.concatenate([seen, level])
