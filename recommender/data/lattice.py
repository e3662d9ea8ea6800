"""The category lattice (report §4): several parents a category, several categories a product."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import scipy.sparse as sp

from recommender.arrays import NO_INTS, Ints, Sparse, compact, distinct, ones_at, row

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

    def lowest(self, products: Iterable[int]) -> Counter[int]:
        """How many of these products each category lists, unless it is a parent of another."""
        listings = [row(self.product_categories, product)[0].tolist() for product in products]
        listing = Counter(chain(*listings))
        for parent in self._above(listing):
            del listing[parent]
        return listing

    def products_in(self, categories: Iterable[int]) -> Ints:
        parts = [row(self.category_products, category)[0] for category in categories]
        return parts[0] if len(parts) == 1 else distinct(NO_INTS, *parts)

    def levels(self, context: Iterable[int]) -> Iterator[list[int]]:
        """The context, then all its parents, then theirs. No category comes twice."""
        level, seen = set(context), set[int]()
        while level:
            yield sorted(level)
            seen |= level
            level = self._above(level) - seen

    def _above(self, categories: Iterable[int]) -> set[int]:
        return {parent for category in categories for parent in self._parent_lists[category]}

    @cached_property
    def _parent_lists(self) -> list[list[int]]:
        return [row(self.parents, category)[0].tolist() for category in range(len(self.paths))]
