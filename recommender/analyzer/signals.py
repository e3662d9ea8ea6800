"""The engines and indexes that the analyzer retrieves products from, all fitted at one moment."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from recommender.analyzer.candidate_scores import CandidateScores
from recommender.analyzer.product_stats import ProductStats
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
from recommender.data.words import Words
from recommender.engines.buy_again import BuyAgain, BuyAgainConfig, Purchases
from recommender.engines.cosine_index import CosineIndex
from recommender.engines.linear import Ease, EaseConfig
from recommender.engines.neighbours import best_cells, best_products
from recommender.engines.sequence import Sequence, SequenceConfig
from recommender.query import Query
from recommender.scores import ReasonType

MAX_LIKED = 250
PEERS = 80
COMMON_WORD = 2_000
TEXT_NEIGHBOURS = 40


class Signal(IntEnum):
    POPULAR = 0
    AGAIN = 1
    SEEN = 2
    # From the history
    LASTING = 3
    RECENT = 4
    RECENT_FROM_LATEST = 5
    SESSIONS_FROM_LATEST = 6
    PEERS_LATELY = 7
    PEERS_EVER = 8
    TEXT = 9
    TRAITS = 10
    # From this visit and its basket
    ORDERS = 11
    SESSIONS = 12
    SESSIONS_FROM_LAST = 13
    RECENT_FROM_VISIT = 14
    AFTER = 15
    AFTER_LAST = 16
    BEFORE = 17
    SIMILAR_VISITS = 18
    TEXT_FROM_VISIT = 19
    TEXT_FROM_LAST = 20
    KEYWORDS = 21


class SignalSpec(NamedTuple):
    engine: str  # the engine or method that it comes from
    reason_type: ReasonType
    weight: float  # in the fixed blend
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
    Signal.ORDERS: SignalSpec("linear", ReasonType.TOGETHER, 7),  # a basket wants companions
    Signal.SESSIONS: SignalSpec("linear", ReasonType.NEXT, 1),
    Signal.SESSIONS_FROM_LAST: SignalSpec("linear", ReasonType.NEXT, 0.3),
    Signal.RECENT_FROM_VISIT: SignalSpec("linear", ReasonType.ALSO_CHOSEN, 0.6),
    Signal.AFTER: SignalSpec("sequence", ReasonType.NEXT, 1),
    Signal.AFTER_LAST: SignalSpec("sequence", ReasonType.NEXT, 0.3),
    Signal.BEFORE: SignalSpec("sequence", ReasonType.NEXT, 0.3),
    Signal.SIMILAR_VISITS: SignalSpec("sequence", ReasonType.NEXT, 0.6, False),
    Signal.TEXT_FROM_VISIT: SignalSpec("content", ReasonType.ALIKE, 0.5),
    Signal.TEXT_FROM_LAST: SignalSpec("content", ReasonType.ALIKE, 0.1),
    Signal.KEYWORDS: SignalSpec("keywords", ReasonType.KEYWORDS, 3, False),
}
FIXED_WEIGHTS = floats([SPECS[signal].weight for signal in Signal])
NAMES_PRODUCT = [SPECS[signal].names_product for signal in Signal]


@dataclass(frozen=True)
class Retrieval:
    """The products that the signals retrieved for one query, and what they started from."""

    pool: CandidateScores
    liked: Ints
    liking: Floats
    purchases: Purchases | None
    trail: Ints  # the visit's latest products, oldest first
    trail_weights: Floats


@dataclass(frozen=True)
class Signals:
    data: Dataset
    period: float
    stats: ProductStats
    linear: Ease
    sequence: Sequence
    buy_again: BuyAgain
    alike: Sparse  # products × products, by their words
    peers: CosineIndex
    lately: Sparse  # customers × products
    ever: Sparse
    by_trait: Sparse  # traits × products

    @classmethod
    def fit(cls, data: Dataset, period: float, alike: Sparse, seed: int) -> Self:
        buy_again = BuyAgain.fit(data, BuyAgainConfig(), seed, period)
        lately, ever = (data.customer_products(life * period) for life in (1, 8))
        by_trait = best_products(compact(data.demographics.customer_traits.T), ever, 300, True)
        holders = np.bincount(
            data.demographics.customer_traits.indices, minlength=by_trait.shape[0]
        )
        return cls(
            data,
            period,
            ProductStats.of(data, period, buy_again),
            Ease.fit(data, EaseConfig(), seed, period),
            Sequence.fit(data, SequenceConfig(), seed, period),
            buy_again,
            alike,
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
        pool.add(Signal.TRAITS, self.by_trait, query.traits, np.ones(len(query.traits)))
        liked, liking, purchases = listed[:0], popularity[:0], None
        if len(query.history):
            purchases = Purchases.of(query.history, self.data.scale) if query.repeats else None
            liked, liking = self._from_history(query, pool, purchases)
        pool.put(Signal.POPULAR, pool.products, popularity[pool.products])
        return Retrieval(pool, liked, liking, purchases, *trail)

    def _from_history(
        self, query: Query, pool: CandidateScores, purchases: Purchases | None
    ) -> tuple[Ints, Floats]:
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
        pool.add(Signal.TEXT, self.alike, products, weights)
        return liked, liking

    def _from_visit(
        self, basket: Ints, products: Ints, weights: Floats, pool: CandidateScores
    ) -> None:
        linear, sequence = self.linear, self.sequence
        last, even = (products[-1:], weights[-1:]), np.sqrt(np.sqrt(weights))
        pool.add(Signal.ORDERS, linear.by_order, basket, np.ones(len(basket)))
        pool.add(Signal.SESSIONS, linear.by_session, products, weights)
        pool.add(Signal.SESSIONS_FROM_LAST, linear.by_session, *last)
        pool.add(Signal.RECENT_FROM_VISIT, linear.recent, products, even)
        pool.add(Signal.AFTER, sequence.after, products, weights)
        pool.add(Signal.AFTER_LAST, sequence.after, *last)
        pool.add(Signal.BEFORE, sequence.before, products, weights)
        visits, likeness = sequence.similar_visits(products, weights)
        pool.add(Signal.SIMILAR_VISITS, sequence.sessions, visits, likeness)
        pool.add(Signal.TEXT_FROM_VISIT, self.alike, products, weights)
        pool.add(Signal.TEXT_FROM_LAST, self.alike, *last)


def text_neighbours(words: Words) -> Sparse:
    """Squared cosines. Words that thousands of products share cost much and say little."""
    holders = np.diff(words.postings.indptr)
    telling = with_values(
        words.vectors, words.vectors.data * (holders <= COMMON_WORD)[words.vectors.indices]
    )
    telling = compact(telling.copy())
    telling.eliminate_zeros()
    cosines = best_products(telling, words.postings, TEXT_NEIGHBOURS)
    return with_values(cosines, cosines.data**2)
