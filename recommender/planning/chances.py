"""Turns an engine's scores into chances of a sale, learnt from the store's own past."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, floats, ints, sparse, top
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine
from recommender.optimiser import sigmoid
from recommender.query import Query

OWN_PRODUCTS = 20
OTHER_PRODUCTS = 60
MAX_CUSTOMERS = 1_500
FAINTEST = 1e-5


@dataclass(frozen=True)
class Trials:
    """Products that an engine scored for customers, and what those customers did next."""

    scores: Floats  # 0 where the engine abstained
    prices: Floats
    visits: Floats
    sales: Floats  # the visits in which they chose it


@dataclass(frozen=True)
class Calibration:
    """logit(chance of a sale in a visit) = a + b × logit(score) + c × log(price) + d × [no score].

    Price has a term of its own, or a revenue plan would feed on overrated dear products.
    """

    weights: list[float]
    usual_price: float
    sales: int  # how many it was learnt from

    @classmethod
    def fit(cls, trials: Trials) -> Self:
        """With little to go on, a weak prior keeps the chance in proportion to the score."""
        from scipy.optimize import minimize

        known = trials.prices[trials.prices > 0]
        start = cls([-3, 1, 0, 0], float(np.median(known)) if len(known) else 1, 0)
        features = np.stack(np.broadcast_arrays(*start._features(trials.scores, trials.prices)))
        prior, firmness = np.array(start.weights, float), np.array([0.1, 2, 2, 0.1])

        def loss(weights: Floats) -> tuple[float, Floats]:
            logits, drift = weights @ features, weights - prior
            misfit = trials.visits @ np.logaddexp(0, logits) - trials.sales @ logits
            gradient = features @ (trials.visits * sigmoid(logits) - trials.sales)
            return misfit + firmness @ drift**2 / 2, gradient + firmness * drift

        bounds = [(None, None), (0.05, None), (None, None), (None, None)]
        weights = minimize(loss, prior, jac=True, bounds=bounds).x
        return replace(start, weights=weights.tolist(), sales=int(trials.sales.sum()))

    def chances(self, scores: Floats, prices: Floats) -> Floats:
        terms = zip(self.weights, self._features(scores, prices), strict=True)
        return sigmoid(np.asarray(sum(weight * feature for weight, feature in terms)))

    def _features(self, scores: Floats, prices: Floats) -> list[Floats]:
        clipped = scores.astype(np.float64).clip(FAINTEST, 0.99)
        dearness = np.log(np.where(prices > 0, prices / self.usual_price, 1))
        return [np.ones(1), np.log(clipped / (1 - clipped)), dearness, scores <= 0]


def popular_chances(data: Dataset) -> Floats:
    """For a shopper of whom nothing is known: the share of recent visits that chose each product.

    It has a last cell for a product that the data set lacks. Each is given half a sale.
    """
    events = data.events
    faded = np.exp2(-events.age.astype(float) / data.period)
    visits = faded[np.unique(events.session, return_index=True)[1]].sum()
    chosen = data.strongest(events.session, faded * (data.interest >= 1))
    sales = np.bincount(chosen.indices, chosen.data, data.n_products + 1)
    return floats((sales + 0.5) / (visits + 1))


def past_trials(data: Dataset, fit: Callable[[Dataset], Engine], promoted: Ints) -> Trials:
    """Steps back one period, and asks about those customers who then came again.

    Each is tried on their own best products, and on some promoted and some random ones.
    """
    period, rng = data.period, np.random.default_rng(0)
    earlier = data.before(period)
    visits, sales = _outcomes(data, period)
    returned = np.intersect1d(np.flatnonzero(visits), earlier.events.customer)
    if not len(returned):
        return Trials(*np.empty((4, 0)))
    engine, offered, rows = fit(earlier), np.flatnonzero(data.catalogue.offered), []
    for customer in rng.permutation(returned)[:MAX_CUSTOMERS].tolist():
        query = Query.of_customer(earlier, customer)
        others = [rng.permutation(pool)[: OTHER_PRODUCTS // 2] for pool in (promoted, offered)]
        products = np.concatenate([_own_best(engine, query), *others])
        products = ints(np.setdiff1d(products, query.excluded))
        scores = scores_of(engine, replace(query, candidates=products))[products]
        chosen = sales[[customer]].toarray()[0, products]
        tried = np.full(len(products), visits[customer])
        rows.append(np.stack([scores, data.catalogue.price[products], tried, chosen]))
    return Trials(*np.concatenate(rows, axis=1))


def scores_of(engine: Engine, query: Query) -> Floats:
    """For every product, with a last 0 for one that the data set lacks."""
    scores = np.zeros(engine.data.n_products + 1, np.float32)
    if query.candidates is None or len(query.candidates):
        found = engine.score(query)
        scores[found.products] = found.values
    return scores


def _own_best(engine: Engine, query: Query) -> Ints:
    scores = scores_of(engine, query)[:-1] * engine.data.catalogue.offered
    scores[query.excluded] = 0
    return top(scores, min(OWN_PRODUCTS, int(np.count_nonzero(scores))))


def _outcomes(data: Dataset, period: float) -> tuple[Ints, Sparse]:
    """Each customer's visits in the period, and in how many they bought or praised a product."""
    events = data.events
    recent = (events.age <= period) & (events.customer >= 0)
    table = np.c_[events.customer, events.session, events.product]
    visits = np.bincount(np.unique(table[recent, :2], axis=0)[:, 0], minlength=data.n_customers)
    customers, _, products = np.unique(table[recent & (data.interest >= 1)], axis=0).T
    return visits, sparse(1, customers, products, (data.n_customers, data.n_products))
