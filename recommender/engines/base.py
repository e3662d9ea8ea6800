"""The contract that every engine keeps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self, get_type_hints

import numpy as np
from pydantic import BaseModel, ConfigDict

from recommender.arrays import Floats, Ints
from recommender.data.dataset import Dataset
from recommender.query import Query
from recommender.scores import Scores

StoreOptions = Mapping[str, Mapping[str, object]]  # each engine's, by its name


class Config(BaseModel):
    """An engine's options. Each has a default and a description, which the staff form shows."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class Engine:
    """A fitted engine: a frozen dataclass of arrays, which `recommender.storage` saves and maps.

    An engine only scores. Ids, exclusions, top-k and fallback are its caller's work.
    A subclass narrows the type of `config` to its own options.
    """

    name: ClassVar[str]
    summary: ClassVar[str]  # one sentence for staff
    limit: ClassVar[str]  # its size limit, and how it degrades past it
    rates_audience: ClassVar[bool] = False

    data: Dataset
    config: Config

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        """Why this engine cannot work on the data, in a sentence for staff."""
        return None

    @classmethod
    def fit(cls, data: Dataset, config: Any, seed: int) -> Self:
        raise NotImplementedError

    def score(self, query: Query) -> Scores:
        """Scores what it has evidence for.

        It need not score products outside `query.candidates`, or those in `query.excluded`.
        """
        raise NotImplementedError

    def predict(self, query: Query, products: Ints) -> Floats:
        """The projected rating of each product, or NaN where the engine abstains."""
        return np.full(len(products), np.nan, np.float32)

    def explain(self, query: Query, product: int) -> object | None:
        """The evidence for one product, as a dataclass that the engine lab draws."""
        return None

    def audience(self, products: Ints, keywords: Ints) -> Floats | None:
        """A value for every customer: how well the products suit them, NaN where unknown.

        It is a projected rating where `rates_audience` says so, otherwise a score from 0 to 1.
        `keywords` are the words that the products were found by, if any.
        """
        return None

    def related(self, query: Query) -> tuple[Ints, Floats] | None:
        """Customers whose behaviour is related to the query's, each with a score from 0 to 1."""
        return None

    def candidates(self, query: Query) -> Ints:
        if query.candidates is None:
            return np.arange(self.data.n_products, dtype=np.int32)
        return query.candidates


def config_type(engine: type[Engine]) -> type[Config]:
    options: type[Config] = get_type_hints(engine)["config"]
    return options
