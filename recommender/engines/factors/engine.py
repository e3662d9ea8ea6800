"""Bayesian matrix factorisation, with priors that know who rated what and what a product is."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from pydantic import Field

from recommender.arrays import (
    NO_FLOATS,
    Floats,
    Ints,
    Sparse,
    compact,
    floats,
    unit_rows,
    with_values,
)
from recommender.data.dataset import Dataset
from recommender.decomposition import leading_axes
from recommender.engines.base import Config, Engine
from recommender.engines.baseline import Baseline, tempered
from recommender.engines.evidence import Contributions, Part
from recommender.engines.factors.gibbs import PRIOR_RATINGS, Draw, Side, draws
from recommender.kernels import on_all_cores
from recommender.query import Query
from recommender.scores import NO_SCORES, ReasonType, Scores

BURN_IN = 30
BLOCKS = 6
CHAINS = 2
AXES = 60
AXIS_SCALE = 0.1  # one prior holds all coefficients, and the many axes deserve the firmer hold
MIN_RATINGS = 20
MIN_RATERS = 3


class FactorsConfig(Config):
    factors: int = Field(default=12, ge=1, le=64, description="How many dimensions taste has.")
    draws: int = Field(
        default=180,
        ge=BLOCKS,
        le=2_000,
        description="Samples averaged. More are steadier and slower.",
    )


@dataclass(frozen=True)
class Factors(Engine):
    """Consecutive draws are averaged into a few blocks, and only the products' side is kept.

    A request solves for the customer in each block, so new ratings and newcomers count at once.
    """

    name = "factors"
    summary = "Projects ratings from hidden tastes, averaged over many plausible fits."
    limit = "Time grows with the number of ratings, memory with customers plus products."

    config: FactorsConfig
    mean: float
    spread: float
    products: Floats  # products × blocks × (1 + factors); the first is the bias
    variance: Floats  # the variance of `products` within each block
    reliability: Floats  # the precision of a rating of each product
    coefficients: Floats  # blocks × customer features × (1 + factors)
    precision: Floats  # blocks × (1 + factors)
    axes: Floats  # products × axes of who rated what
    well_known: Ints  # the products with enough ratings to rank
    fewest: int  # ratings of any one rater: the prior is not extrapolated below that

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        enough = data.ratings.nnz >= MIN_RATINGS
        return None if enough else f"It needs at least {MIN_RATINGS} ratings."

    @classmethod
    def fit(cls, data: Dataset, config: FactorsConfig, seed: int) -> Self:
        ratings = data.ratings
        mean, spread = float(ratings.data.mean()), float(ratings.data.std()) or 1.0
        rated = unit_rows(with_values(ratings, 1))
        axes = leading_axes(rated, AXES, seed)
        axes /= np.sqrt(((rated @ axes) ** 2).mean()) or 1
        standard = with_values(ratings, (ratings.data - mean) / spread)
        counts = np.diff(ratings.indptr)
        sides = [
            (standard, _described(rated @ axes, counts)),
            (compact(standard.T), _product_features(data, seed)),
        ]

        def chain(number: int) -> list[list[Floats]]:
            rng = np.random.default_rng([seed, number])
            customers, products = (Side(*side, config.factors + 1, rng) for side in sides)
            if number % 2:
                # On sparse ratings a chain is slow to find that customers differ in how far they
                # follow the general opinion, so every other one starts from that.
                products.vectors[:, 1] = Baseline.fit(data).product_bias[:-1] * 1.8 / spread
            settled = islice(draws(customers, products), BURN_IN, None)
            return [
                _averaged(islice(settled, config.draws // BLOCKS)) for _ in range(BLOCKS // CHAINS)
            ]

        blocks = [block for found in on_all_cores(chain, range(CHAINS)) for block in found]
        products, squares, reliability, coefficients, precision = map(
            floats, zip(*blocks, strict=True)
        )
        variance = (squares - products**2).clip(0)
        raters = np.bincount(ratings.indices, minlength=data.n_products)
        well_known = np.flatnonzero(raters >= min(MIN_RATERS, raters.max()))
        products, variance = (part.transpose(1, 0, 2).copy() for part in (products, variance))
        fewest = int(counts[counts > 0].min())
        learned = products, variance, reliability.mean(axis=0), coefficients, precision
        return cls(data, config, mean, spread, *learned, axes, well_known, fewest)

    def predict(self, query: Query, products: Ints) -> Floats:
        customer = self._customer(query)
        weights = customer.copy()
        weights[:, 0] = 1  # what multiplies the product's bias
        vectors = self.products[products].reshape(len(products), weights.size)
        standard = (vectors @ weights.ravel() + customer[:, 0].sum()) / BLOCKS
        return floats(np.clip(self.mean + self.spread * standard, *self.data.scale))

    def score(self, query: Query) -> Scores:
        if not len(query.history.ratings[0]):
            return NO_SCORES
        products = self.well_known if query.candidates is None else query.candidates
        return Scores.of_ratings(
            products, self.predict(query, products), self.data.scale, ReasonType.TASTE
        )

    def explain(self, query: Query, product: int) -> Contributions:
        customer, vector = self._customer(query), self.products[product]
        parts = {
            "how the product is rated": vector[:, 0].mean(),
            "how the customer rates": customer[:, 0].mean(),
            "the match with their taste": (customer * vector)[:, 1:].sum() / BLOCKS,
        }
        found = [Part(label, -1, float(self.spread * value)) for label, value in parts.items()]
        title = f"Added to the mean rating of {self.mean:.2f}"
        return Contributions(title, sorted(found, key=lambda part: -part.weight))

    def _customer(self, query: Query) -> Floats:
        """Blocks × (1 + factors): the customer's expected vector, given their ratings."""
        by, vector = query.notes.get(self.name, (None, NO_FLOATS))
        if by is not self:
            vector = self._solved(*query.history.ratings)
            query.notes[self.name] = self, vector
        return floats(vector)

    def _solved(self, rated: Ints, values: Floats) -> Floats:
        position = self.axes[rated].sum(axis=0) / np.sqrt(max(len(rated), 1))
        prior = (
            _described(position[None], np.array([max(len(rated), self.fewest)]))[0]
            @ self.coefficients
        )
        weight = np.sqrt(self.reliability[rated])
        design = self.products[rated].transpose(1, 0, 2) * weight[:, None]
        usual = self.mean + self.spread * self.products[rated, :, 0].mean(axis=1)
        values = usual + tempered(values - usual, self.data.scale[1] - self.data.scale[0])
        left = (weight * (values - self.mean) / self.spread - design[:, :, 0])[:, :, None]
        design[:, :, 0] = weight
        variance = np.einsum("r,rbf->bf", weight**2, self.variance[rated])
        variance[:, 0] = 0
        across, eye = design.transpose(0, 2, 1), np.eye(design.shape[2])
        gram, pull = across @ design + variance[:, :, None] * eye, across @ left
        reliability = 1.0
        for _ in range(2):
            certainty = reliability * gram + self.precision[:, :, None] * eye
            vector = np.linalg.solve(
                certainty, reliability * pull + (self.precision * prior)[:, :, None]
            )
            error = ((left - design @ vector) ** 2).sum() / BLOCKS
            reliability = (PRIOR_RATINGS + len(rated)) / (PRIOR_RATINGS + 1 + error)
        return floats(vector[:, :, 0])


def _averaged(block: Iterable[Draw]) -> list[Floats]:
    totals: list[Any] = [0] * 5
    count = 0
    for draw in block:
        parts = draw.products, draw.products**2, draw.reliability, draw.coefficients, draw.precision
        totals, count = [total + part for total, part in zip(totals, parts, strict=True)], count + 1
    return [total / count for total in totals]


def _described(positions: Floats, counts: Ints) -> Floats:
    size = np.log1p(counts) - 2
    return floats(
        np.column_stack([np.ones(len(counts)), size, size**2 / 4, AXIS_SCALE * positions])
    )


def _product_features(data: Dataset, seed: int) -> Floats:
    def positions(matrix: Sparse) -> Floats:
        found = matrix @ leading_axes(matrix, AXES, seed)
        return floats(found / (np.sqrt((found**2).mean()) or 1))

    raters = compact(with_values(data.ratings, 1).T)
    words = data.catalogue.words
    shared = np.flatnonzero(np.diff(words.postings.indptr) > 1)
    views = [unit_rows(raters), compact(words.vectors[:, shared])]
    return _described(
        np.hstack([positions(view) for view in views if view.nnz]), np.diff(raters.indptr)
    )
