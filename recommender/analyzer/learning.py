"""Learns a blend for each situation from the store's own past, and judges it on the last period."""

from dataclasses import dataclass, replace

import numpy as np

from recommender.analyzer.blends import LearnedBlend
from recommender.analyzer.ranker import Network, Scaling, TrainingSet
from recommender.analyzer.signals import Signal, Signals
from recommender.analyzer.training_set import joined, quality, replay
from recommender.arrays import Floats, Ints, Sparse
from recommender.data.dataset import Dataset
from recommender.evaluation.cases import Situation, TemporalSplit
from recommender.kernels import on_all_cores

SPLITS = 6
AT_ONCE = 2  # each split holds its own copy of the store
CASES_PER_SPLIT = 1_200
MIN_TO_LEARN = 150
MIN_TO_VALIDATE = 30
EPOCHS = 7
MIN_STEPS = 10_000
SAMPLE = 300
LEADING = 10
# Hits are rarest in discovery, so networks differ most there. Its lists are mostly pre-stored.
NETWORKS = {Situation.DISCOVER: 3}


@dataclass(frozen=True)
class ModelSelection:
    """What the analyzer chose for one situation. Figures are NDCG@10 on the last period."""

    reason: str
    blend: LearnedBlend | None = None  # None stands for the fixed blend
    popularity: float = 1  # how many times its usual weight the fixed blend gives to best sellers
    cases: int = 0
    learned: float | None = None
    fixed: float | None = None
    best_sellers: float | None = None


def learn(data: Dataset, alike: Sparse, seed: int) -> dict[str, ModelSelection]:
    def replayed(step: int) -> dict[Situation, TrainingSet]:
        split, rng = (
            TemporalSplit.at(data, step * data.period, data.period),
            np.random.default_rng([seed, step]),
        )
        cases = {
            each: found for each in Situation if (found := split.cases(each, CASES_PER_SPLIT, rng))
        }
        if not cases:
            return {}
        signals = Signals.fit(split.past, data.period, alike, seed)
        return {situation: replay(signals, found) for situation, found in cases.items()}

    def selected(situation: Situation) -> ModelSelection:
        training = [split.pop(situation) for split in splits if situation in split]
        return _select(training, NETWORKS.get(situation, 1), np.random.default_rng(seed))

    steps = range(1, min(SPLITS, int(data.span / data.period) - 1) + 1)
    splits = on_all_cores(replayed, steps, AT_ONCE)
    return dict(zip(map(str, Situation), on_all_cores(selected, Situation, AT_ONCE), strict=True))


def _select(splits: list[TrainingSet], networks: int, rng: np.random.Generator) -> ModelSelection:
    """`splits` are latest first. The latest validates, and is trained on only afterwards."""
    sizes = [len(split.ideal) for split in splits]
    if sum(sizes[1:]) < MIN_TO_LEARN or sizes[0] < MIN_TO_VALIDATE:
        return ModelSelection(f"The past holds {sum(sizes)} such cases, too few to learn from.")
    if not any(split.gains.any() for split in splits[1:]):
        return ModelSelection("No signal foresaw anything that shoppers chose.")
    held, step = splits[0], 1 + sum(sizes) // SAMPLE
    scaling = Scaling.of(
        np.vstack([split.features[::step][split.listed[::step]] for split in splits[1:]])
    )
    training, latest = _scaled(splits, scaling)
    everything = np.arange(len(training.ideal))
    members = [Network.untrained(len(scaling.columns), rng) for _ in range(networks)]
    members = [each.trained(training, _epochs(everything[latest:], rng)) for each in members]
    network = Network.averaging(members)
    popularity = held.features[:, :, Signal.POPULAR]
    log_odds = network.forward(scaling(held.features.reshape(popularity.size, -1)))[2]
    rankings: list[Floats] = [log_odds.reshape(popularity.shape), held.fixed, popularity]
    learned, fixed, best_sellers = (float(quality(held, scores).mean()) for scores in rankings)
    figures = sizes[0], learned, fixed, best_sellers
    if best_sellers > max(learned, fixed):
        return ModelSelection(
            "Recent best sellers beat both blends, so they lead.", None, LEADING, *figures
        )
    if learned <= max(fixed, best_sellers):
        return ModelSelection(
            "The learned blend did not beat both of its rivals.", None, 1, *figures
        )
    latest_twice = np.concatenate([everything, everything[:latest]])
    members = [each.trained(training, _epochs(latest_twice, rng, 0.4)) for each in members]
    blend = LearnedBlend.of(scaling, Network.averaging(members), held.features.shape[-1])
    return ModelSelection(
        "The learned blend beat the fixed one and best sellers.", blend, 1, *figures
    )


def _scaled(splits: list[TrainingSet], scaling: Scaling) -> tuple[TrainingSet, int]:
    """The requests with a hit, and how many are the latest split's. Empties `splits`."""
    parts = []
    while splits:
        split = splits.pop(0)
        useful = TrainingSet(*(part[split.gains.any(axis=1)] for part in vars(split).values()))
        parts.append(replace(useful, features=scaling(useful.features)))
    return joined(parts), len(parts[0].ideal)


def _epochs(requests: Ints, rng: np.random.Generator, share: float = 1) -> Ints:
    count = max(1, round(share * max(EPOCHS, min(3 * EPOCHS, MIN_STEPS / len(requests)))))
    return np.concatenate([rng.permutation(requests) for _ in range(count)])
