"""The engines and indexes that the analyzer retrieves products from, all fitted at one moment."""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple, Self

import numpy as np

from recommender.analyzer.candidate_scores import CandidateScores
from recommender.analyzer.launches import new_siblings
from recommender.analyzer.product_stats import ProductStats
from recommender.analyzer.resemblance import Resemblance
from recommender.analyzer.view_graph import ViewGraph
from recommender.arrays import (
    Floats,
    Ints,
    Sparse,
    compact,
    distinct,
    floats,
    is_in,
    top,
    with_values,
)
from recommender.data.dataset import Dataset
from recommender.data.events import PURCHASE
from recommender.engines.bought_together import BoughtTogether, BoughtTogetherConfig
from recommender.engines.buy_again import BuyAgain, BuyAgainConfig, Purchases
from recommender.engines.cosine_index import CosineIndex
from recommender.engines.linear import Ease, EaseConfig
from recommender.engines.neighbours import best_cells, best_products
from recommender.engines.sequence import Sequence, SequenceConfig
from recommender.query import Query
from recommender.scores import ReasonType

MAX_LIKED = 250
PEERS = 80
PROFILE_PRODUCTS = 10
BORROWED_COMPANIONS = 60
EASE_WEIGHTS = 140


class Signal(IntEnum):
    POPULAR = 0
    KEYWORDS = auto()
    # From the history
    AGAIN = auto()
    SEEN = auto()
    LASTING = auto()
    RECENT = auto()
    RECENT_FROM_LATEST = auto()
    SESSIONS_FROM_LATEST = auto()
    PEERS_LATELY = auto()
    PEERS_EVER = auto()
    TEXT = auto()
    LAUNCH = auto()  # new siblings of the best sellers that they chose
    TRAITS = auto()
    # From this visit and its basket
    ORDERS = auto()
    TOGETHER = auto()
    SESSIONS = auto()
    SESSIONS_FROM_LAST = auto()
    RECENT_FROM_VISIT = auto()
    AFTER = auto()
    AFTER_LAST = auto()
    BEFORE = auto()
    TWO_STEPS = auto()
    SIMILAR_VISITS = auto()
    TEXT_FROM_VISIT = auto()
    BORROWED = auto()  # the companions of products described like these
    RETURN = auto()  # the visit's own products, where repeats are allowed


class SignalSpec(NamedTuple):
    engine: str  # the engine or method that it comes from
    reason_type: ReasonType
    weight: float  # in the sum that picks the shortlist
    names_product: bool = True


SPECS = {
    Signal.POPULAR: SignalSpec("best-sellers", ReasonType.POPULAR, 0.5, False),
    Signal.AGAIN: SignalSpec("buy-again", ReasonType.AGAIN, 6, False),
    Signal.SEEN: SignalSpec("own views", ReasonType.SEEN, 0.3, False),
    Signal.LASTING: SignalSpec("linear", ReasonType.ALSO_CHOSEN, 0.4),
    Signal.RECENT: SignalSpec("linear", ReasonType.ALSO_CHOSEN, 0.6),
    Signal.RECENT_FROM_LATEST: SignalSpec("linear", ReasonType.ALSO_CHOSEN, 0.3),
    Signal.SESSIONS_FROM_LATEST: SignalSpec("linear", ReasonType.ALSO_CHOSEN, 0.2),
    Signal.PEERS_LATELY: SignalSpec("customer neighbours", ReasonType.PEERS, 0.4, False),
    Signal.PEERS_EVER: SignalSpec("customer neighbours", ReasonType.PEERS, 0.1, False),
    Signal.TEXT: SignalSpec("content", ReasonType.ALIKE, 0.2),
    Signal.TRAITS: SignalSpec("demographics", ReasonType.DEMOGRAPHIC, 0.15, False),
    Signal.ORDERS: SignalSpec("linear", ReasonType.ALSO_CHOSEN, 2),
    Signal.TOGETHER: SignalSpec("bought-together", ReasonType.TOGETHER, 1),
    Signal.SESSIONS: SignalSpec("linear", ReasonType.NEXT, 1),
    Signal.SESSIONS_FROM_LAST: SignalSpec("linear", ReasonType.NEXT, 0.3),
    Signal.RECENT_FROM_VISIT: SignalSpec("linear", ReasonType.ALSO_CHOSEN, 0.6),
    Signal.AFTER: SignalSpec("sequence", ReasonType.NEXT, 1),
    Signal.AFTER_LAST: SignalSpec("sequence", ReasonType.NEXT, 0.3),
    Signal.BEFORE: SignalSpec("sequence", ReasonType.NEXT, 0.3),
    Signal.SIMILAR_VISITS: SignalSpec("sequence", ReasonType.NEXT, 0.6, False),
    Signal.TEXT_FROM_VISIT: SignalSpec("content", ReasonType.ALIKE, 0.5),
    Signal.TWO_STEPS: SignalSpec("sequence", ReasonType.NEXT, 0.4, False),
    Signal.BORROWED: SignalSpec("content", ReasonType.ALSO_CHOSEN, 0.4, False),
    Signal.RETURN: SignalSpec("own views", ReasonType.SEEN, 6, False),
    Signal.LAUNCH: SignalSpec("new siblings", ReasonType.ALIKE, 3),
    Signal.KEYWORDS: SignalSpec("keywords", ReasonType.KEYWORDS, 3, False),
}
SHORTLIST_WEIGHTS = floats([SPECS[signal].weight for signal in Signal])
NAMES_PRODUCT = [SPECS[signal].names_product for signal in Signal]


