"""Demographics-based recommendation (chapter §3): a preference model for each category."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from pydantic import Field

from recommender.arrays import (
    Floats,
    Ints,
    Sparse,
    compact,
    floats,
    ints,
    row,
    row_numbers,
    top,
    with_values,
)
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine
from recommender.engines.best_sellers import SHORTLIST, BestSellers, BestSellersConfig
from recommender.engines.demographic.preferences import PreferenceConfig, category_preferences
from recommender.engines.evidence import Contributions, Part
from recommender.engines.learners import Network, TreeEvidence, Trees, contributions
from recommender.query import Query
from recommender.scores import NO_SCORES, ReasonType, Scores

FEWEST_CUSTOMERS = 20
MAX_CUSTOMERS = 10_000
MAX_CATEGORIES = 1_000
MAX_TRAITS = 300
DAMPING = 50
TRAINING_STEPS = 400
WEIGHT_DECAY = 10


class DemographicConfig(PreferenceConfig):
    model: Literal["tree", "network"] = Field(
        "tree", description="A decision tree, which reads as rules, or a neural network."
    )
    depth: int = Field(
        3, ge=0, le=4, description="The most questions a tree asks. 0 ignores demographics."
    )
    leaf: int = Field(
        10, ge=1, le=MAX_CUSTOMERS, description="The fewest customers in a leaf of a tree."
    )
    units: int = Field(8, ge=1, le=64, description="The size of the network's hidden layer.")


@dataclass(frozen=True)
class Demographic(Engine):
    """score = popularity × lift, where lift = P(prefers category | traits) / P(prefers category).

    A product's lift is the geometric mean over the categories that hold it, at every level.
    """

    name = "demographic"
    summary = "The best sellers of the categories that customers with the same profile prefer."
    limit = (
        f"Learns from a sample of {MAX_CUSTOMERS:,} customers and their {MAX_TRAITS} commonest "
        f"traits. Past the {MAX_CATEGORIES:,} most preferred categories, a product is judged by "
        "its parent categories."
    )

    config: DemographicConfig
    traits: Ints  # the columns of `Demographics` that the models read
    categories: Ints  # those with a model
    usual: Floats  # the share of customers who prefer each
    membership: Sparse  # products × modelled categories; each row adds up to 1
    trees: Trees | None
    network: Network | None
    sellers: BestSellers
    slope: float = 0  # rating points for each unit of preference above the usual

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        if not data.catalogue.lattice.product_categories.nnz:
            return "No product has a category, and this engine predicts categories."
        if len(_described(data, data.customer_products())) < FEWEST_CUSTOMERS:
            return (
                f"Fewer than {FEWEST_CUSTOMERS} customers have both demographics and a history. "
                "Import a customer file with columns such as age or region."
            )
        return None

    @classmethod
    def fit(cls, data: Dataset, config: DemographicConfig, seed: int) -> Self:
        chosen, lattice = data.customer_products(), data.catalogue.lattice
        sample = np.random.default_rng(seed).permutation(_described(data, chosen))[:MAX_CUSTOMERS]
        traits, examples = _commonest(data.demographics.customer_traits[sample], MAX_TRAITS)
        preferred = category_preferences(chosen[sample], lattice, config)
        categories, targets = _commonest(preferred, MAX_CATEGORIES)
        held = compact(lattice.category_products[categories].T)
        membership = with_values(held, 1 / np.diff(held.indptr)[row_numbers(held)])
        trees = network = None
        if config.model == "tree":
            trees = Trees.fit(examples, targets, config.depth, config.leaf, DAMPING)
        else:
            network = Network.fit(
                examples, targets, config.units, TRAINING_STEPS, WEIGHT_DECAY, seed
            )
        sellers = BestSellers.fit(data, BestSellersConfig(half_life=0), seed)
        usual = targets.mean(axis=0)
        engine = cls(data, config, traits, categories, usual, membership, trees, network, sellers)
        return replace(engine, slope=engine._rating_slope(sample, examples))

    @property
    def model(self) -> Trees | Network:
        model = self.trees or self.network
        assert model
        return model

    def preferences(self, query: Query) -> Floats:
        """The chapter's prediction: the chance that they prefer each of `categories`."""
        return floats(self.model.predict(self._case(query)[None])[0])

    def score(self, query: Query) -> Scores:
        if not self._case(query).any():
            return NO_SCORES
        lift = np.exp(self.membership @ self._log_lifts(query))
        values = self.sellers.popularity * lift
        products = self.sellers.ranking if query.candidates is None else query.candidates
        products = products[values[products] > 0]
        if query.candidates is None:
            products = products[top(values[products], SHORTLIST + len(query.excluded))]
        reason_type = np.where(lift[products] > 1, ReasonType.DEMOGRAPHIC, ReasonType.POPULAR)
        return Scores.of(products, values[products] / (values.max() or 1), reason_type)

    def predict(self, query: Query, products: Ints) -> Floats:
        if not self.data.rated or not self._case(query).any():
            return super().predict(query, products)
        above = self.membership[products] @ (self.preferences(query) - self.usual)
        usual = self.sellers.baseline.predict(query.history, products)
        return floats(usual + self.slope * above).clip(*self.data.scale)

    def explain(self, query: Query, product: int) -> TreeEvidence | Contributions | None:
        """The model of the product's category that lifts it most."""
        case, models = self._case(query), row(self.membership, product)[0]
        if not case.any() or not len(models):
            return None
        best = int(models[self._log_lifts(query)[models].argmax()])
        title = f"Who prefers {self.data.catalogue.lattice.paths[self.categories[best]]}"
        names = [self.data.demographics.traits[trait] for trait in self.traits]
        if self.trees:
            root = self.trees.outline(best, names, case)
            return TreeEvidence(title, "chance of preferring it", "customers", root)
        held, effects = contributions(self.model, case)
        parts = [Part(names[trait], -1, float(effects[at, best])) for at, trait in enumerate(held)]
        return Contributions(title, sorted(parts, key=lambda part: -part.weight))

    def _case(self, query: Query) -> Floats:
        return floats((self.traits[:, None] == query.traits).any(axis=1))

    def _log_lifts(self, query: Query) -> Floats:
        return floats(np.log(self.preferences(query).clip(1e-4) / self.usual.clip(1e-4)))

    def _rating_slope(self, sample: Ints, examples: Floats) -> float:
        """Least squares of what the baseline leaves of each rating, on the preference."""
        ratings, baseline = self.data.ratings[sample], self.sellers.baseline
        raters, products = row_numbers(ratings), ratings.indices
        biases = baseline.customer_bias[sample[raters]] + baseline.product_bias[products]
        cells, above = self.membership[products], self.model.predict(examples) - self.usual
        rating = row_numbers(cells)
        x = np.bincount(rating, cells.data * above[raters[rating], cells.indices], ratings.nnz)
        return float(x @ (ratings.data - baseline.mean - biases) / (x @ x + 1))


def _described(data: Dataset, chosen: Sparse) -> Ints:
    """The customers with both traits and a history."""
    traits = data.demographics.customer_traits
    return np.flatnonzero((np.diff(traits.indptr) > 0) & (np.diff(chosen.indptr) > 0))


def _commonest(matrix: Sparse, most: int) -> tuple[Ints, Floats]:
    """The most used columns, and their cells."""
    uses = np.bincount(matrix.indices, minlength=matrix.shape[1])
    columns = ints(np.sort(top(uses, min(most, int(np.count_nonzero(uses))))))
    return columns, floats(matrix[:, columns].toarray())
