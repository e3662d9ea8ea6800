"""Picks the shortlist from the retrieved products, and builds a row of features for each."""

from dataclasses import dataclass

import numpy as np

from recommender.analyzer import resemblance
from recommender.analyzer.product_stats import COUNTS, N_STATS
from recommender.analyzer.signals import SHORTLIST_WEIGHTS, Retrieval, Signal, Signals
from recommender.arrays import Floats, Ints, floats, ints, positions
from recommender.data.events import History
from recommender.engines.buy_again import Purchases
from recommender.kernels import kernel
from recommender.query import Query

SHORTLIST = 200
VISIT_SHORTLIST = 112  # a visit's signals are sharper than a history's, and it is always asked live
PROFILE_COMPANIONS = 12
CATEGORY_FEATURES = 5
OWN_FEATURES = 10
SHOPPER_FEATURES = 7
RETURNS = ["viewed", "viewed last", "viewed before last", "views", "return rate"]

# A source of evidence is a signal, or the category.
N_SIGNALS = CATEGORY = len(Signal)
N_SOURCES = N_SIGNALS + 1
_TEXT_SOURCES = [Signal.TEXT_FROM_VISIT, Signal.TEXT_FROM_VISIT, Signal.BORROWED, Signal.TEXT]
# Each feature's name and source (-1 for none). Only the network reads those without a name.
COLUMNS: list[tuple[str, int]] = [
    *((f"root {signal.name}", signal) for signal in Signal),
    *((f"relative {signal.name}", signal) for signal in Signal),
    *[("", CATEGORY)] * CATEGORY_FEATURES,
    *zip(resemblance.BY_TEXT, _TEXT_SOURCES * 2, strict=True),
    *zip(resemblance.BY_TRAITS, [-1, -1, -1, CATEGORY, -1], strict=True),
    ("browsed near visit", Signal.TWO_STEPS),
    ("browsed near last", Signal.TWO_STEPS),
    *((name, Signal.POPULAR) for name in COUNTS),
    *[("", Signal.POPULAR)] * (N_STATS - len(COUNTS)),
    *[("", -1)] * SHOPPER_FEATURES,
    *((name, Signal.RETURN) for name in RETURNS),
    *[("", Signal.AGAIN)] * OWN_FEATURES,
]
NAMES, SOURCES = [name for name, _ in COLUMNS], ints([source for _, source in COLUMNS])
RELATIVE = slice(N_SIGNALS, 2 * N_SIGNALS)
BY_CATEGORY = slice(RELATIVE.stop, RELATIVE.stop + CATEGORY_FEATURES)
_OF_COMPANIONS = floats(np.isin(list(Signal), [Signal.ORDERS, Signal.SESSIONS, Signal.BORROWED]))


@dataclass(frozen=True)
class Shortlist:
    products: Ints
    rows: Ints  # in the pool
    promise: Floats  # the weighted sum of signals that picked them
    features: Floats  # products × `COLUMNS`
    rest: Ints  # the query's candidates that did not make the list
    rest_promise: Floats


def shortlist_size(query: Query) -> int:
    return VISIT_SHORTLIST if query.in_visit else SHORTLIST


