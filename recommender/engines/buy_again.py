"""What a customer is due to buy again: their own decayed frequency, and the product's rhythm."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, floats
from recommender.data.dataset import Dataset
from recommender.data.events import PURCHASE, History, Scale
from recommender.engines.base import Config, Engine
from recommender.engines.evidence import Contributions, Part
from recommender.query import Query
from recommender.scores import ReasonType, Scores

PRIOR_BUYERS = 5


class BuyAgainConfig(Config):
    half_life: float = Field(
        default=0,
        ge=0,
        description="Trading days after which a purchase counts half. 0 follows the store's pace.",
    )


@dataclass(frozen=True)
class Purchases:
    """A customer's purchases by product. Purchases of one product on one day are one."""

    products: Ints  # sorted
    which: Ints  # for each purchase, its position in `products`
    ages: Floats  # of each purchase
    count: Floats
    first: Floats  # ages
    last: Floats

    @classmethod
    def of(cls, history: History, scale: Scale) -> Self:
        """Collects the purchases, except of products since disliked or rated low."""
        bought = (history.kind == PURCHASE) & ~history.is_rejected(history.product, scale)
        product, age = history.product[bought], history.age[bought]
        order = np.argsort(product, kind="stable")
        product, age = product[order], age[order]
        opens = np.diff(product, prepend=-1) > 0
        distinct = opens | (np.diff(age, prepend=0) < -0.5)
        product, age, opens = product[distinct], age[distinct], opens[distinct]
        starts = np.flatnonzero(opens)
        count = np.diff(starts, append=len(product))
        last = age[starts + count - 1]
        return cls(product[starts], opens.cumsum() - 1, age, floats(count), age[starts], last)

    def decayed(self, half_life: float) -> Floats:
        return floats(np.bincount(self.which, np.exp2(-self.ages / half_life), len(self.products)))


@dataclass(frozen=True)
class BuyAgain(Engine):
    """rate = decayed count × the product's repeat rate × how far its usual gap has run."""

    name = "buy-again"
    summary = "What the customer buys regularly, and is due to buy again."
    limit = "None: a request reads one customer's history."

    config: BuyAgainConfig
    half_life: float
    repeat_rate: Floats  # the share of a product's purchases that were followed by another
    usual_gap: Floats  # trading days between them

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        bought = (data.events.kind == PURCHASE) & (data.events.customer >= 0)
        return None if bought.any() else "No known customer has bought anything yet."

    @classmethod
    def fit(cls, data: Dataset, config: BuyAgainConfig, seed: int, period: float = 0) -> Self:
        period = period or data.period
        bought = data.events[(data.events.kind == PURCHASE) & (data.events.customer >= 0)]
        bought = bought[np.argsort(bought.product, kind="stable")]
        same = (np.diff(bought.product) == 0) & (np.diff(bought.customer) == 0)
        gaps = -np.diff(bought.age)
        again = same & (gaps > 0.5)
        products, size = bought.product[1:][again], data.n_products
        purchases = np.bincount(bought.product, minlength=size)
        repeats = np.bincount(products, minlength=size)
        overall = (len(products) + 1) / (len(bought) + 2)
        rate = (repeats + PRIOR_BUYERS * overall) / (purchases + PRIOR_BUYERS)
        logs = np.log(gaps[again])
        usual = logs.mean() if len(logs) else np.log(period)
        gap = (np.bincount(products, logs, size) + PRIOR_BUYERS * usual) / (repeats + PRIOR_BUYERS)
        return cls(data, config, config.half_life or 8 * period, floats(rate), floats(np.exp(gap)))

    def factors(self, purchases: Purchases) -> dict[str, Floats]:
        products = purchases.products
        return {
            "their own recent purchases": purchases.decayed(self.half_life),
            "how often buyers come back for it": np.sqrt(self.repeat_rate[products]),
            "how due it is": 1 - 0.5 * np.exp(-4 * purchases.last / self.usual_gap[products]),
        }

    def rates(self, purchases: Purchases) -> Floats:
        return floats(np.prod(list(self.factors(purchases).values()), axis=0))

    def score(self, query: Query) -> Scores:
        purchases = Purchases.of(query.history, self.data.scale)
        rates = self.rates(purchases)
        return Scores.of(purchases.products, rates / (2 + rates), ReasonType.AGAIN)

    def explain(self, query: Query, product: int) -> Contributions | None:
        purchases = Purchases.of(query.history, self.data.scale)
        rows = np.flatnonzero(purchases.products == product)
        factors = self.factors(purchases).items()
        parts = [Part(label, -1, float(values[at])) for label, values in factors for at in rows]
        return Contributions("Factors of the score", parts) if parts else None
