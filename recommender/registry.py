"""Every engine, by its public name."""

from collections.abc import Mapping

from threadpoolctl import threadpool_limits

from recommender.analyzer.auto import Auto
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine
from recommender.engines.base import config_type as config_type
from recommender.engines.best_sellers import BestSellers
from recommender.engines.buy_again import BuyAgain
from recommender.engines.chapter_engines import CHAPTER_ENGINES
from recommender.engines.factors.engine import Factors
from recommender.engines.linear import Linear
from recommender.engines.report_engines import REPORT_ENGINES
from recommender.engines.sequence import Sequence

ENGINES: dict[str, type[Engine]] = {
    engine.name: engine
    for engine in (
        Auto,
        *REPORT_ENGINES,
        *CHAPTER_ENGINES,
        BestSellers,
        Factors,
        Linear,
        Sequence,
        BuyAgain,
    )
}


def fit(name: str, data: Dataset, options: Mapping[str, object] = {}, seed: int = 0) -> Engine:
    engine = ENGINES[name]
    # BLAS threads spin while they wait, which is ruinous beside a busy web server.
    with threadpool_limits(1):
        return engine.fit(data, config_type(engine).model_validate(options), seed)
