"""Association rules (chapter §5.2): those who chose X also chose y."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, Mask, Sparse, floats, row_numbers, sparse
from recommender.data.dataset import Dataset
from recommender.data.events import PURCHASE, Scale
from recommender.engines.base import Config, Engine
from recommender.engines.rules.apriori import (
    MAX_ITEMSETS,
    RuleTable,
    TooManyItemsetsError,
    frequent_itemsets,
)
from recommender.engines.similarity import row_means
from recommender.query import Query
from recommender.scores import ReasonType, Scores

MAX_RULES = 50_000
FEWEST_TRANSACTIONS = 3  # less is one shopper's whim, whatever share of a small store it is
REASON_TYPES = {
    "order": ReasonType.TOGETHER,
    "visit": ReasonType.NEXT,
    "customer": ReasonType.ALSO_CHOSEN,
}


class RulesConfig(Config):
    transactions: Literal["automatic", "order", "visit", "customer"] = Field(
        "automatic",
        description="What one transaction is. Automatic takes orders; where those are few, "
        "customers in a rating store and visits in any other.",
    )
    support: float = Field(
        0.001,
        gt=0,
        le=1,
        description="The share of transactions that must hold all of a rule's products. "
        f"It is never under {FEWEST_TRANSACTIONS} transactions.",
    )
    confidence: float = Field(
        0.05,
        ge=0,
        le=1,
        description="Of the transactions with a rule's left side, the share that must hold its "
        "right side.",
    )
    lift: float = Field(
        1, ge=0, description="How many times likelier a rule must make its right side."
    )
    largest: int = Field(3, ge=2, le=8, description="The most products in one rule.")
    liked: Literal["threshold", "mean"] = Field(
        "threshold",
        description="A rated product joins a customer's transaction if its rating reaches the "
        "threshold, or that customer's mean.",
    )
    threshold: float = Field(
        0.7,
        ge=0,
        le=1,
        description="The threshold as a share of the scale: 0.75 is 4 on a scale from 1 to 5.",
    )

    def likes(self, ratings: Floats, means: Floats | float, scale: Scale) -> Mask:
        low, high = scale
        bar = means if self.liked == "mean" else low + self.threshold * (high - low)
        return np.asarray(ratings >= bar - 1e-6)


@dataclass(frozen=True)
class Rule:
    conditions: list[int]
    count: int
    support: float
    confidence: float
    lift: float


@dataclass(frozen=True)
class FiredRules:
    """The evidence: the rules that lead to one product, the highest confidence first."""

    unit: str
    transactions: int
    rules: list[Rule]


@dataclass(frozen=True)
class Rules(Engine):
    """score(y) = the highest confidence of a rule X ⇒ y whose X the shopper has chosen."""

    name = "rules"
    summary = "Association rules: products that turn up together in orders, or in histories."
    limit = (
        f"Past {MAX_ITEMSETS:,} itemsets of one size, the support rises by half until they fit. "
        f"Past {MAX_RULES:,} rules, each product keeps its best supported ones."
    )

    config: RulesConfig
    unit: str
    transactions: int
    table: RuleTable
    opened_by: Sparse  # products × the rules whose rarest condition they are

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        if (
            max(_usable(data.shopper_products()), _usable(data.order_products))
            < FEWEST_TRANSACTIONS
        ):
            return "Too few orders or histories hold two products for a rule to be found."
        return None

    @classmethod
    def fit(cls, data: Dataset, config: RulesConfig, seed: int) -> Self:
        unit, transactions = _transactions(data, config)
        total = transactions.shape[0]
        support = max(config.support, FEWEST_TRANSACTIONS / max(total, 1))
        while True:
            try:
                levels = frequent_itemsets(transactions, support, config.largest)
                break
            except TooManyItemsetsError:
                support *= 1.5
        table = RuleTable.of(levels, total, config.confidence, config.lift, MAX_RULES)
        size = len(table.consequent)
        opened_by = sparse(1, table.conditions[:, 0], np.arange(size), (data.n_products, size))
        return cls(data, config, unit, total, table, opened_by)

    def score(self, query: Query) -> Scores:
        table, fired = self.table, self._fired(query)
        none = len(table.consequent)
        first = np.full(self.data.n_products, none, np.int32)
        np.minimum.at(first, table.consequent[fired], fired)
        products = np.flatnonzero(first < none)
        best = first[products]
        source_item = table.conditions[best, 0]
        return Scores.of(products, table.confidence[best], REASON_TYPES[self.unit], source_item)

    def explain(self, query: Query, product: int) -> FiredRules | None:
        table, fired = self.table, self._fired(query)
        rules = [
            Rule(
                [condition for condition in table.conditions[at].tolist() if condition >= 0],
                int(table.count[at]),
                float(table.count[at] / self.transactions),
                float(table.confidence[at]),
                float(table.lift[at]),
            )
            for at in np.sort(fired[table.consequent[fired] == product])
        ]
        return FiredRules(self.unit, self.transactions, rules) if rules else None

    def _fired(self, query: Query) -> Ints:
        """The rules whose whole left side is in the shopper's transaction."""
        held = np.zeros(self.data.n_products + 1, bool)
        held[query.liked(self.data.scale)[0]] = True
        rated, ratings = query.history.ratings
        if len(rated):
            held[rated] = self.config.likes(ratings, ratings.mean(), self.data.scale)
        held[query.viewed] = held[query.basket] = held[-1] = True
        rules: Ints = self.opened_by[np.flatnonzero(held[:-1])].indices
        for column in self.table.conditions.T[1:]:
            rules = rules[held[column[rules]]]
        return rules


def _usable(transactions: Sparse) -> int:
    return int(np.count_nonzero(np.diff(transactions.indptr) > 1))


def _transactions(data: Dataset, config: RulesConfig) -> tuple[str, Sparse]:
    """The unit, and its transactions × products without the empty ones."""
    unit: str = config.transactions
    if unit == "automatic":
        other = "customer" if data.rated else "visit"
        orders, others = data.order_products, _of_unit(data, config, other)
        unit = "order" if 10 * _usable(orders) >= _usable(others) else other
        if not _usable(orders) and not _usable(others):
            unit = "customer"
    found = _of_unit(data, config, unit)
    return unit, found[np.flatnonzero(np.diff(found.indptr))]


def _of_unit(data: Dataset, config: RulesConfig, unit: str) -> Sparse:
    if unit == "order":
        return data.order_products
    if unit == "visit":
        return data.session_products()
    if data.rated:
        ratings, customers = data.ratings, row_numbers(data.ratings)
        liked = config.likes(ratings.data, row_means(ratings)[customers], data.scale)
        return sparse(1, customers[liked], ratings.indices[liked], ratings.shape)
    bought = data.events.kind == PURCHASE
    return data.strongest(data.events.shopper, floats(bought) if bought.any() else data.interest)
