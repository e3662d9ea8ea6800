from typing import Literal

from pydantic import Field

from recommender.engines.similarity import NeighboursConfig

MAX_NEIGHBOURS = 500


class UserKnnConfig(NeighboursConfig):
    dimensions: int = Field(
        0,
        ge=0,
        le=200,
        description="Compare customers on this many meta-products, found by latent semantic "
        "indexing. 0 compares them on the products themselves.",
    )
    similarity: Literal[
        "pearson", "constrained-pearson", "spearman", "cosine", "mean-squared-difference"
    ] = Field("pearson", description="How two customers' preferences are compared.")
    neighbourhood: Literal["centre", "aggregate", "threshold"] = Field(
        "centre",
        description="Centre takes the closest customers. Aggregate adds, one by one, the closest "
        "to the neighbours so far. Threshold takes all who pass it.",
    )
    neighbours: int = Field(
        100,
        ge=1,
        le=MAX_NEIGHBOURS,
        description="The size of a centre or aggregate neighbourhood.",
    )
    threshold: float = Field(
        0.1,
        ge=0,
        lt=1,
        description="The absolute similarity that a threshold neighbourhood asks for.",
    )
    prediction: Literal["weighted-average", "deviation-from-mean", "z-score"] = Field(
        "deviation-from-mean", description="How the neighbours' preferences are combined."
    )
