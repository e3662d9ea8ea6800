"""Compares the engines on a store's own latest period, which none of them has seen."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from recommender import registry
from recommender.analyzer.advisers import Advice, AdviserWeights
from recommender.arrays import Floats, Ints, floats, is_in, positions, row, top
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine, StoreOptions
from recommender.evaluation.cases import Case, Situation, Split
from recommender.evaluation.metrics import TOP, ideal_gain, ndcg
from recommender.query import Query
from recommender.scores import Scores

ADVISERS = AdviserWeights.model_fields
MAX_CASES = 400
MAX_RATERS = 1_000
TRIAL_WEIGHTS = 0.15, 0.3, 0.6
MIN_GAIN = 0.02
MIN_CERTAINTY = 2.8  # standard errors: many engines and weights are tried

Estimate = tuple[float, float]  # a mean, and its standard error


@dataclass(frozen=True)
class Ranking:
    cases: int
    ndcg: Estimate
    recall: Estimate
    coverage: float  # the share of cases that it answered
    catalogue_share: float  # the share of products in any top ten


@dataclass(frozen=True)
class Rating:
    cases: int
    rmse: Estimate  # over the ratings that it predicted
    coverage: float


@dataclass
class Result:
    engine: str
    unsuited: str = ""
    seconds: float = 0
    rankings: dict[str, Ranking] = field(default_factory=dict)  # by situation
    rating: Rating | None = None
    adviser_weight: float = 0  # above 0 if it makes `auto` clearly better


def compare(
    data: Dataset,
    options: StoreOptions,
    starting: Callable[[str], object],
    engines: Collection[str] = (),
) -> Iterator[Result]:
    """Tests these engines, or all. `auto` goes first, so that the others can be tried on it."""
    split, rng = Split.at(data, data.period, data.period), np.random.default_rng(0)
    cases = {
        each.value: found for each in Situation if (found := split.cases(each, MAX_CASES, rng))
    }
    every_case = [case for found in cases.values() for case in found]
    blended: list[Scores] = []
    for name, kind in registry.ENGINES.items():
        if engines and name not in engines:
            continue
        starting(name)
        if unsuited := kind.unsuited(split.past):
            yield Result(name, unsuited)
            continue
        own = {key: value for key, value in options.get(name, {}).items() if key not in ADVISERS}
        started = time.perf_counter()
        engine = registry.fit(name, split.past, own)
        result = Result(name, "", time.perf_counter() - started)
        result.rankings = {each: rank(engine, found) for each, found in cases.items()}
        result.rating = rate(engine, split)
        if name == "auto":
            blended = [engine.score(case.query) for case in every_case]
        elif name.replace("-", "_") in ADVISERS and len(blended) > 1:
            result.adviser_weight = adviser_weight(engine, every_case, blended)
        yield result


def rank(engine: Engine, cases: list[Case]) -> Ranking:
    """Measures the engine's own lists: where it answers nothing, it scores nothing."""
    lists = [_best(engine.score(case.query), case.query) for case in cases]
    gains = [_gains(case, found) for case, found in zip(cases, lists, strict=True)]
    pairs = list(zip(cases, gains, strict=True))
    return Ranking(
        len(cases),
        _estimate([ndcg(found, ideal_gain(case.gains)) for case, found in pairs]),
        _estimate([found.sum() / case.gains.sum() for case, found in pairs]),
        float(np.mean([len(found) > 0 for found in lists])),
        len(np.unique(np.concatenate(lists))) / engine.data.n_products,
    )


def rate(engine: Engine, split: Split) -> Rating | None:
    later, errors = split.future.ratings, [floats([])]
    for customer in np.flatnonzero(np.diff(later.indptr))[:MAX_RATERS].tolist():
        products, values = row(later, customer)
        query = Query.of_customer(split.past, customer)
        unseen = ~is_in(products, query.history.ratings[0])
        errors.append(engine.predict(query, products[unseen]) - values[unseen])
    squares = np.concatenate(errors) ** 2
    known = squares[np.isfinite(squares)]
    if not len(known):
        return None
    mean, error = _estimate(known)
    return Rating(
        len(squares), (mean**0.5, error / (2 * mean**0.5 or 1)), len(known) / len(squares)
    )


def adviser_weight(engine: Engine, cases: list[Case], blended: list[Scores]) -> float:
    """The weight at which this engine improves the blend most, if the gain is large and certain."""
    table = []
    for case, scores in zip(cases, blended, strict=True):
        advice, ideal = Advice.of(engine, case.query, scores.products), ideal_gain(case.gains)
        lists = (
            _best(advice.applied(scores, weight), case.query) for weight in (0, *TRIAL_WEIGHTS)
        )
        table.append([ndcg(_gains(case, found), ideal) for found in lists])
    alone, *advised = np.array(table).T
    (gain, error), weight = max(
        zip((_estimate(each - alone) for each in advised), TRIAL_WEIGHTS, strict=True)
    )
    return weight if gain > max(MIN_GAIN * alone.mean(), MIN_CERTAINTY * error) else 0


def _best(scores: Scores, query: Query) -> Ints:
    scores = scores[~is_in(scores.products, query.excluded)]
    return scores.products[top(scores.values, TOP)]


def _gains(case: Case, products: Ints) -> Floats:
    return np.append(case.gains, 0)[positions(case.wanted, products)]


def _estimate(values: list[float] | Floats) -> Estimate:
    return float(np.mean(values)), float(np.std(values) / np.sqrt(len(values)))
