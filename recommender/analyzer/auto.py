"""The situation analyzer (report §2)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, compact, floats, unit_rows
from recommender.data.dataset import Dataset
from recommender.engines.base import Config, Engine
from recommender.engines.neighbours import best_products, spread
from recommender.query import Query
from recommender.scores import Basis, Scores


@dataclass(frozen=True)
class Auto(Engine):
    name = "auto"
    summary = "Products that were chosen by the same people as the shopper's own."
    limit = "None."

    neighbours: Sparse

    @classmethod
    def fit(cls, data: Dataset, config: Config, seed: int) -> Self:
        choosers = unit_rows(compact(data.shopper_products().T))
        return cls(data, config, best_products(choosers, compact(choosers.T), 100))

    def score(self, query: Query) -> Scores:
        total, because = spread(self.neighbours, *query.liked(self.data.scale))
        found = self.candidates(query) if total.any() else np.flatnonzero(total)
        return Scores.of(
            found, total[found] / (1 + total[found]), Basis.ALSO_CHOSEN, because[found]
        )

    def audience(self, products: Ints, keywords: Ints) -> Floats | None:
        near, _ = spread(self.neighbours, products, np.ones(len(products)))
        total = self.data.customer_products() @ near
        return floats(total / (1 + total))
