"""Item correlation (chapter §5.1): products are alike when the same people like them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import Field

from recommender.arrays import (
    NO_FLOATS,
    NO_INTS,
    Floats,
    Ints,
    Sparse,
    compact,
    floats,
    row,
    row_numbers,
    sparse,
    top,
    with_values,
)
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine
from recommender.engines.baseline import Baseline
from recommender.engines.neighbours import best_products, row_sum, spread
from recommender.engines.similarity import (
    Neighbour,
    Neighbourhood,
    NeighboursConfig,
    Sums,
    row_means,
)
from recommender.kernels import in_blocks
from recommender.query import Query
from recommender.scores import ReasonType, Scores

FULL_VOICE = 100  # a shopper with more products counts for less on each


class ItemKnnConfig(NeighboursConfig):
    similarity: Literal["cosine", "pearson", "adjusted-cosine"] = Field(
        "adjusted-cosine",
        description="How two products' ratings are compared, over the customers who rated both. "
        "Purchases and views are always compared by cosine over all shoppers.",
    )
    neighbours: int = Field(
        100, ge=1, le=500, description="How many similar products each product keeps."
    )


@dataclass(frozen=True)
class ItemKnn(Engine):
    """rating(i) = Σ sim(i, j) rating(j) / Σ |sim(i, j)|, over the rated neighbours j of i.

    Without ratings, score(i) rises with Σ sim(j, i) interest(j) over the shopper's products j.
    """

    name = "item-knn"
    summary = "Products that the same people chose, or rated alike, as the shopper's own."
    limit = (
        "Memory is products × neighbours. Build time grows with the square of each shopper's "
        "number of products. A product that nobody chose has no neighbours."
    )

    config: ItemKnnConfig
    chosen_with: Sparse  # products × their neighbours
    rated_like: Sparse | None  # products × the products whose neighbour they are
    baseline: Baseline

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        if np.diff(data.shopper_products().indptr).max(initial=0) < 2:
            return "No shopper has chosen two products yet, so none can be compared."
        return None

    @classmethod
    def fit(cls, data: Dataset, config: ItemKnnConfig, seed: int) -> Self:
        chosen = data.shopper_products(2 * config.days(data))  # a pair multiplies two weights
        voices = np.sqrt(FULL_VOICE / np.diff(chosen.indptr).clip(FULL_VOICE))
        chosen = with_values(chosen, chosen.data * voices[row_numbers(chosen)])
        chosen_with = cosine_neighbours(chosen, config.neighbours, damping=1)
        rated_like = compact(rating_neighbours(data.ratings, config).T) if data.rated else None
        return cls(data, config, chosen_with, rated_like, Baseline.fit(data))

    def score(self, query: Query) -> Scores:
        if self._goes_by_ratings(query):
            return self._score_by_ratings(query)
        total, source_item = spread(self.chosen_with, *self._liked(query))
        found = np.flatnonzero(source_item >= 0)
        total = total[found]
        return Scores.of(found, total / (1 + total), ReasonType.ALSO_CHOSEN, source_item[found])

    def predict(self, query: Query, products: Ints) -> Floats:
        if self.rated_like is None:
            return super().predict(query, products)
        rated, ratings = query.history.ratings
        total = row_sum(self.rated_like, rated, ratings)[products]
        weight = row_sum(self.rated_like, rated, np.ones(len(rated)))[products]
        damping = self.config.damping
        total += damping * self.baseline.predict(query.history, products)
        return floats(total / np.where(weight > 0, weight + damping, np.nan)).clip(*self.data.scale)

    def explain(self, query: Query, product: int) -> Neighbourhood | None:
        by_ratings = self._goes_by_ratings(query)
        links: Sparse = self.rated_like if by_ratings else self.chosen_with
        own, preferences = query.history.ratings if by_ratings else self._liked(query)
        similarities = links[own][:, [product]].toarray().ravel()
        closest = top(similarities, int(np.count_nonzero(similarities)))
        if not len(closest):
            return None
        columns = (column[closest].tolist() for column in (own, similarities, preferences))
        return Neighbourhood(
            False,
            self.config.similarity if by_ratings else "cosine",
            float(self.predict(query, np.array([product]))[0]) if by_ratings else None,
            len(own),
            list(map(Neighbour, *columns)),
        )

    def _score_by_ratings(self, query: Query) -> Scores:
        rated, ratings = query.history.ratings
        low, high = scale = self.data.scale
        favour, source_item = spread(self.rated_like, rated, 2 * (ratings - low) / (high - low) - 1)
        found = np.flatnonzero(favour > 0)
        favour, source_item, projected = (
            favour[found],
            source_item[found],
            self.predict(query, found),
        )
        if self.config.ranking == "prediction":
            return Scores.of_ratings(found, projected, scale, ReasonType.ALSO_CHOSEN, source_item)
        return Scores.of(
            found, favour / (1 + favour), ReasonType.ALSO_CHOSEN, source_item, projected
        )

    def _goes_by_ratings(self, query: Query) -> bool:
        """Picks ratings or purchases to go by. A visit carries no rating, so it uses purchases."""
        rates = self.rated_like is not None and len(query.history.ratings[0]) > 0
        return rates and not query.in_visit

    def _liked(self, query: Query) -> tuple[Ints, Floats]:
        return query.liked(self.data.scale, self.config.days(self.data))


def cosine_neighbours(shopper_products: Sparse, keep: int, damping: float = 0) -> Sparse:
    """Products × their `keep` closest, by the cosine over all shoppers.

    `damping` adds that many shoppers who chose nothing else, so that two products which one
    person chose are not a perfect match.
    """
    products, values = shopper_products.indices, shopper_products.data
    norms = np.sqrt(damping + np.bincount(products, values**2, shopper_products.shape[1]))
    scaled = with_values(shopper_products, values / floats(norms)[products])
    return best_products(compact(scaled.T), scaled, keep)


def rating_neighbours(ratings: Sparse, config: ItemKnnConfig) -> Sparse:
    """Products × their closest, over the customers who rated both. Only positive ones are kept."""
    if config.similarity == "adjusted-cosine":
        ratings = with_values(ratings, ratings.data - row_means(ratings)[row_numbers(ratings)])
    raters = compact(ratings.T)

    def closest(product: int) -> tuple[Ints, Floats]:
        customers, values = row(raters, product)
        if len(customers) < config.overlap:
            return NO_INTS, NO_FLOATS
        sums = Sums.shared(customers, values, ratings, config.overlap)
        alike = sums.pearson() if config.similarity == "pearson" else sums.cosine()
        alike *= sums.trust(config.shrinkage) * (sums.others != product)
        best = top(alike, min(config.neighbours, int(np.count_nonzero(alike > 0))))
        return sums.others[best], alike[best]

    size = ratings.shape[1]
    blocks = in_blocks(lambda start, stop: list(map(closest, range(start, stop))), size)
    others, alike = zip(*(found for block in blocks for found in block), strict=True)
    products = np.repeat(np.arange(size), list(map(len, others)))
    return sparse(np.concatenate(alike), products, np.concatenate(others), (size, size))
