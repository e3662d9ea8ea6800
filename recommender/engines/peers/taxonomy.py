"""The words that tell shoppers apart, and the tree of customers built on them (report §5)."""

import heapq
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import (
    Floats,
    Ints,
    Sparse,
    compact,
    ints,
    sparse,
    top,
    unit_rows,
    with_values,
)
from recommender.engines.neighbours import best_cells
from recommender.engines.peers.vectors import k_means, membership

FIRST_CLUSTERS = 16
WORDS_PER_NODE = 300


def telling_words(
    rows: Sparse, texts: Sparse, share: float, least_count: int, rng: np.random.Generator
) -> Ints:
    """The words whose choosers gather in few clusters of a first clustering by product.

    concentration(word) = Σ p·log(p / q) over clusters, where p is a cluster's share of the word's
    uses and q its share of all words' uses. Chance alone gives about (clusters − 1) / (2 × uses),
    which is taken off. `rows` is customers × products and `texts` products × words.
    """
    members = membership(k_means(rows, FIRST_CLUSTERS, rng), FIRST_CLUSTERS)
    uses = (members @ with_values(rows, 1) @ with_values(texts, 1)).toarray().astype(float)
    totals = uses.sum(axis=0)
    common = np.flatnonzero(totals >= max(1, min(least_count, totals.max(initial=0))))
    p = uses[:, common] / totals[common]
    q = uses.sum(axis=1, keepdims=True) / max(totals.sum(), 1)
    divergence = (p * np.log(np.maximum(p, 1e-12) / np.maximum(q, 1e-12))).sum(axis=0)
    concentration = divergence - (np.count_nonzero(q) - 1) / (2 * totals[common])
    return ints(np.sort(common[top(concentration, int(np.ceil(share * len(common))))]))


@dataclass(frozen=True)
class Taxonomy:
    """A binary tree. Node 0 is the root, and nodes 2n − 1 and 2n are siblings."""

    parents: Ints
    sizes: Ints
    centres: Sparse  # nodes × words, in rows of length 1
    labels: Ints  # each customer's leaf, or -1 for one without words

    @classmethod
    def of(cls, rows: Sparse, leaves: int, rng: np.random.Generator) -> Self:
        """Splits the largest leaf in two by 2-means, until there are enough."""
        members, parents = [np.flatnonzero(np.diff(rows.indptr))], [-1]
        waiting = [(-len(members[0]), 0)]
        while waiting and len(members) < 2 * leaves - 1:
            node = heapq.heappop(waiting)[1]
            sides = k_means(rows[members[node]], 2, rng)
            for side in (0, 1) if 0 < sides.sum() < len(sides) else ():
                members.append(members[node][sides == side])
                parents.append(node)
                heapq.heappush(waiting, (-len(members[-1]), len(members) - 1))
        labels = np.full(rows.shape[0], -1, np.int32)
        for node, held in enumerate(members):
            labels[held] = node
        sizes = ints([len(held) for held in members])
        nodes = np.arange(len(members)).repeat(sizes)
        within = sparse(1, nodes, np.concatenate(members), (len(members), len(labels)))
        centres = compact(best_cells(unit_rows(compact(within @ rows)), WORDS_PER_NODE))
        return cls(ints(parents), sizes, centres, labels)

    def descend(self, fitness: Floats) -> Ints:
        """Searches from the root, always opening the fittest node seen. Returns the leaves met.

        A node of fitness 0 is not opened, and so nothing below it is reached.
        """
        values, leaves, waiting = fitness.tolist(), [], [(0.0, 0)]
        second_child = {parent: node for node, parent in enumerate(self.parents.tolist())}
        while waiting:
            node = heapq.heappop(waiting)[1]
            if node not in second_child:
                leaves.append(node)
                continue
            for child in (second_child[node] - 1, second_child[node]):
                if values[child] > 0:
                    heapq.heappush(waiting, (-values[child], child))
        return ints(leaves)

    def rolled_up(self, sums: Floats) -> Floats:
        """Adds the leaves' sums to every node above them."""
        totals = sums.tolist()
        for node, parent in reversed(list(enumerate(self.parents.tolist()))[1:]):
            totals[parent] += totals[node]
        return np.array(totals)

    def branch(self, node: int) -> list[int]:
        """From the root down to the node."""
        return [*self.branch(int(self.parents[node])), node] if node else [0]

    @staticmethod
    def sibling(node: int) -> int:
        return node + 1 if node % 2 else node - 1
