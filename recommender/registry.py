"""Every engine, by its public name."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import entry_points

from threadpoolctl import threadpool_limits

from recommender.analyzer.advisers import Advisers
from recommender.analyzer.auto import Auto
from recommender.data.dataset import Dataset
from recommender.engines.base import Engine
from recommender.engines.base import config_type as config_type
from recommender.engines.best_sellers import BestSellers
from recommender.engines.bought_together import BoughtTogether
from recommender.engines.buy_again import BuyAgain
from recommender.engines.content_profile.engine import ContentProfile
from recommender.engines.demographic.engine import Demographic
from recommender.engines.factors.engine import Factors
from recommender.engines.horting.engine import Horting
from recommender.engines.item_knn import ItemKnn
from recommender.engines.linear import Ease
from recommender.engines.peers.content_peers import ContentPeers
from recommender.engines.peers.product_peers import ProductPeers
from recommender.engines.rules.engine import Rules
from recommender.engines.sequence import Sequence
from recommender.engines.similar import Similar
from recommender.engines.user_knn.engine import UserKnn

_ALL: list[type[Engine]] = [
    Auto,
    # The report's
    Horting,
    ProductPeers,
    ContentPeers,
    # The chapter's
    Demographic,
    UserKnn,
    ItemKnn,
    Rules,
    ContentProfile,
    BestSellers,
    # Beyond the papers
    Factors,
    Ease,
    Sequence,
    BuyAgain,
    Similar,
    BoughtTogether,
]
ENGINES = {engine.name: engine for engine in _ALL}
ENTRY_POINTS = "ira.engines"  # where other packages declare theirs

for entry in entry_points(group=ENTRY_POINTS):
    added = entry.load()
    if not (isinstance(added, type) and issubclass(added, Engine)):
        raise ImportError(f"{entry.value}, of {ENTRY_POINTS}, is not a subclass of Engine.")
    if ENGINES.setdefault(added.name, added) is not added:
        raise ImportError(f"{entry.value} is named {added.name!r}, as another engine is.")


def engine_named(name: str) -> type[Engine]:
    if name not in ENGINES:
        raise ValueError(f"There is no engine {name!r}. Engines: {', '.join(ENGINES)}.")
    return ENGINES[name]


def fit(
    name: str,
    data: Dataset,
    options: Mapping[str, object] = {},
    seed: int = 0,
    others: Mapping[str, Mapping[str, object]] = {},
) -> Engine:
    """`others` are the store's options for the other engines, which may advise `auto`."""
    kind = ENGINES[name]
    # BLAS threads spin while they wait, which is ruinous beside a busy web server.
    with threadpool_limits(1):
        engine = kind.fit(data, config_type(kind).model_validate(options), seed)
        if isinstance(engine, Auto):
            return replace(engine, advisers=Advisers.fit(data, engine.config, others, seed))
        return engine
