"""Learns a blend for each situation from the store's own past, and judges it on the last period."""

from dataclasses import dataclass, replace

import numpy as np

from recommender.analyzer.blends import LearnedBlend
from recommender.analyzer.lessons import joined, quality, replay
from recommender.analyzer.ranker import Lessons, Network, Scaling
from recommender.analyzer.signals import Signal, Signals
from recommender.arrays import Floats, Ints, Sparse
from recommender.data.dataset import Dataset
from recommender.evaluation.cases import Cut, Situation
from recommender.kernels import on_all_cores

CUTS = 6
AT_ONCE = 2  # each cut holds its own copy of the store
CASES_PER_CUT = 1_200
MIN_TO_LEARN = 150
MIN_TO_JUDGE = 30
EPOCHS = 7
MIN_STEPS = 10_000
SAMPLE = 300
LEADING = 10
# Hits are rarest in discovery, so networks differ most there. Its lists are mostly pre-stored.
NETWORKS = {Situation.DISCOVER: 3}


@dataclass(frozen=True)
class Verdict:
    """What the analyzer chose for one situation. Figures are NDCG@10 on the last period."""

    reason: str
    blend: LearnedBlend | None = None  # None stands for the fixed blend
    popularity: float = 1  # how many times its usual weight the fixed blend gives to best sellers
    cases: int = 0
    learned: float | None = None
    fixed: float | None = None
    best_sellers: float | None = None


def learn(data: Dataset, alike: Sparse, seed: int) -> dict[str, Verdict]:
    def replayed(step: int) -> dict[Situation, Lessons]:
        cut, rng = (
            Cut.at(data, step * data.period, data.period),
            np.random.default_rng([seed, step]),
        )
        cases = {
            each: found for each in Situation if (found := cut.cases(each, CASES_PER_CUT, rng))
        }
        if not cases:
            return {}
        signals = Signals.fit(cut.past, data.period, alike, seed)
        return {situation: replay(signals, found) for situation, found in cases.items()}

    def judged(situation: Situation) -> Verdict:
        lessons = [cut.pop(situation) for cut in cuts if situation in cut]
        return _judge(lessons, NETWORKS.get(situation, 1), np.random.default_rng(seed))

    steps = range(1, min(CUTS, int(data.span / data.period) - 1) + 1)
    cuts = on_all_cores(replayed, steps, AT_ONCE)
    return dict(zip(map(str, Situation), on_all_cores(judged, Situation, AT_ONCE), strict=True))


def _judge(cuts: list[Lessons], networks: int, rng: np.random.Generator) -> Verdict:
    """`cuts` are latest first. The latest is held out, and learned from only after the verdict."""
    sizes = [len(cut.ideal) for cut in cuts]
    if sum(sizes[1:]) < MIN_TO_LEARN or sizes[0] < MIN_TO_JUDGE:
        return Verdict(f"The past holds {sum(sizes)} such cases, too few to learn from.")
    if not any(cut.gains.any() for cut in cuts[1:]):
        return Verdict("No signal foresaw anything that shoppers chose.")
    held, step = cuts[0], 1 + sum(sizes) // SAMPLE
    scaling = Scaling.of(np.vstack([cut.features[::step][cut.listed[::step]] for cut in cuts[1:]]))
    lessons, latest = _scaled(cuts, scaling)
    everything = np.arange(len(lessons.ideal))
    members = [Network.untrained(len(scaling.columns), rng) for _ in range(networks)]
    members = [each.trained(lessons, _epochs(everything[latest:], rng)) for each in members]
    network = Network.averaging(members)
    popularity = held.features[:, :, Signal.POPULAR]
    log_odds = network.forward(scaling(held.features.reshape(popularity.size, -1)))[2]
    rankings: list[Floats] = [log_odds.reshape(popularity.shape), held.fixed, popularity]
    learned, fixed, best_sellers = (float(quality(held, scores).mean()) for scores in rankings)
    figures = sizes[0], learned, fixed, best_sellers
    if best_sellers > max(learned, fixed):
        return Verdict(
            "Recent best sellers beat both blends, so they lead.", None, LEADING, *figures
        )
    if learned <= max(fixed, best_sellers):
        return Verdict("The learned blend did not beat both of its rivals.", None, 1, *figures)
    latest_twice = np.concatenate([everything, everything[:latest]])
    members = [each.trained(lessons, _epochs(latest_twice, rng, 0.4)) for each in members]
    blend = LearnedBlend.of(scaling, Network.averaging(members), held.features.shape[-1])
    return Verdict("The learned blend beat the fixed one and best sellers.", blend, 1, *figures)


def _scaled(cuts: list[Lessons], scaling: Scaling) -> tuple[Lessons, int]:
    """The requests with a hit, and how many are the latest cut's. It empties `cuts` as it goes."""
    parts = []
    while cuts:
        cut = cuts.pop(0)
        useful = Lessons(*(part[cut.gains.any(axis=1)] for part in vars(cut).values()))
        parts.append(replace(useful, features=scaling(useful.features)))
    return joined(parts), len(parts[0].ideal)


def _epochs(requests: Ints, rng: np.random.Generator, share: float = 1) -> Ints:
    count = max(1, round(share * max(EPOCHS, min(3 * EPOCHS, MIN_STEPS / len(requests)))))
    return np.concatenate([rng.permutation(requests) for _ in range(count)])
