"""The content based engine (report §5)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, Sparse, compact, top, unit_rows
from recommender.data.dataset import Dataset
from recommender.engines.neighbours import best_products, row_sum
from recommender.engines.peers.base import Choices, PeerEngine, PeersConfig
from recommender.engines.peers.evidence import BranchEvidence, Node
from recommender.engines.peers.product_peers import product_profiles
from recommender.engines.peers.taxonomy import Taxonomy, telling_words
from recommender.engines.peers.vectors import unit
from recommender.query import Query

PROFILE_WORDS = 150
CUSTOMERS_PER_LEAF = 10
WORDS_SHOWN = 6


class ContentPeersConfig(PeersConfig):
    word_share: float = Field(
        0.85,
        gt=0,
        le=1,
        description="The share of words kept: those that best tell buying behaviour apart.",
    )
    least_count: int = Field(
        5, ge=1, le=10_000, description="A word is kept only if it was chosen this often."
    )
    leaves: int = Field(
        48, ge=1, le=200, description="Leaves of the taxonomy, with at most one for each ten."
    )


@dataclass(frozen=True)
class ContentPeers(PeerEngine):
    """Customers are described by the words of what they bought or browsed, and sit in a tree."""

    name = "content-peers"
    summary = "What was bought lately by customers whose products are described like this one's."
    limit = (
        "A customer is described by 150 words at most, and 2,000 are compared for a request. "
        "Time and memory grow with the number of customers."
    )

    config: ContentPeersConfig
    words: Ints  # the selected columns of the catalogue's words, which are the features
    descriptions: Sparse  # products × features: the reduced descriptions
    parents: Ints
    sizes: Ints

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        if not data.catalogue.words.counts.nnz:
            return "It needs products with words in their names or descriptions."
        return super().unsuited(data)

    @classmethod
    def fit(cls, data: Dataset, config: ContentPeersConfig, seed: int) -> Self:
        rng, texts = np.random.default_rng(seed), data.catalogue.words.vectors
        choices = Choices.of(data, config)
        chosen = product_profiles(data, choices)[0]
        words = telling_words(chosen, texts, config.word_share, config.least_count, rng)
        descriptions = unit_rows(compact(texts[:, words]))
        profiles = unit_rows(compact(best_products(chosen, descriptions, PROFILE_WORDS, True)))
        active = int(np.count_nonzero(np.diff(profiles.indptr)))
        tree = Taxonomy.of(profiles, min(config.leaves, active // CUSTOMERS_PER_LEAF), rng)
        groups = profiles, tree.centres, tree.labels
        return cls(data, config, choices, *groups, words, descriptions, tree.parents, tree.sizes)

    def describe(self, products: Ints, weights: Floats, keywords: Ints) -> Floats:
        """The keywords weigh as much as all the products."""
        described = unit(row_sum(self.descriptions, products, weights))
        return unit(described + unit(np.isin(self.words, keywords))) if len(keywords) else described

    @property
    def taxonomy(self) -> Taxonomy:
        return Taxonomy(self.parents, self.sizes, self.centres, self.labels)

    def search(self, fitness: Floats) -> Ints:
        return self.taxonomy.descend(fitness)

    def group_sums(self, values: Floats) -> Floats:
        return self.taxonomy.rolled_up(super().group_sums(values))

    def explain(self, query: Query, product: int) -> BranchEvidence | None:
        peers, target = self.peers(query), self.target(query)
        if not (choosers := len(self.choosers(peers, product))):
            return None
        tree = self.taxonomy
        branch = [
            self._node(tree, node, target) for node in tree.branch(self.main_groups(peers, 1)[0])
        ]
        own = self._named(self.descriptions[product].toarray())
        return BranchEvidence(len(peers.customers), choosers, branch, self._named(target), own)

    def _node(self, tree: Taxonomy, node: int, target: Floats) -> Node:
        centre = tree.centres[node].toarray()
        size, closeness = int(tree.sizes[node]), float(centre @ target)
        if not node:
            return Node(size, closeness, self._named(centre), 0, [])
        other = tree.sibling(node)
        apart = centre - tree.centres[other].toarray()
        return Node(
            size, closeness, self._named(apart), int(tree.sizes[other]), self._named(-apart)
        )

    def _named(self, weights: Floats) -> list[str]:
        best = top(weights, min(WORDS_SHOWN, int((weights > 0).sum())))
        return list(map(str, self.data.catalogue.words.spellings[self.words[best]]))