@dataclass(frozen=True)
class Retrieval:
    """The products that the signals retrieved for one query, and what they started from."""

    pool: CandidateScores
    liked: Ints
    liking: Floats
    purchases: Purchases | None
    latest: tuple[Ints, Floats]  # the strongest few of them
    trail: Ints  # the visit's latest products, oldest first
    trail_weights: Floats


@dataclass(frozen=True)
class Signals:
    data: Dataset
    period: float
    stats: ProductStats
    linear: Ease
    sequence: Sequence
    view_graph: ViewGraph
    buy_again: BuyAgain
    together: BoughtTogether
    resemblance: Resemblance
    borrowed: Sparse  # products × what shares orders, or else visits, with their closest in text
    launches: Sparse  # best sellers × their new siblings
    peers: CosineIndex
    lately: Sparse  # customers × products
    ever: Sparse
    by_trait: Sparse  # traits × products

    @classmethod
    def fit(cls, data: Dataset, period: float, resemblance: Resemblance, seed: int) -> Self:
        buy_again = BuyAgain.fit(data, BuyAgainConfig(), seed, period)
        lately, ever = (data.customer_products(life * period) for life in (1, 8))
        by_trait = best_products(compact(data.demographics.customer_traits.T), ever, 300, True)
        holders = np.bincount(
            data.demographics.customer_traits.indices, minlength=by_trait.shape[0]
        )
        stats = ProductStats.of(data, period, buy_again, resemblance)
        linear = Ease.fit(data, EaseConfig(neighbours=EASE_WEIGHTS), seed, period)
        shared = linear.by_order if linear.by_order.nnz else linear.by_session
        return cls(
            data,
            period,
            stats,
            linear,
            Sequence.fit(data, SequenceConfig(), seed, period),
            ViewGraph.of(data, period, seed),
            buy_again,
            BoughtTogether.fit(data, BoughtTogetherConfig(), seed),
            resemblance,
            best_products(resemblance.closest, shared, BORROWED_COMPANIONS),
            new_siblings(data, resemblance.closest, stats.popularity),
            CosineIndex.of(with_values(ever, np.sqrt(ever.data))),
            best_cells(lately, 100),
            best_cells(ever, 200),
            with_values(by_trait, by_trait.data / np.repeat(holders + 5, np.diff(by_trait.indptr))),
        )

    def retrieve(self, query: Query) -> Retrieval:
        popularity = self.stats.popularity
        given = self.stats.popular[:0] if query.candidates is None else query.candidates
        pool = CandidateScores(self.data.n_products, NAMES_PRODUCT, len(given))
        listed = distinct(self.stats.popular, given) if len(given) else self.stats.popular
        pool.put(Signal.POPULAR, listed, np.zeros(len(listed), np.float32))
        if len(query.keywords):
            words = self.data.catalogue.words
            pool.add(Signal.KEYWORDS, words.postings, query.keywords, words.idf[query.keywords])
        trail = self.sequence.trail(query)
        if query.in_visit:
            self._from_visit(query.basket, *trail, pool)
            if query.repeats:
                pool.put(Signal.RETURN, *trail)
        pool.add(Signal.TRAITS, self.by_trait, query.traits, np.ones(len(query.traits)))
        liked, liking, purchases = listed[:0], popularity[:0], None
        latest = liked, liking
        if len(query.history):
            purchases = Purchases.of(query.history, self.data.scale) if query.repeats else None
            liked, liking, latest = self._from_history(query, pool, purchases)
        pool.put(Signal.POPULAR, pool.products, popularity[pool.products])
        return Retrieval(pool, liked, liking, purchases, latest, *trail)

    def _from_history(
        self, query: Query, pool: CandidateScores, purchases: Purchases | None
    ) -> tuple[Ints, Floats, tuple[Ints, Floats]]:
        past, linear = Query(query.history), self.linear
        liked, liking = past.liked(self.data.scale, 12 * self.period)
        latest, freshness = past.liked(self.data.scale, self.period)
        if purchases:
            pool.put(Signal.AGAIN, purchases.products, self.buy_again.rates(purchases))
        seen = query.history.product[query.history.kind < PURCHASE]
        rows = is_in(latest, seen)
        pool.put(Signal.SEEN, latest[rows], freshness[rows])
        strongest, freshest = top(liking, MAX_LIKED), top(freshness, MAX_LIKED // 3)
        products, weights = liked[strongest], liking[strongest]
        pool.add(Signal.LASTING, linear.lasting, products, weights)
        pool.add(Signal.RECENT, linear.recent, products, weights)
        pool.add(Signal.RECENT_FROM_LATEST, linear.recent, latest[freshest], freshness[freshest])
        pool.add(
            Signal.SESSIONS_FROM_LATEST, linear.by_session, latest[freshest], freshness[freshest]
        )
        peers, likeness = self.peers.nearest(products, weights, PEERS, query.customer)
        pool.add(Signal.PEERS_LATELY, self.lately, peers, likeness**2)
        pool.add(Signal.PEERS_EVER, self.ever, peers, likeness**2)
        pool.add(Signal.TEXT, self.resemblance.content.neighbours, products, weights)
        if self.launches.nnz:
            pool.add(Signal.LAUNCH, self.launches, liked, liking)
        return liked, liking, (products[:PROFILE_PRODUCTS], weights[:PROFILE_PRODUCTS])

    def _from_visit(
        self, basket: Ints, products: Ints, weights: Floats, pool: CandidateScores
    ) -> None:
        linear, sequence = self.linear, self.sequence
        last, even = (products[-1:], weights[-1:]), np.sqrt(np.sqrt(weights))
        if len(basket):
            each = np.ones(len(basket), np.float32)
            pool.add(Signal.ORDERS, linear.by_order, basket, each)
            pool.add(Signal.TOGETHER, self.together.companions, basket, each)
        pool.add(Signal.SESSIONS, linear.by_session, products, weights)
        pool.add(Signal.SESSIONS_FROM_LAST, linear.by_session, *last)
        pool.add(Signal.RECENT_FROM_VISIT, linear.recent, products, even)
        pool.add(Signal.AFTER, sequence.after, products, weights)
        pool.add(Signal.AFTER_LAST, sequence.after, *last)
        pool.add(Signal.BEFORE, sequence.before, products, weights)
        visits, likeness = sequence.similar_visits(products, weights)
        pool.add(Signal.SIMILAR_VISITS, sequence.sessions, visits, likeness)
        pool.add(Signal.TWO_STEPS, self.view_graph.two_steps, products, weights)
        pool.add(Signal.BORROWED, self.borrowed, products, weights)
        pool.add(Signal.TEXT_FROM_VISIT, self.resemblance.content.neighbours, products, weights)
