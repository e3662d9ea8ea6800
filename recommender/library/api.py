"""`fit`, `load` and `evaluate`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from recommender import registry, storage
from recommender.arrays import Ints, distinct, ints, top
from recommender.data.dataset import Dataset
from recommender.data.events import Scale
from recommender.engines.base import Engine
from recommender.engines.best_sellers import BestSellers
from recommender.evaluation.comparison import compare
from recommender.ids import normal_id
from recommender.library.frames import is_pandas
from recommender.library.reading import Keys, read_frames
from recommender.query import Query
from recommender.reasons import Reasons
from recommender.scores import ReasonType

Frame = Any  # a polars or pandas DataFrame
LIST_COLUMNS = {
    "product_id": pl.String,
    "score": pl.Float64,
    "reason": pl.String,
    "engine": pl.String,
}
RESULT_COLUMNS = {"engine": pl.String, "situation": pl.String, "measure": pl.String}
RESULT_COLUMNS |= {"value": pl.Float64, "error": pl.Float64, "cases": pl.Int64}  # type: ignore[dict-item]


@dataclass(frozen=True)
class Header:
    engine: str
    keys: Keys
    pandas: bool  # answers come in the kind of frame that the events came in


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted engine, with best sellers to fill what it leaves open."""

    header: Header
    engine: Engine
    fallback: BestSellers

    def __repr__(self) -> str:
        data = self.engine.data
        return (
            f"<Model {self.engine.name}: {data.n_products:,} products, {len(data.events):,} events>"
        )

    def recommend(
        self,
        customer: object = None,
        basket: Iterable[object] = (),
        viewed: Iterable[object] = (),
        among: Iterable[object] | None = None,
        top: int = 10,
        repeats: bool = False,
    ) -> Frame:
        """The best products, with their scores and reasons. Unknown ids are passed over."""
        if top < 1:
            raise ValueError("top is at least 1.")
        query = replace(
            self._query(customer),
            viewed=self._products("viewed", viewed),
            basket=self._products("basket", basket),
            candidates=None if among is None else distinct(self._products("among", among)),
            repeats=repeats,
        )
        return _frame(self._rows(query, top), LIST_COLUMNS, self.header.pandas)

    def predict(self, customer: object, products: Iterable[object]) -> list[float]:
        """The customer's projected rating of each product."""
        by_id, query = self.header.keys.products, self._query(customer)
        asked = ints([by_id.get(id_, -1) for id_ in _ids("products", products)])
        ratings = self.fallback.predict(query, asked).copy()
        known = np.flatnonzero(asked >= 0)
        own = self.engine.predict(query, asked[known])
        ratings[known[np.isfinite(own)]] = own[np.isfinite(own)]
        scale = self.engine.data.scale
        return list(np.nan_to_num(ratings, nan=sum(scale) / 2).clip(*scale).tolist())

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes arrays and JSON, with nothing pickled."""
        for name, value in (vars(self) | {"data": self.engine.data}).items():
            for file in storage.FILES:  # a loaded model maps these, so they must not be rewritten
                Path(folder, name, file).unlink(missing_ok=True)
            storage.save(value, Path(folder, name))

    def _query(self, customer: object) -> Query:
        number = None if customer is None else self.header.keys.customers.get(normal_id(customer))
        return (
            Query(changed=True) if number is None else Query.of_customer(self.engine.data, number)
        )

    def _products(self, name: str, ids: Iterable[object]) -> Ints:
        by_id = self.header.keys.products
        return ints([by_id[id_] for id_ in _ids(name, ids) if id_ in by_id])

    def _rows(self, query: Query, count: int) -> list[tuple[object, ...]]:
        catalogue = self.engine.data.catalogue
        allowed = catalogue.offered.copy()
        allowed[query.excluded] = False
        if query.candidates is not None:
            allowed &= np.isin(np.arange(len(allowed)), query.candidates)
        reasons = Reasons(catalogue.names, self.header.keys.visible, query)
        rows: list[tuple[object, ...]] = []
        taken: list[int] = []
        for engine in (self.engine, self.fallback):
            if len(rows) == count or not allowed.any():
                break
            scores = engine.score(query)
            scores = scores[allowed[scores.products]]
            scores = scores[top(scores.values, len(scores))]
            best = scores[
                self.fallback.variety.keep(scores.products, count - len(rows), 0, ints(taken))
            ]
            columns = best.products, best.values, best.reason_type, best.source_item
            for product, score, reason_type, source in zip(
                *map(np.ndarray.tolist, columns), strict=True
            ):
                reason = reasons.worded(product, ReasonType(reason_type), source)
                rows.append((catalogue.ids[product], score, reason, engine.name))
                taken.append(product)
        return rows


def fit(
    events: Frame,
    products: Frame | None = None,
    customers: Frame | None = None,
    *,
    engine: str = "auto",
    options: Mapping[str, object] = {},
    scale: Scale | None = None,
    seed: int = 0,
) -> Model:
    """Fits an engine on frames that have the native files' columns."""
    kind = registry.engine_named(engine)
    data, keys = read_frames(events, products, customers, scale)
    if unsuited := kind.unsuited(data):
        raise ValueError(f"{engine} cannot work on this data. {unsuited}")
    fallback = registry.fit(BestSellers.name, data)
    assert isinstance(fallback, BestSellers)
    return Model(
        Header(engine, keys, is_pandas(events)), registry.fit(engine, data, options, seed), fallback
    )


def load(folder: str | PathLike[str]) -> Model:
    """Maps a saved model. It must have been saved by this version."""
    try:
        header = storage.load(Header, Path(folder, "header"))
        data = storage.load(Dataset, Path(folder, "data"))
        engine = storage.load(registry.engine_named(header.engine), Path(folder, "engine"), data)
        return Model(header, engine, storage.load(BestSellers, Path(folder, "fallback"), data))
    except storage.UnreadableError as error:
        raise ValueError(f"{folder} holds no model that this version can read ({error}).") from None


def evaluate(
    events: Frame,
    products: Frame | None = None,
    customers: Frame | None = None,
    *,
    engines: Sequence[str] | None = None,
    options: Mapping[str, Mapping[str, object]] = {},
    scale: Scale | None = None,
) -> Frame:
    """Fits engines on the earlier events, and measures them on the latest period.

    It gives a row for each engine, situation and measure, with one standard error.
    """
    names = [
        registry.engine_named(name).name for name in _ids("engines", engines or registry.ENGINES)
    ]
    data, _ = read_frames(events, products, customers, scale)
    rows: list[tuple[object, ...]] = []
    for result in compare(data, options, str, names):
        for situation, ranking in result.rankings.items():
            rows.append((result.engine, situation, "ndcg", *ranking.ndcg, ranking.cases))
            rows.append((result.engine, situation, "recall", *ranking.recall, ranking.cases))
        if rating := result.rating:
            rows.append((result.engine, "ratings", "rmse", *rating.rmse, rating.cases))
    return _frame(rows, RESULT_COLUMNS, is_pandas(events))


def _ids(name: str, ids: Iterable[object]) -> list[str]:
    if isinstance(ids, str | int):
        raise TypeError(f"{name} is a list, such as [{ids!r}].")
    return [normal_id(id_) for id_ in ids]


def _frame(rows: list[tuple[object, ...]], columns: Mapping[str, Any], pandas: bool) -> Frame:
    if not pandas:
        return pl.DataFrame(rows, dict(columns), orient="row")
    return import_module("pandas").DataFrame(rows, columns=list(columns))
