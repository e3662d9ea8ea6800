"""The papers' engines as advisers: each nudges the blend in a store where it has proved a help."""

from dataclasses import dataclass, replace
from typing import Self, get_args, get_type_hints

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, floats, positions
from recommender.data.dataset import Dataset
from recommender.engines.base import Config, Engine, StoreOptions, config_type
from recommender.engines.content_profile.engine import ContentProfile
from recommender.engines.demographic.engine import Demographic
from recommender.engines.horting.engine import Horting
from recommender.engines.item_knn import ItemKnn
from recommender.engines.peers.content_peers import ContentPeers
from recommender.engines.peers.product_peers import ProductPeers
from recommender.engines.rules.engine import Rules
from recommender.engines.user_knn.engine import UserKnn
from recommender.query import Query
from recommender.scores import Scores


def _weight(engine: type[Engine]) -> float:
    return Field(
        0, ge=0, le=3, description=f"How far {engine.name} moves the blend. 0 is not at all."
    )


class AdviserWeights(Config):
    horting: float = _weight(Horting)
    product_peers: float = _weight(ProductPeers)
    content_peers: float = _weight(ContentPeers)
    demographic: float = _weight(Demographic)
    user_knn: float = _weight(UserKnn)
    item_knn: float = _weight(ItemKnn)
    rules: float = _weight(Rules)
    content_profile: float = _weight(ContentProfile)


@dataclass(frozen=True)
class Advisers:
    horting: Horting | None = None
    product_peers: ProductPeers | None = None
    content_peers: ContentPeers | None = None
    demographic: Demographic | None = None
    user_knn: UserKnn | None = None
    item_knn: ItemKnn | None = None
    rules: Rules | None = None
    content_profile: ContentProfile | None = None

    @classmethod
    def fit(cls, data: Dataset, weights: AdviserWeights, options: StoreOptions, seed: int) -> Self:
        """Fits those that have a weight, each with the options that it was tested with."""
        kinds = {option: get_args(hint)[0] for option, hint in get_type_hints(cls).items()}
        return cls(
            **{
                option: kind.fit(
                    data, config_type(kind).model_validate(options.get(kind.name, {})), seed
                )
                for option, kind in kinds.items()
                if getattr(weights, option) and not kind.unsuited(data)
            }
        )

    def advise(self, query: Query, scores: Scores, weights: AdviserWeights) -> Scores:
        for option, engine in vars(self).items():
            if engine is not None:
                scores = Advice.of(engine, query, scores.products).applied(
                    scores, getattr(weights, option)
                )
        return scores


@dataclass(frozen=True)
class Advice:
    """One engine's view of a shortlist."""

    standing: Floats  # in standard deviations; where it abstains, as its worst
    reason_type: Ints
    source_item: Ints

    @classmethod
    def of(cls, engine: Engine, query: Query, products: Ints) -> Self:
        scores = engine.score(replace(query, candidates=np.sort(products)))
        scores = scores[np.argsort(scores.products)]
        at = positions(scores.products, products)
        if (at < 0).all():
            return cls(floats(np.zeros(len(at))), at, at)
        values = np.where(at >= 0, scores.values[at], scores.values[at[at >= 0]].min())
        standing = ((values - values.mean()) / (values.std() + 1e-9)).clip(-3, 3)
        return cls(floats(standing), scores.reason_type[at], scores.source_item[at])

    def applied(self, scores: Scores, weight: float) -> Scores:
        """Multiplies each product's odds. An adviser that lifts one by much becomes its reason."""
        lift = weight * self.standing
        raised = scores.values * np.exp(lift)
        decisive = lift > 1
        return Scores.of(
            scores.products,
            raised / (raised + 1 - scores.values),
            np.where(decisive, self.reason_type, scores.reason_type),
            np.where(decisive, self.source_item, scores.source_item),
        )
