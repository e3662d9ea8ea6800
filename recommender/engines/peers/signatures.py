"""The signature table: the past orders closest to a basket (report §2, its reference 4).

Products fall into a few groups of correlated ones, the signatures. An order's supercoordinate
has a bit for each, set when it holds at least r of that group's products. Orders with one
supercoordinate form an entry, whose bits bound how similar any of them can be to a basket.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from recommender.arrays import (
    Floats,
    Ints,
    Mask,
    Sparse,
    compact,
    floats,
    ints,
    row_numbers,
    top,
    unit_rows,
)
from recommender.engines.neighbours import best_products, replace_least
from recommender.kernels import kernel

Measure = Literal["cosine", "jaccard", "hamming"]
COSINE, JACCARD, HAMMING = range(3)

MAX_SIGNATURES = 12
ORDERS_PER_ENTRY = 16
LINKED_PRODUCTS = 3_000
LINKED_LINES = 100_000


class Closest(NamedTuple):
    orders: Ints  # rows of `SignatureTable.orders`, closest first
    similarity: Floats
    examined: int  # how many orders were read


@dataclass(frozen=True)
class SignatureTable:
    signature: Ints  # each product's group
    activation: int  # r
    bits: Floats  # entries × signatures
    starts: Ints  # entry e holds the orders from `starts[e]` to `starts[e + 1]`
    orders: Sparse  # orders × products, by entry

    @classmethod
    def of(cls, orders: Sparse, signatures: int = 0, activation: int = 1) -> Self:
        """Builds the table. An entry keeps its orders in sequence, so the earlier wins a tie."""
        n_orders = orders.shape[0]
        count = signatures or min(MAX_SIGNATURES, (n_orders // ORDERS_PER_ENTRY).bit_length() + 1)
        signature = partition(orders, count)
        cells = row_numbers(orders).astype(np.int64) * count + signature[orders.indices]
        active = np.bincount(cells, minlength=n_orders * count).reshape(-1, count) >= activation
        coordinates = active @ (1 << np.arange(count))
        by_entry = np.argsort(coordinates, kind="stable")
        firsts = np.unique(coordinates[by_entry], return_index=True)[1]
        bits, starts = floats(active[by_entry[firsts]]), ints(np.append(firsts, n_orders))
        return cls(signature, activation, bits, starts, compact(orders[by_entry]))

    def closest(self, basket: Ints, count: int, measure: Measure) -> Closest:
        """Reads entries best bound first, until none can beat the `count`-th best order.

        With q of the basket's products in a group, a 0 bit allows at most min(q, r − 1) matches,
        and a 1 bit allows q but needs at least r − q products that the basket lacks.
        """
        held = np.zeros(len(self.signature), np.uint8)
        held[basket] = 1
        q = np.bincount(self.signature[np.unique(basket)], minlength=self.bits.shape[1])
        unset, lacking = np.minimum(q, self.activation - 1), np.maximum(self.activation - q, 0)
        matches = self.bits @ floats(q - unset) + np.float32(unset.sum())
        sizes = matches + self.bits @ floats(lacking)
        kind, size = get_args(Measure).index(measure), int(q.sum())
        bounds = _bounds(kind, matches, sizes, size)
        entries = np.argsort(-bounds, kind="stable")
        found, values = np.zeros(count, np.int32), np.zeros(count, np.float32)
        table = self.starts, self.orders.indptr, self.orders.indices
        examined = _scan(*table, entries, bounds, held, size, kind, found, values)
        best = top(values, int(np.count_nonzero(values)))
        return Closest(found[best], values[best], examined)


def partition(orders: Sparse, count: int) -> Ints:
    """Single linkage of the best sellers, which stops a group at its fair share of all lines.

    The groups, and then the other products, are dealt out to make signatures of like weight.
    """
    mass = np.bincount(orders.indices, minlength=orders.shape[1])
    linked = top(mass, min(LINKED_PRODUCTS, int(np.count_nonzero(mass))))
    sample = orders[: int(orders.indptr.searchsorted(LINKED_LINES))]
    buyers = unit_rows(compact(sample[:, linked].T))
    links = best_products(buyers, compact(buyers.T), keep=3)
    group, weight, fair = np.arange(len(linked)), mass[linked], mass.sum() / count
    for pair in np.column_stack([row_numbers(links), links.indices])[top(links.data, links.nnz)]:
        one, other = group[pair]
        if one != other and weight[one] + weight[other] <= fair:
            group[group == other] = one
            weight[one], weight[other] = weight[one] + weight[other], 0
    loads, dealt = np.zeros(count), np.zeros(len(linked), np.int32)
    for each in top(weight, int(np.count_nonzero(weight))):
        dealt[each] = loads.argmin()
        loads[dealt[each]] += weight[each]
    signature = ints(np.arange(len(mass)) % count)
    signature[linked] = dealt[group]
    return signature


@kernel
def _similarity(kind: int, matches: float, order_size: float, basket_size: int) -> Any:
    """The similarity, from 0 to 1. It rises with matches and falls with other products."""
    if kind == HAMMING:
        return np.float32(1 / (1 + order_size + basket_size - 2 * matches))
    if not matches:
        return np.float32(0)
    if kind == JACCARD:
        return np.float32(matches / (order_size + basket_size - matches))
    return np.float32(matches / np.sqrt(order_size * basket_size))


@kernel
def _bounds(kind: int, matches: Floats, sizes: Floats, basket_size: int) -> Floats:
    for at in range(len(matches)):
        matches[at] = _similarity(kind, np.float64(matches[at]), np.float64(sizes[at]), basket_size)
    return matches


@kernel
def _scan(
    starts: Ints,
    order_starts: Ints,
    lines: Ints,
    entries: Ints,
    bounds: Floats,
    held: Mask,
    basket_size: int,
    kind: int,
    found: Ints,
    values: Floats,
) -> int:
    examined = 0
    for entry in entries:
        if bounds[entry] <= values[0]:
            break
        for order in range(starts[entry], starts[entry + 1]):
            first, last, matches = order_starts[order], order_starts[order + 1], 0
            for line in range(np.uint32(first), np.uint32(last)):
                matches += held[np.uint32(lines[line])]
            value = _similarity(kind, np.float64(matches), np.float64(last - first), basket_size)
            if value > values[0]:
                replace_least(found, values, np.uint32(order), value)
            examined += 1
    return examined