def shortlist(signals: Signals, query: Query, retrieval: Retrieval) -> Shortlist:
    pool = retrieval.pool
    peaks, promise = pool.blended(SHORTLIST_WEIGHTS)
    is_open = np.full(pool.count + 1, query.candidates is None)  # row -1 is the last
    if query.candidates is not None:
        is_open[pool.rows(query.candidates)] = True
    is_open[pool.rows(query.excluded)] = False
    if query.repeats and query.history.has_verdicts:
        met = query.history.product
        is_open[pool.rows(met[query.history.is_rejected(met, signals.data.scale)])] = False
    open_rows = is_open[:-1].nonzero()[0]
    size = shortlist_size(query)
    chosen, others = _best(open_rows, promise, size)
    # Products that were not on offer stay listed, since they may return, but take nobody's place.
    offered = int(np.count_nonzero(signals.data.catalogue.offered[pool.products[chosen]]))
    if offered < 0.9 * len(chosen):
        chosen, others = _best(open_rows, promise, size * len(chosen) // max(offered, 25))
    products, totals = pool.products[chosen], pool.totals(chosen)
    blocks = [
        np.sqrt(totals),
        totals / peaks,
        _by_category(signals, query, retrieval, products),
        *_resemblances(signals, query, retrieval, products),
        signals.view_graph.closeness(retrieval.trail, retrieval.trail_weights, products),
        signals.stats.table.take(products, axis=0),
        _of_shopper(signals, query, retrieval, products),
        _returns(ints(query.viewed), products, signals.stats.return_rate),
        _own(signals, query.history, None if query.in_visit else retrieval.purchases, products),
    ]
    others = others[:0] if query.candidates is None else others
    features = np.concatenate(blocks, axis=1, dtype=np.float32)
    return Shortlist(
        products, chosen, promise[chosen], features, pool.products[others], promise[others]
    )


def _resemblances(
    signals: Signals, query: Query, retrieval: Retrieval, products: Ints
) -> tuple[Floats, Floats]:
    liked, liking = retrieval.latest
    at_hand = liked, liking / (liking.sum() or 1)
    profiles = {resemblance.HISTORY: at_hand}
    if query.in_visit:
        trail, weights, pool = retrieval.trail, np.sqrt(retrieval.trail_weights), retrieval.pool
        at_hand = trail, weights / weights.sum()
        strength = pool.blended(_OF_COMPANIONS)[1]
        rows = _best(strength.nonzero()[0], strength, PROFILE_COMPANIONS)[0]
        profiles |= {
            resemblance.VISIT: at_hand,
            resemblance.LAST: (trail[-1:], weights[-1:]),
            resemblance.COMPANIONS: (pool.products[rows], strength[rows] / strength[rows].sum()),
        }
    alike = signals.resemblance
    return alike.by_text(profiles, products), alike.by_traits(at_hand, query.basket, products)


@kernel
def _returns(viewed: Ints, products: Ints, return_rate: Floats) -> Floats:
    """Products × `RETURNS`, which are 0 for those that this visit has not viewed."""
    table = np.zeros((len(products), 5), np.float32)
    for row in range(len(products)):
        views = 0
        for at in range(len(viewed)):
            if viewed[at] == products[row]:
                views += 1
                table[row, 0], table[row, 4] = 1, return_rate[products[row]]
                table[row, 1] += at == len(viewed) - 1
                table[row, 2] += at == len(viewed) - 2
                table[row, 3] = np.log(views)
    return table


def _best(rows: Ints, values: Floats, count: int) -> tuple[Ints, Ints]:
    if len(rows) > count:
        rows = rows[np.argpartition(-values[rows], count)]
    return rows[:count], rows[count:]


def _by_category(signals: Signals, query: Query, retrieval: Retrieval, products: Ints) -> Floats:
    stats, category = signals.stats, signals.resemblance.traits.category
    table = np.zeros((len(products), CATEGORY_FEATURES), np.float32)
    size, categories = len(stats.category_share), category[products]
    if size == 1:
        return table
    if len(retrieval.liked):
        history = query.history
        own, age = category[history.product], history.age / signals.period
        often = np.bincount(own, np.exp2(-age / 12), size)[categories]
        table[:, 0] = often
        table[:, 1] = np.bincount(own, np.exp2(-age), size)[categories]
        table[:, 2] = np.bincount(category[retrieval.liked], retrieval.liking, size)[categories]
        table[:, 3] = (often + 0.5) / (len(own) * stats.category_share[categories] + 0.5)
    if query.in_visit:
        table[:, 4] = np.bincount(category[retrieval.trail], retrieval.trail_weights, size)[
            categories
        ]
    return table


def _of_shopper(signals: Signals, query: Query, retrieval: Retrieval, products: Ints) -> Floats:
    """Most are alike for all products, and tell the ranker which signals to trust."""
    table = np.zeros((len(products), SHOPPER_FEATURES), np.float32)
    log_price, history = signals.resemblance.traits.log_price, query.history
    if liked := len(retrieval.liked):
        age = history.age / signals.period
        table[:, :4] = floats(
            [retrieval.liking.sum(), np.exp2(-age).sum(), age[-1], liked / len(age)]
        )
        table[:, 4] = log_price.take(products) - log_price.take(retrieval.liked).sum() / liked
    if query.in_visit:
        present = np.concatenate([query.basket, query.viewed])
        table[:, 5] = len(present)
        table[:, 6] = np.abs(log_price[products] - log_price[present[-1]])
    return table


def _own(signals: Signals, history: History, purchases: Purchases | None, products: Ints) -> Floats:
    table = np.zeros((len(products), OWN_FEATURES), np.float32)
    if not purchases or not len(purchases.products):
        return table
    period, count, first, last = signals.period, purchases.count, purchases.first, purchases.last
    trips = np.unique(np.round(purchases.ages, 1))  # ages, latest first
    trips_since_first, trips_since_last = (trips.searchsorted(age + 0.06) for age in (first, last))
    usual = signals.buy_again.usual_gap[purchases.products]
    gap = (first - last + usual) / count
    columns = [
        count,
        *(purchases.decayed(life * period) for life in (1, 4, 16)),
        last / period,
        first / period,
        count / (trips_since_first + 1),
        trips_since_last,
        gap / period,
        last / gap,
    ]
    at = positions(purchases.products, products)
    table[at >= 0] = floats(np.column_stack(columns))[at[at >= 0]]
    return table
