"""Frequent itemsets and association rules, level by level as in Apriori (chapter §5.2)."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import (
    NO_INTS,
    Floats,
    Ints,
    Sparse,
    compact,
    floats,
    ints,
    places_from_end,
    top,
)
from recommender.kernels import in_blocks, kernel

MAX_ITEMSETS = 200_000  # of one size


class TooManyItemsetsError(Exception):
    """The support is too low for these transactions."""


@dataclass(frozen=True)
class Itemsets:
    """The frequent itemsets of one size."""

    products: Ints  # itemsets × size, the rarest product first
    counts: Ints  # the transactions that hold each

    def count_of(self, wanted: Ints) -> Ints:
        keys = _keys(self.products)
        order = keys.argsort()
        return self.counts[order[keys.searchsorted(_keys(wanted), sorter=order)]]


@dataclass(frozen=True)
class RuleTable:
    """Rules X ⇒ y, the highest confidence first."""

    conditions: Ints  # rules × the products of X, the rarest first, filled up with -1
    consequent: Ints
    count: Ints  # the transactions that hold X and y
    confidence: Floats  # count / those that hold X
    lift: Floats  # confidence / the share that hold y

    @classmethod
    def of(
        cls, levels: list[Itemsets], transactions: int, confidence: float, lift: float, most: int
    ) -> Self:
        """Of more than `most` rules, each product keeps the best supported that it opens."""
        width = max(1, len(levels) - 1)
        parts: list[tuple[Floats, ...]] = [(np.empty((0, width), np.int32), *[NO_INTS] * 4)]
        for size, level in enumerate(levels[1:], start=2):
            for at in range(size):
                left, right = np.delete(level.products, at, axis=1), level.products[:, [at]]
                sure = level.counts / levels[size - 2].count_of(left)
                lifted = sure * transactions / levels[0].count_of(right)
                left = np.pad(left, [(0, 0), (0, width + 1 - size)], constant_values=-1)
                kept = (sure >= confidence) & (lifted >= lift)
                parts.append(
                    tuple(part[kept] for part in (left, right[:, 0], level.counts, sure, lifted))
                )
        left, right, count, sure, lifted = map(np.concatenate, zip(*parts, strict=True))
        rising = np.argsort(count, kind="stable")
        best = rising[top(-places_from_end(left[rising, 0]), most)]
        best = best[top(sure[best], most)]
        return cls(left[best], right[best], count[best], floats(sure[best]), floats(lifted[best]))


def frequent_itemsets(transactions: Sparse, support: float, largest: int) -> list[Itemsets]:
    """The itemsets of each size up to `largest` that at least a share of the rows hold.

    `transactions` is transactions × products, with a stored cell for each product held.
    """
    least = max(1, math.ceil(support * transactions.shape[0] - 1e-9))
    counts = np.bincount(transactions.indices, minlength=transactions.shape[1])
    products = ints(np.argsort(counts, kind="stable")[np.count_nonzero(counts < least) :])
    holders = compact(compact(transactions.T)[products])
    held = compact(holders.T)
    itemsets = np.arange(len(products), dtype=np.int32)[:, None]
    levels = [Itemsets(products[itemsets], ints(counts[products]))]
    while len(levels) < largest and len(found := _next_level(itemsets, holders, held, least)):
        itemsets = found[:, :-1]
        levels.append(Itemsets(products[itemsets], found[:, -1]))
    return levels


def _next_level(itemsets: Ints, holders: Sparse, held: Sparse, least: int) -> Ints:
    """Rows of one more item and a count. Like `itemsets`, they are in lexical order."""
    # Apriori's join: an itemset can grow only if the next one differs in its last item alone.
    joins = itemsets[:-1][(itemsets[:-1, :-1] == itemsets[1:, :-1]).all(axis=1)]
    parts = holders.indptr, holders.indices, held.indptr, held.indices, least
    blocks = in_blocks(lambda start, stop: _extend(joins[start:stop], *parts), len(joins), 8)
    found = np.concatenate(blocks)
    if len(found) >= MAX_ITEMSETS:
        raise TooManyItemsetsError
    return found


def _keys(itemsets: Ints) -> Ints:
    return np.ascontiguousarray(itemsets).view(f"S{4 * itemsets.shape[1]}").ravel()


@kernel
def _extend(
    itemsets: Ints, holder_starts: Ints, holders: Ints, starts: Ints, items: Ints, least: int
) -> Ints:
    """Counts the later items of the transactions that hold each itemset."""
    size, n_found = itemsets.shape[1], 0
    found = np.empty((MAX_ITEMSETS, size + 2), np.int32)
    counts = np.zeros(len(holder_starts) - 1, np.int32)
    marks = np.zeros(len(starts) - 1, np.int64)
    for row in range(len(itemsets)):
        last = itemsets[row, size - 1]
        for step in range(size):  # a transaction's mark climbs while it holds every item so far
            item, mark = itemsets[row, step], row * size + step
            for link in range(np.uint32(holder_starts[item]), np.uint32(holder_starts[item + 1])):
                holder = np.uint32(holders[link])
                if step == 0 or marks[holder] == mark:
                    marks[holder] = mark + 1
                    cell = starts[holder + 1] - 1
                    while item == last and items[np.uint32(cell)] > last:
                        counts[np.uint32(items[np.uint32(cell)])] += 1
                        cell -= 1
        for item in range(last + 1, len(counts)):
            if counts[item] >= least:
                for step in range(size):
                    found[n_found, step] = itemsets[row, step]
                found[n_found, size], found[n_found, size + 1] = item, counts[item]
                n_found += 1
                if n_found == MAX_ITEMSETS:
                    return found
            counts[item] = 0
    return found[:n_found]
