"""Learns a blend for each situation from the store's own past, however little there is of it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from recommender.analyzer.blend import PRIORS, UNSOLD, Blend, Correction, pooled
from recommender.analyzer.ranker import Network, Scaling
from recommender.analyzer.regression import fit_weights
from recommender.analyzer.resemblance import Resemblance
from recommender.analyzer.signals import Signal, Signals
from recommender.analyzer.training_set import TrainingSet
from recommender.arrays import Floats, Ints
from recommender.data.dataset import Dataset
from recommender.evaluation.cases import Situation, Split
from recommender.kernels import on_all_cores

PERIODS = 6
FOLDS = 5
THIN = 2_000  # orders and visits in those periods that can give a case
AT_ONCE = 2  # each split holds its own copy of the store
CASES_PER_PERIOD, CASES_PER_FOLD = 1_200, 300
LAUNCH_SHARE = 0.3
MIN_FOR_NETWORK = 600
MIN_TO_VALIDATE = 30
EPOCHS = 7
SAMPLE = 300
# Hits are rarest in discovery, so networks differ most there. Its lists are mostly pre-stored.
NETWORKS = {Situation.DISCOVER: 3}


@dataclass(frozen=True)
class ModelSelection:
    """What the analyzer chose for one situation. Figures are NDCG@10 on held-out cases."""

    reason: str
    blend: Blend | None = None  # None stands for the prior
    cases: int = 0
    learned: float | None = None
    prior: float | None = None
    best_sellers: float | None = None


@dataclass
class Replayed:
    """One situation's cases from one split."""

    hits: TrainingSet
    cases: int  # with those whose shortlist had no hit


def learn(data: Dataset, resemblance: Resemblance, seed: int) -> dict[str, ModelSelection]:
    """Steps back period by period or, where that gives too few cases, leaves out whole orders."""
    by_period = _sessions_in_periods(data) >= THIN

    def replayed(step: int) -> dict[Situation, Replayed]:
        rng, period = np.random.default_rng([seed, step]), data.period
        if by_period:
            split, most = Split.at(data, (step + 1) * period, period), CASES_PER_PERIOD
        else:
            split, most = Split.fold(data, step, FOLDS), CASES_PER_FOLD
        cases = {each: found for each in Situation if (found := split.cases(each, most, rng))}
        # In a thin store most products are unmet, so they need no cases of their own.
        for each, found in cases.items() if by_period else ():
            found += split.launch_cases(each, int(LAUNCH_SHARE * len(found)), rng)
        if not cases:
            return {}
        signals = Signals.fit(split.past, period, resemblance, seed)
        return {
            each: Replayed(TrainingSet.replay(signals, found, split.unlaunched), len(found))
            for each, found in cases.items()
        }

    def selected(situation: Situation) -> ModelSelection:
        found = [split.pop(situation) for split in splits if situation in split]
        networks = NETWORKS.get(situation, 1) if by_period else 0
        return _select(found, PRIORS[situation], networks, np.random.default_rng(seed))

    splits = on_all_cores(replayed, range(_periods(data) if by_period else FOLDS), AT_ONCE)
    return dict(zip(map(str, Situation), on_all_cores(selected, Situation, AT_ONCE), strict=True))


def _periods(data: Dataset) -> int:
    return min(PERIODS, int(data.span / data.period) - 1)


def _sessions_in_periods(data: Dataset) -> int:
    """Counts the sessions of several products, or of a known customer."""
    if _periods(data) < 2:
        return 0
    steps = data.steps[data.events.age[data.steps] <= _periods(data) * data.period]
    weights = 1 + (data.events.customer[steps] >= 0)
    return int(np.count_nonzero(np.bincount(data.events.session[steps], weights) > 1))


def _select(
    splits: list[Replayed], prior: Blend, networks: int, rng: np.random.Generator
) -> ModelSelection:
    """The first split, which is the latest, validates. It is trained on only afterwards."""
    splits[:] = [split for split in splits if len(split.hits)]
    if not splits:
        return ModelSelection("The past holds no such case to learn from.")
    count, total = splits[0].cases, sum(split.cases for split in splits)
    parts = [splits.pop(0).hits for _ in range(len(splits))]
    weights = fit_weights(parts, prior.weights)
    blend = Blend(weights, _intercept(parts[0], weights))
    reason = f"The prior's weights were adjusted to {total:,} past cases."
    if len(parts[0]) < MIN_TO_VALIDATE or len(parts) == 1:
        return ModelSelection(reason, blend)
    held = parts[0]
    earlier = fit_weights(parts[1:], prior.weights)
    scores = held.features @ earlier
    rivals = [
        held.ndcg(held.features @ prior.weights),
        held.ndcg(held.features[..., Signal.POPULAR]),
    ]
    learned = held.ndcg(scores)
    if networks and sum(map(len, parts[1:])) >= MIN_FOR_NETWORK:
        corrected, correction = _corrected(parts, earlier, blend, networks, rng)
        # Either measure alone is noisy, so their relative changes are added.
        if held.ndcg(corrected) / (learned or 1) > held.loss(corrected) / held.loss(scores):
            blend, learned = replace(blend, correction=correction), held.ndcg(corrected)
            reason += " A network improves on them."
    return ModelSelection(reason, blend, count, *(ndcg / count for ndcg in (learned, *rivals)))


def _intercept(cases: TrainingSet, weights: Floats) -> float:
    """Makes a shortlist's odds add up to about the number of products chosen from it."""
    odds = logsumexp(np.where(cases.listed, cases.features @ weights, -np.inf), axis=1)
    return float(np.log(cases.gains.sum(axis=1).mean()) - odds.mean())


def _corrected(
    parts: list[TrainingSet], earlier: Floats, blend: Blend, networks: int, rng: np.random.Generator
) -> tuple[Floats, Correction]:
    """The first part's scores from a network that has not seen it, and one trained on it too.

    It empties `parts` as it scales them, to save memory.
    """
    step, latest = 1 + sum(map(len, parts)) // SAMPLE, len(parts[0])
    scaling = Scaling.of(np.vstack([part.features[::step][part.listed[::step]] for part in parts]))
    before, after = (
        np.vstack([part.features @ weights for part in parts]) + np.float32(blend.intercept)
        for weights in (earlier, blend.weights)
    )
    unsold = parts[0].features[..., UNSOLD] > 0
    for at, part in enumerate(parts):
        parts[at] = replace(part, features=scaling(part.features))
    training, everything = TrainingSet.joined(parts), np.arange(len(before))
    parts.clear()
    members = [Network.untrained(len(scaling.columns), rng) for _ in range(networks)]
    members = [
        each.trained(training, before, _epochs(everything[latest:], rng)) for each in members
    ]
    inputs = training.features[:latest].reshape(-1, len(scaling.columns))
    change = Network.averaging(members).forward(inputs)[2]
    scores = before[:latest] + pooled(change.reshape(latest, -1), unsold)
    latest_twice = np.concatenate([everything, everything[:latest]])
    members = [each.trained(training, after, _epochs(latest_twice, rng, 0.4)) for each in members]
    return scores, Correction.of(scaling, Network.averaging(members))


def _epochs(requests: Ints, rng: np.random.Generator, share: float = 1) -> Ints:
    return np.concatenate([rng.permutation(requests) for _ in range(round(share * EPOCHS))])
