"""An evaluation in plain words: how the shop's own lists did against best sellers."""

import math
from dataclasses import dataclass

from storefront.serving.models import Evaluation, Placement
from storefront.serving.pipeline.placements import KINDS
from storefront.serving.training.evaluation import ranked

MIN_CASES = 30
CERTAINTY = 1.96  # standard errors, for 95%
# Each situation, with the placement that meets it. The first that can be judged is the headline.
# No placement mixes repeats with new products, so none is judged on reorders.
PLACEMENTS = {
    "discover": ("for-you", "Suggesting new products to a returning customer"),
    "basket": ("complete-basket", "Completing a basket"),
    "visit": ("because-you-viewed", "Suggesting what comes next in a visit or an order"),
}


@dataclass(frozen=True)
class Lift:
    """One engine against best sellers, by the share of later choices that its top ten held."""

    situation: str
    engine: str
    cases: int
    recall: float
    baseline: float  # best sellers' recall
    error: float  # of the difference. It takes the two as independent, which errs on the safe side

    @property
    def title(self) -> str:
        return PLACEMENTS[self.situation][1]

    @property
    def is_judged(self) -> bool:
        return self.cases >= MIN_CASES

    @property
    def is_better(self) -> bool:
        return self.is_judged and self.recall - self.baseline > CERTAINTY * self.error

    @property
    def is_worse(self) -> bool:
        return self.is_judged and self.baseline - self.recall > CERTAINTY * self.error

    @property
    def verdict(self) -> str:
        if not self.is_judged:
            return "too few cases to tell"
        if self.is_worse:
            return "worse than best sellers"
        if not self.is_better:
            return "no clear difference from best sellers"
        if self.baseline < 0.01:  # a ratio to almost nothing is mostly chance
            return "better than best sellers"
        if (ratio := self.recall / self.baseline) >= 2:
            return f"{ratio:.1f} times as good as best sellers"
        return f"{ratio - 1:.0%} better than best sellers"

    @property
    def figures(self) -> str:
        return (
            f"Its top ten held {self.recall:.1%} of what shoppers went on to choose, and best "
            f"sellers held {self.baseline:.1%}, in {self.cases:,} case{'s' * (self.cases != 1)}."
        )


def lifts(evaluation: Evaluation) -> list[Lift]:
    """One for each situation that was tested, those with enough cases first."""
    chosen = dict(Placement.objects.filter(store=evaluation.store_id).values_list("name", "engine"))
    found = []
    for situation, (placement, _) in PLACEMENTS.items():
        rows = {row["engine"]: row for row in ranked(evaluation, situation)}
        own = rows.get(chosen.get(placement, KINDS[placement].engine)) or rows.get("auto")
        if own and (rival := rows.get("best-sellers")):
            (recall, error), (baseline, rival_error) = own["recall"], rival["recall"]
            error = math.hypot(error, rival_error)
            found.append(Lift(situation, own["engine"], own["cases"], recall, baseline, error))
    return sorted(found, key=lambda lift: not lift.is_judged)
