"""Every engine, by its public name."""

from collections.abc import Mapping
from typing import get_type_hints

from recommender.analyzer.auto import Auto
from recommender.data.dataset import Dataset
from recommender.engines.base import Config, Engine
from recommender.engines.best_sellers import BestSellers

ENGINES: dict[str, type[Engine]] = {
    engine.name: engine
    for engine in (
        Auto,
        BestSellers,
    )
}


def config_type(engine: type[Engine]) -> type[Config]:
    options: type[Config] = get_type_hints(engine)["config"]
    return options


def fit(name: str, data: Dataset, options: Mapping[str, object] = {}, seed: int = 0) -> Engine:
    engine = ENGINES[name]
    return engine.fit(data, config_type(engine).model_validate(options), seed)
