"""The third stage: shortest paths to a product's raters, and their composed maps (report §4).

A path u → v → w with maps (s₁, t₁) and (s₂, t₂) turns w's rating r into s₁·(s₂·r + t₂) + t₁.
That is linear in r, so each breadth-first layer carries a path count, Σs and Σt for each
customer, and the mean over all shortest paths needs no list of them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, ints, row
from recommender.engines.horting.graph import Arc, Arcs
from recommender.kernels import kernel


class Reach(NamedTuple):
    """For each product, or each customer and product. All are 0 where no path leads."""

    total: Floats  # of the mapped ratings, over the shortest paths
    paths: Floats
    steps: Ints


def from_customer(
    graph: Arcs, index: Sparse, first: Arcs, customer: int, products: Ints, depth: int
) -> Reach:
    """`first` holds the customer's own arcs, which may be newer than the graph's."""
    layer, following = np.zeros((2, index.shape[1], 3), np.float32)
    layer[first.heads] = np.column_stack([np.ones_like(first.signs), first.signs, first.offsets])
    seen = np.zeros(index.shape[1], bool)
    seen[customer] |= customer >= 0
    total, paths = np.zeros((2, len(products)), np.float32)
    reach = Reach(total, paths, np.zeros(len(products), np.int32))
    arcs = graph.starts, graph.heads, graph.signs, graph.offsets
    raters = index.indptr, index.indices, index.data
    _search(*arcs, *raters, ints(products), depth, layer, following, seen, *reach)
    return reach


def to_products(graph: Arcs, index: Sparse, products: Ints, depth: int) -> Reach:
    """The same for every customer at once, searching backward from a few products' raters."""
    size = index.shape[1]
    links, signs, offsets = (
        Sparse((values, graph.heads, graph.starts), shape=(size, size))
        for values in (np.ones_like(graph.signs), graph.signs, graph.offsets)
    )
    total, paths = np.zeros((2, size, len(products)), np.float32)
    for column, product in enumerate(products):
        raters, ratings = row(index, product)
        total[raters, column], paths[raters, column] = ratings, 1
    unseen = paths == 0
    reach = Reach(np.zeros_like(total), np.zeros_like(total), np.zeros(total.shape, np.int32))
    for step in range(1, depth + 1):
        total, paths = (signs @ total + offsets @ paths) * unseen, links @ paths * unseen
        found = paths > 0
        reach.total[found], reach.paths[found], reach.steps[found] = (
            total[found],
            paths[found],
            step,
        )
        unseen &= ~found
    return reach


def examples(
    graph: Arcs, first: Arcs, customer: int, raters: Ints, steps: int
) -> Iterator[list[Arc]]:
    """Paths of so many steps that end at a rater, those through the closest predictors first."""
    is_rater = np.zeros(len(graph.starts) - 1, bool)
    is_rater[raters] = True
    seen = {(customer, left) for left in range(steps + 1)}

    def onward(arcs: Arcs, left: int) -> Iterator[list[Arc]]:
        for at in range(len(arcs.heads)) if left > 1 else np.flatnonzero(is_rater[arcs.heads]):
            arc = arcs.arc(int(at))
            if (arc[0], left) not in seen:
                seen.add((arc[0], left))
                for rest in onward(graph.of(arc[0]), left - 1) if left > 1 else [[]]:
                    yield [arc, *rest]

    return onward(first, steps)


def composed(arcs: list[Arc], rating: float) -> float:
    """The last customer's rating through each map, their own first."""
    for _, sign, offset in reversed(arcs):
        rating = sign * rating + offset
    return rating


PATHS, SIGNS, OFFSETS = range(3)  # the columns of a layer


@kernel
def _search(
    starts: Ints,
    heads: Ints,
    signs: Floats,
    offsets: Floats,
    index_starts: Ints,
    raters: Ints,
    ratings: Floats,
    products: Ints,
    depth: int,
    layer: Floats,
    following: Floats,
    seen: Ints,
    total: Floats,
    paths: Floats,
    steps: Ints,
) -> None:
    for step in range(1, depth + 1):
        pending = False
        for at in range(len(products)):
            if steps[at]:
                continue
            count = mapped = np.float32(0)
            first, last = index_starts[products[at]], index_starts[products[at] + 1]
            for cell in range(np.uint32(first), np.uint32(last)):
                rater = np.uint32(raters[cell])
                count += layer[rater, PATHS]
                mapped += layer[rater, SIGNS] * ratings[cell] + layer[rater, OFFSETS]
            if count:
                total[at], paths[at], steps[at] = mapped, count, step
            elif first < last:
                pending = True
        if not pending or step == depth:
            return
        for node in range(len(seen)):
            count, sign, offset = layer[node, PATHS], layer[node, SIGNS], layer[node, OFFSETS]
            if count:
                seen[node] = True
                for arc in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
                    head = np.uint32(heads[arc])
                    following[head, PATHS] += count
                    following[head, SIGNS] += sign * signs[arc]
                    following[head, OFFSETS] += sign * offsets[arc] + offset
        for node in range(len(seen)):
            for column in range(3):
                layer[node, column] = 0 if seen[node] else following[node, column]
                following[node, column] = 0
