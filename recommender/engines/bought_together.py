"""Products that share orders more often than chance would explain."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field
from scipy.special import gammainc

from recommender.arrays import Sparse, compact, row_numbers, sparse, with_values
from recommender.data.dataset import Dataset
from recommender.data.demand import still_selling
from recommender.engines.base import Config, Engine
from recommender.engines.evidence import Contributions, by_product
from recommender.engines.neighbours import best_cells, best_products, spread
from recommender.query import Query
from recommender.scores import ReasonType, Scores

COMPANIONS = 60
USUAL_ORDER = 20  # lines; a pair in a longer order counts for less
LONGEST_ORDER = 300
MIN_SHOPPERS = 1.5  # more than one can give


class BoughtTogetherConfig(Config):
    significance: float = Field(
        default=0.05,
        gt=0,
        le=1,
        description="The most that a product may risk having a companion by chance alone.",
    )


@dataclass(frozen=True)
class BoughtTogether(Engine):
    """A pair's count C, to which a shopper adds 1 at most, is tested against its expectation E.

    E shares out the other lines of a product's orders in proportion to all products' lines. The
    test is Poisson's, with Bonferroni's correction. A pair that passes scores (C − E) / √(nᵢ nⱼ).
    """

    name = "bought-together"
    summary = "Products that several shoppers ordered together, more often than chance explains."
    limit = f"It keeps {COMPANIONS} companions of each product."

    config: BoughtTogetherConfig
    companions: Sparse  # products × products

    @classmethod
    def fit(cls, data: Dataset, config: BoughtTogetherConfig, seed: int) -> Self:
        orders, size = _weighted_orders(data), data.n_products
        norm = np.sqrt(np.bincount(orders.indices, orders.data**2, size) + 1)
        scaled = with_values(orders, orders.data / norm[orders.indices])
        pairs = best_products(compact(orders.T), scaled, COMPANIONS)
        first, second = row_numbers(pairs), pairs.indices
        count = pairs.data * norm[second]
        others = orders.sum(axis=1)[row_numbers(orders)] - orders.data
        lines = np.bincount(orders.indices, orders.data * others, size)
        # Every product is given one line more, so that a shop's first orders are not the norm.
        expected = lines[first] * (lines[second] + 1) / (lines.sum() - lines[first] + size)
        risk = gammainc(count, expected) * np.count_nonzero(lines)
        strength = (count - expected) / (norm[first] * norm[second]) * still_selling(data)[second]
        kept = (count > MIN_SHOPPERS) & (risk < config.significance) & (strength > 1e-3)
        return cls(data, config, sparse(strength[kept], first[kept], second[kept], (size, size)))

    def score(self, query: Query) -> Scores:
        total, source_item = spread(self.companions, query.basket, np.ones(len(query.basket)))
        total[query.basket] = 0
        found = np.flatnonzero(total > 0)
        values = total[found] / (1 + total[found])
        return Scores.of(found, values, ReasonType.TOGETHER, source_item[found])

    def explain(self, query: Query, product: int) -> Contributions | None:
        weights = np.ones(len(query.basket))
        title = "Shared orders beyond chance"
        return by_product(title, "with", self.companions, query.basket, weights, product)


def _weighted_orders(data: Dataset) -> Sparse:
    """Orders × products. A shopper's k lines of one product weigh 1/√k each."""
    events, lines = data.events, data.order_lines
    cells = events.shopper[lines] * data.n_products + events.product[lines]
    _, which, repeats = np.unique(cells, return_inverse=True, return_counts=True)
    order = data.order_numbers[lines]
    sizes = np.bincount(order)
    weights = np.sqrt(np.minimum(1, USUAL_ORDER / sizes[order]) / repeats[which])
    orders = sparse(weights, order, events.product[lines], (len(sizes), data.n_products))
    return best_cells(orders, LONGEST_ORDER)
