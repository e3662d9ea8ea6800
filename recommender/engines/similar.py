"""Alternatives to a product, from text, category, price and behaviour. It needs no orders."""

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
    is_in,
    places_from_end,
    positions,
    row,
    row_numbers,
    with_values,
)
from recommender.data.dataset import Dataset
from recommender.data.demand import still_selling
from recommender.data.kinds import VIEW
from recommender.data.traits import ProductTraits
from recommender.engines.base import Config, Engine
from recommender.engines.content_index import ContentIndex
from recommender.engines.evidence import Contributions, Part
from recommender.engines.neighbours import best_cells, best_products
from recommender.query import Query
from recommender.scores import NO_SCORES, ReasonType, Scores
from recommender.variety import name_numbers

NEIGHBOURS = 80
BY_BEHAVIOUR = 40
PER_NAME = 3  # so that one article's sizes do not fill the list of neighbours
MAX_CANDIDATES = 1_000
LONGEST_HISTORY = 200
SHRINKAGE = 5  # shoppers
SAME_CATEGORY, SAME_DEPARTMENT = 0.15, 0.05  # count as these cosines of texts
MIN_SELLING = 0.2
MIN_SCORE = 0.035
MIN_SHARE_OF_BEST = 0.06


class SimilarConfig(Config):
    price_ratio: float = Field(
        default=3.5, gt=1, description="A product this many times dearer or cheaper scores half."
    )


@dataclass(frozen=True)
class Similar(Engine):
    """score = resemblance × category × price × the probability that it still sells.

    Shared buyers raise a resemblance of text, but make none: they also buy a product's companions.
    Shared viewers do make one, since people look at alternatives before they choose.
    """

    name = "similar"
    summary = "Alternatives to a product: alike in text, category and price, and in who wants them."
    limit = f"It weighs each product's {NEIGHBOURS} nearest in text, and those by behaviour."

    config: SimilarConfig
    content: ContentIndex
    traits: ProductTraits
    chosen_with: Sparse  # products × products: the cosine over shoppers
    viewed_with: Sparse  # the cosine over visits' views
    selling: Floats

    @classmethod
    def fit(cls, data: Dataset, config: SimilarConfig, seed: int) -> Self:
        events, selling = data.events, still_selling(data)
        selling[selling < MIN_SELLING] = 0
        chosen = data.shopper_products(12 * data.period)
        preference = selling * np.where(data.catalogue.offered, 1, 0.3)
        sales = np.bincount(chosen.indices, chosen.data, data.n_products)
        best_last = np.lexsort([sales, preference])
        namesakes = places_from_end(name_numbers(data.catalogue.names)[best_last])
        preference[best_last[namesakes >= PER_NAME]] = 0
        views = data.strongest(events.session, floats((events.kind == VIEW) & data.counted))
        content = ContentIndex.of(data.catalogue, NEIGHBOURS, preference)
        traits = ProductTraits.of(data.catalogue)
        return cls(data, config, content, traits, _cosines(chosen), _cosines(views), selling)

    def score(self, query: Query) -> Scores:
        if (source := self._source(query)) is None:
            return NO_SCORES
        products = query.candidates
        if products is None or len(products) > MAX_CANDIDATES:
            matrices = self.content.neighbours, self.chosen_with, self.viewed_with
            near = distinct(*(row(matrix, source)[0] for matrix in matrices))
            products = near if products is None else near[is_in(near, products)]
        products = products[products != source]
        values = np.prod(list(self._factors(source, products).values()), axis=0)
        kept = values > max(MIN_SCORE, MIN_SHARE_OF_BEST * values.max(initial=0))
        return Scores.of(products[kept], values[kept].clip(0, 1), ReasonType.ALIKE, source)

    def explain(self, query: Query, product: int) -> Contributions | None:
        if (source := self._source(query)) is None:
            return None
        factors = self._factors(source, np.array([product])).items()
        parts = [Part(label, -1, float(values[0])) for label, values in factors]
        return Contributions("Factors of the score", parts)

    def _source(self, query: Query) -> int | None:
        """The product last viewed, else the last in the basket, else the latest one liked."""
        history = query.history
        liked = history.product[history.interest(self.data.scale) > 0]
        products = np.concatenate([liked, query.basket, query.viewed])
        return int(products[-1]) if len(products) else None

    def _factors(self, source: int, products: Ints) -> dict[str, Floats]:
        traits, text = self.traits, self.content.cosine(source, products)
        chosen, viewed = (
            _cells(matrix, source, products) for matrix in (self.chosen_with, self.viewed_with)
        )
        listed = traits.has_category[products] & traits.has_category[source]
        same, near = (
            level[products] == level[source] for level in (traits.category, traits.department)
        )
        kinship = listed * np.select([same, near], [SAME_CATEGORY, SAME_DEPARTMENT])
        resemblance = (text + kinship) * (1 + 4 * chosen) + viewed / 2
        gap = (traits.log_price[products] - traits.log_price[source]) * (
            traits.has_price[products] & traits.has_price[source]
        )
        return {
            "text and shared shoppers": resemblance / (1 + resemblance),
            "category": np.select([same, near | ~listed], [1, 0.35], 0.05),
            "price": np.exp2(-((gap / np.log(self.config.price_ratio)) ** 2)),
            "still selling": self.selling[products],
        }


def _cosines(rows: Sparse) -> Sparse:
    """Products × their nearest over these rows. A long row, or few shared ones, count less."""
    rows = best_cells(rows, LONGEST_HISTORY)
    damping = np.sqrt(20 / (20 + np.diff(rows.indptr)))
    rows = with_values(rows, np.sqrt(rows.data) * damping[row_numbers(rows)])
    weight = np.bincount(rows.indices, rows.data**2, rows.shape[1])
    rows = with_values(rows, rows.data / np.sqrt(weight + SHRINKAGE)[rows.indices])
    return compact(best_products(compact(rows.T), rows, BY_BEHAVIOUR))


def _cells(matrix: Sparse, source: int, products: Ints) -> Floats:
    cols, values = row(matrix, source)
    return np.append(values, 0)[positions(cols, products)]
