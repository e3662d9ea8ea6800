"""The product based engine (report §5)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from recommender.arrays import (
    Floats,
    Ints,
    Sparse,
    compact,
    distinct,
    floats,
    ints,
    row,
    row_numbers,
    top,
    unit_rows,
    with_values,
)
from recommender.data.dataset import Dataset
from recommender.data.events import PURCHASE
from recommender.engines.neighbours import best_cells, spread
from recommender.engines.peers.base import Choices, PeerEngine, PeersConfig
from recommender.engines.peers.evidence import Cluster, ClusterEvidence, Dimension, PastOrder
from recommender.engines.peers.projected import projected_clusters
from recommender.engines.peers.signatures import Measure, SignatureTable
from recommender.engines.peers.vectors import unit
from recommender.query import Query
from recommender.scores import NO_SCORES, ReasonType, Scores

PROFILE_PRODUCTS = 300
CUSTOMERS_PER_CLUSTER = 10
MAX_ORDERS = 200_000
LONGEST_ORDER = 200
CLUSTERS_SHOWN, DIMENSIONS_SHOWN, ORDERS_SHOWN = 3, 8, 5


class ProductPeersConfig(PeersConfig):
    clusters: int = Field(
        32, ge=1, le=100, description="Clusters of customers, with at most one for each ten."
    )
    dimensions: int = Field(
        150, ge=2, le=2000, description="The most products that define a cluster, on average."
    )
    closest_orders: int = Field(
        200, ge=1, le=2000, description="How many past orders, the closest to a basket, get a vote."
    )
    similarity: Measure = Field("cosine", description="How a basket and an order are compared.")


@dataclass(frozen=True)
class ProductPeers(PeerEngine):
    """Peers come from projected clusters. A basket also gets the vote of its closest orders."""

    name = "product-peers"
    summary = (
        "What customers in the closest projected clusters bought lately, "
        "and what else was in the past orders closest to a basket."
    )
    limit = (
        "Clusters are learnt from 10,000 customers, and everyone is then assigned to one. "
        "A customer is described by 300 products at most, and the latest 200,000 orders are kept."
    )

    config: ProductPeersConfig
    rarity: Floats  # each product's weight in a profile
    table: SignatureTable

    @classmethod
    def fit(cls, data: Dataset, config: ProductPeersConfig, seed: int) -> Self:
        choices = Choices.of(data, config)
        profiles, rarity = product_profiles(data, choices)
        active = int(np.count_nonzero(np.diff(profiles.indptr)))
        count = max(1, min(config.clusters, active // CUSTOMERS_PER_CLUSTER))
        found = projected_clusters(profiles, count, config.dimensions, np.random.default_rng(seed))
        table = SignatureTable.of(_latest_orders(data))
        return cls(data, config, choices, profiles, found.centres, found.labels, rarity, table)

    def describe(self, products: Ints, weights: Floats, keywords: Ints) -> Floats:
        return unit(np.bincount(products, weights * self.rarity[products], self.data.n_products))

    def score(self, query: Query) -> Scores:
        together = self._together(query.basket)
        if len(together) and not len(query.history) and not len(query.viewed):
            return together
        peers = super().score(query)
        if not len(together):
            return peers
        values = np.zeros(self.data.n_products, np.float32)
        values[peers.products] = peers.values
        together = together[together.values > values[together.products]]
        values[together.products] = together.values
        reason_type, source_item = np.full(len(values), ReasonType.PEERS), np.full(len(values), -1)
        reason_type[together.products], source_item[together.products] = (
            ReasonType.TOGETHER,
            together.source_item,
        )
        found = np.flatnonzero(values)
        return Scores.of(found, values[found], reason_type[found], source_item[found])

    def explain(self, query: Query, product: int) -> ClusterEvidence | None:
        peers, basket = self.peers(query), _basket(query)
        choosers, orders = len(self.choosers(peers, product)), self._past_orders(basket, product)
        if not choosers and not any(product in order.others for order in orders):
            return None
        closeness = self.centres @ self.target(query)
        clusters = [
            self._cluster(number, float(closeness[number]))
            for number in self.main_groups(peers, CLUSTERS_SHOWN).tolist()
        ]
        measure = self.config.similarity
        return ClusterEvidence(
            len(peers.customers), choosers, clusters, basket.tolist(), orders, measure
        )

    def _closest(self, basket: Ints) -> tuple[Sparse, Floats]:
        """The closest orders that share a product with the basket, and their similarities."""
        found = self.table.closest(basket, self.config.closest_orders, self.config.similarity)
        orders = self.table.orders[found.orders]
        sharing = distinct(row_numbers(orders)[np.isin(orders.indices, basket)])
        return orders[sharing], found.similarity[sharing]

    def _together(self, basket: Ints) -> Scores:
        """Scores the products of the closest orders, each with a basket product as its source."""
        if not len(basket):
            return NO_SCORES
        orders, similarity = self._closest(basket)
        votes, closest = spread(orders, np.arange(len(similarity)), similarity)
        votes[basket] = 0
        shared = np.isin(orders.indices, basket)
        cause = np.zeros(len(similarity), np.int32)
        cause[row_numbers(orders)[shared]] = orders.indices[shared]
        found = np.flatnonzero(votes)
        values = votes[found] / (1 + votes[found])
        return Scores.of(found, values, ReasonType.TOGETHER, cause[closest[found]])

    def _past_orders(self, basket: Ints, product: int) -> list[PastOrder]:
        orders, similarity = self._closest(basket)
        holds = np.zeros(len(similarity))
        holds[row_numbers(orders)[orders.indices == product]] = 1
        shown = [(float(similarity[at]), row(orders, at)[0]) for at in top(holds, ORDERS_SHOWN)]
        return [
            PastOrder(
                value, np.intersect1d(lines, basket).tolist(), np.setdiff1d(lines, basket).tolist()
            )
            for value, lines in shown
        ]

    def _cluster(self, number: int, closeness: float) -> Cluster:
        products, weights = row(self.centres, number)
        size, everyone = int((self.labels == number).sum()), np.count_nonzero(self.choices.activity)
        dimensions = []
        for product in products[top(weights, DIMENSIONS_SHOWN)].tolist():
            choosers = row(self.choices.by_product, product)[0]
            share = float((self.labels[choosers] == number).sum() / size)
            dimensions.append(Dimension(product, share, share * everyone / max(len(choosers), 1)))
        return Cluster(number, size, closeness, dimensions)


def product_profiles(data: Dataset, choices: Choices) -> tuple[Sparse, Floats]:
    """Customers × products in rows of length 1, and the weight that each product was given."""
    chosen = data.customer_products(choices.taste_half_life)
    choosers = np.bincount(chosen.indices, minlength=data.n_products)
    rarity = floats(np.sqrt(np.log1p(data.n_customers / np.maximum(choosers, 1))))
    kept = best_cells(chosen, PROFILE_PRODUCTS)
    return compact(unit_rows(with_values(kept, kept.data * rarity[kept.indices]))), rarity


def _latest_orders(data: Dataset) -> Sparse:
    """The orders, newest first, without those of one line or of hundreds."""
    sizes, lines = np.diff(data.order_products.indptr), data.order_lines
    ages = data.events.age[lines[data.order_products.indptr[:-1]]]
    telling = np.flatnonzero((sizes > 1) & (sizes <= LONGEST_ORDER))
    return compact(data.order_products[telling[top(-ages[telling], MAX_ORDERS)]])


def _basket(query: Query) -> Ints:
    if len(query.basket):
        return query.basket
    bought = query.history[query.history.kind == PURCHASE]
    return ints(np.unique(bought.product[bought.age <= bought.age.min(initial=np.inf)]))
