"""What the product and content based engines share: a peer group, and its vote (report §5)."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, Sparse, compact, distinct, floats, ints, row, top
from recommender.data.dataset import Dataset
from recommender.engines.base import Config, Engine
from recommender.engines.neighbours import best_cells, row_sum
from recommender.engines.peers.vectors import unit
from recommender.query import Query
from recommender.scores import ReasonType, Scores

MAX_CHOICES = 1_000
MAX_COMPARED = 2_000
TASTE_PERIODS = 6
MIN_CLOSENESS = 0.02
GROUP_WEIGHT = 0.3  # of a peer's closeness; the rest is their own


class PeersConfig(Config):
    group_size: int = Field(
        1200,
        ge=1,
        le=MAX_COMPARED,
        description="The closest groups are taken until they hold this many relevant customers, "
        "or half of all customers.",
    )
    peers: int = Field(
        400, ge=1, le=MAX_COMPARED, description="How many of those, the closest, get a vote."
    )
    half_life: float = Field(
        0,
        ge=0,
        description="Trading days after which a peer's purchase counts half. "
        "0 follows the store's pace: a week in a busy one.",
    )


class Peers(NamedTuple):
    customers: Ints
    closeness: Floats


@dataclass(frozen=True)
class Choices:
    """What each customer chose, with recent choices weighing more."""

    by_customer: Sparse
    by_product: Sparse
    activity: Floats  # each customer's total
    taste_half_life: float  # a customer's own past fades more slowly than a peer's vote

    @classmethod
    def of(cls, data: Dataset, config: PeersConfig) -> Self:
        half_life = config.half_life or data.period / 2
        chosen = best_cells(data.customer_products(half_life), MAX_CHOICES)
        activity = floats(chosen.sum(axis=1))
        return cls(chosen, compact(chosen.T), activity, TASTE_PERIODS * data.period)

    def of_products(self, products: Ints) -> Floats:
        """How much of these each customer chose."""
        return row_sum(self.by_product, products, np.ones(len(products)))


@dataclass(frozen=True)
class PeerEngine(Engine):
    """votes(product) = Σ over peers of closeness² × their decayed interest in it.

    The score is votes / (1 + votes). A subclass supplies the space that customers are described
    in, and their groups.
    """

    config: PeersConfig
    choices: Choices
    profiles: Sparse  # customers × features, in rows of length 1
    centres: Sparse  # groups × features
    labels: Ints  # each customer's group, or -1

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        interested = distinct(data.events.customer[data.interest > 0])
        if np.count_nonzero(interested >= 0) < 2:
            return "It needs known customers who have bought, viewed or liked products."
        return None

    def describe(self, products: Ints, weights: Floats, keywords: Ints) -> Floats:
        """A dense vector of features, of length 1 or 0."""
        raise NotImplementedError

    def score(self, query: Query) -> Scores:
        peers = self.peers(query)
        votes = row_sum(self.choices.by_customer, peers.customers, peers.closeness**2)
        products = self.candidates(query)
        products = products[votes[products] > 0]
        impersonal = ReasonType.KEYWORDS if len(query.keywords) else ReasonType.POPULAR
        reason_type = ReasonType.PEERS if len(query.history) or query.in_visit else impersonal
        return Scores.of(products, votes[products] / (1 + votes[products]), reason_type)

    def related(self, query: Query) -> tuple[Ints, Floats]:
        return self.peers(query)

    def audience(self, products: Ints, keywords: Ints) -> Floats:
        """Closeness to the products and their choosers, halved in a group that has none of them."""
        chosen = self.choices.of_products(products)
        keenest = top(chosen, min(MAX_COMPARED, int(np.count_nonzero(chosen))))
        typical = unit(row_sum(self.profiles, keenest, chosen[keenest]))
        described = self.describe(products, np.ones(len(products)), keywords)
        closeness = self.profiles @ unit(typical + described)
        values = closeness * (1 + self._relevance(chosen)[self.labels]) / 2
        return floats(np.where(values > 0, values.clip(max=1), np.nan))

    def target(self, query: Query) -> Floats:
        return self.describe(*self._liked(query), query.keywords)

    def peers(self, query: Query) -> Peers:
        """The closest customers of the closest groups, among those who chose a wanted product."""
        wanted, liked, activity = self._wanted(query), self._liked(query), self.choices.activity
        chosen = activity if wanted is None else self.choices.of_products(wanted)
        target = self.describe(*liked, query.keywords)
        to_groups = np.append(self.centres @ target, 0)
        fitness = to_groups * (to_groups > MIN_CLOSENESS) * np.sqrt(self._relevance(chosen))
        relevant = np.flatnonzero(chosen)
        group = self._gather(relevant[relevant != query.customer], fitness, liked[0])
        group = group[top(chosen[group], MAX_COMPARED)] if len(group) > MAX_COMPARED else group
        own, shared = self.profiles[group] @ target, to_groups[self.labels[group]]
        closeness = floats(own + GROUP_WEIGHT * (shared - own)).clip(0, 1)
        say = closeness * activity[group] ** 0.25  # a lapsed peer has little to tell
        best = top(say, min(self.config.peers, int(np.count_nonzero(say))))
        return Peers(ints(group[best]), closeness[best])

    def search(self, fitness: Floats) -> Ints:
        """The groups to take peers from, in order."""
        return top(fitness, int(np.count_nonzero(fitness)))

    def group_sums(self, values: Floats) -> Floats:
        """Sums customers' values by group. A last cell is for label -1: those in no group."""
        size = self.centres.shape[0] + 1
        return np.bincount(self.labels % size, values, size)

    def choosers(self, peers: Peers, product: int) -> Ints:
        return np.intersect1d(peers.customers, row(self.choices.by_product, product)[0])

    def main_groups(self, peers: Peers, count: int) -> Ints:
        """The groups with the most say among the peers."""
        say = np.bincount(self.labels[peers.customers] + 1, peers.closeness)[1:]
        return top(say, min(count, int(np.count_nonzero(say))))

    def _liked(self, query: Query) -> tuple[Ints, Floats]:
        """The liked products and weights; with no history, the products asked about."""
        products, weights = query.liked(self.data.scale, self.choices.taste_half_life)
        if not len(products) and (wanted := self._wanted(query)) is not None:
            return wanted, floats(np.ones(len(wanted)))
        return products, weights

    def _wanted(self, query: Query) -> Ints | None:
        if query.candidates is not None or not len(query.keywords):
            return query.candidates
        return np.concatenate(self.data.catalogue.words.matching(query.keywords))

    def _relevance(self, chosen: Floats) -> Floats:
        """The share of each group's choices that are wanted, over the best group's share."""
        wanted, total = self.group_sums(chosen), self.group_sums(self.choices.activity)
        shares = wanted / np.maximum(total, 1e-30)
        return floats(shares / (shares.max() or 1))

    def _gather(self, customers: Ints, fitness: Floats, liked: Ints) -> Ints:
        """These customers, group by group from the fittest, until there are enough.

        Where the close groups run out, as for an outlier, those who chose the same products join.
        """
        groups = self.labels[customers] % len(fitness)
        order = self.search(fitness)
        sizes = np.bincount(groups, minlength=len(fitness))[order]
        enough = min(self.config.group_size, len(self.labels) // 2)
        gathered = np.isin(groups, order[sizes.cumsum() - sizes < enough], kind="table")
        if (room := enough - int(gathered.sum())) > 0:
            same = self.choices.of_products(liked)[customers] * ~gathered
            gathered[top(same, min(room, int(np.count_nonzero(same))))] = True
        return ints(customers[gathered])
