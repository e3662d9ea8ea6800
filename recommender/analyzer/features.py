"""Picks the shortlist from the retrieved products, and builds a row of features for each."""

from dataclasses import dataclass

import numpy as np

from recommender.analyzer.product_stats import N_STATS
from recommender.analyzer.signals import FIXED_WEIGHTS, Retrieval, Signal, Signals
from recommender.arrays import Floats, Ints, floats, ints, positions
from recommender.data.events import History
from recommender.engines.buy_again import Purchases
from recommender.query import Query

SHORTLIST = 200
CATEGORY_FEATURES = 5
OWN_FEATURES = 10
SHOPPER_FEATURES = 7

# A source of evidence is a signal, or the category.
N_SIGNALS = CATEGORY = len(Signal)
N_SOURCES = N_SIGNALS + 1
RELATIVE = slice(N_SIGNALS, 2 * N_SIGNALS)
BY_CATEGORY = slice(RELATIVE.stop, RELATIVE.stop + CATEGORY_FEATURES)


@dataclass(frozen=True)
class Shortlist:
    """Columns of `features`: the signals, the signals relative to their peaks, then the rest."""

    products: Ints
    rows: Ints  # in the pool
    fixed: Floats  # the fixed blend
    features: Floats
    rest: Ints  # the query's candidates that did not make the list
    rest_fixed: Floats


def shortlist(signals: Signals, query: Query, retrieval: Retrieval) -> Shortlist:
    pool = retrieval.pool
    peaks, fixed = pool.blended(FIXED_WEIGHTS)
    is_open = np.full(pool.count + 1, query.candidates is None)  # row -1 is the last
    if query.candidates is not None:
        is_open[pool.rows(query.candidates)] = True
    is_open[pool.rows(query.excluded)] = False
    if query.repeats:
        met = query.history.product
        is_open[pool.rows(met[query.history.is_rejected(met, signals.data.scale)])] = False
    open_rows = np.flatnonzero(is_open[:-1])
    chosen, others = _best(open_rows, fixed, SHORTLIST)
    # Products that were not on offer stay listed, since they may return, but take nobody's place.
    offered = int(signals.data.catalogue.offered[pool.products[chosen]].sum())
    if offered < 0.9 * len(chosen):
        chosen, others = _best(open_rows, fixed, SHORTLIST * len(chosen) // max(offered, 25))
    products, totals = pool.products[chosen], pool.totals(chosen)
    blocks = [totals, totals / peaks]
    blocks += [
        _by_category(signals, query, retrieval, products),
        _of_shopper(signals, query, retrieval, products),
        signals.stats.table.take(products, axis=0),
    ]
    if query.repeats and not query.in_visit:
        blocks.append(_own(signals, query.history, retrieval.purchases, products))
    others = others[:0] if query.candidates is None else others
    features = np.concatenate(blocks, axis=1, dtype=np.float32)
    return Shortlist(
        products, chosen, fixed[chosen], features, pool.products[others], fixed[others]
    )


def column_sources(n_features: int) -> Ints:
    """The source of evidence that each feature belongs to, or -1."""
    sources = [*Signal, *Signal, *[CATEGORY] * CATEGORY_FEATURES, *[-1] * SHOPPER_FEATURES]
    sources += [Signal.POPULAR] * N_STATS + [Signal.AGAIN] * OWN_FEATURES
    return ints(sources[:n_features])


def _best(rows: Ints, values: Floats, count: int) -> tuple[Ints, Ints]:
    if len(rows) > count:
        rows = rows[np.argpartition(-values[rows], count)]
    return rows[:count], rows[count:]


def _by_category(signals: Signals, query: Query, retrieval: Retrieval, products: Ints) -> Floats:
    stats = signals.stats
    table = np.zeros((len(products), CATEGORY_FEATURES), np.float32)
    size, categories = len(stats.category_share), stats.category[products]
    if size == 1:
        return table
    if len(retrieval.liked):
        history = query.history
        own, age = stats.category[history.product], history.age / signals.period
        often = np.bincount(own, np.exp2(-age / 12), size)[categories]
        table[:, 0] = often
        table[:, 1] = np.bincount(own, np.exp2(-age), size)[categories]
        table[:, 2] = np.bincount(stats.category[retrieval.liked], retrieval.liking, size)[
            categories
        ]
        table[:, 3] = (often + 0.5) / (len(own) * stats.category_share[categories] + 0.5)
    if query.in_visit:
        table[:, 4] = np.bincount(stats.category[retrieval.trail], retrieval.trail_weights, size)[
            categories
        ]
    return table


def _of_shopper(signals: Signals, query: Query, retrieval: Retrieval, products: Ints) -> Floats:
    """Most are alike for all products, and tell the ranker which signals to trust."""
    table = np.zeros((len(products), SHOPPER_FEATURES), np.float32)
    log_price, history = signals.stats.log_price, query.history
    if len(retrieval.liked):
        age = history.age / signals.period
        table[:, :4] = (
            retrieval.liking.sum(),
            np.exp2(-age).sum(),
            age[-1],
            len(retrieval.liked) / len(age),
        )
        table[:, 4] = log_price[products] - log_price[retrieval.liked].mean()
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
