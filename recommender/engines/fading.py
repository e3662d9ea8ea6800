"""The option that lets old choices fade, for engines that learn from purchases and views."""

from pydantic import Field

from recommender.data.dataset import Dataset
from recommender.engines.base import Config

HALF_LIVES_PER_HISTORY = 10
SHORTEST = 14


class FadingConfig(Config):
    half_life: float = Field(
        0,
        ge=0,
        le=1_000_000,
        description="Trading days after which a purchase or a view counts half. "
        "0 takes a tenth of the store's history, and at least a fortnight.",
    )

    def days(self, data: Dataset) -> float:
        return max(1, self.half_life or max(SHORTEST, data.span / HALF_LIVES_PER_HISTORY))
