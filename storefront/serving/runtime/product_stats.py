"""How well known and how well rated each product is, by the latest snapshot."""

from dataclasses import astuple, dataclass

import numpy as np

from recommender.arrays import NO_INTS, Floats, Ints, Mask, top
from recommender.data.totals import Totals
from recommender.engines.best_sellers import BestSellers
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

PRIOR_RATINGS = 5
REBOUGHT_SHARE = 0.05


@dataclass(frozen=True)
class ProductStats:
    popularity: Floats  # purchases and ratings
    raters: Ints
    average: Floats  # NaN without ratings
    standing: Floats  # the average, shrunk so that one five-star rating tops no list
    rebought: Mask  # a fair share of its buyers came back for more

    def best_known(self, products: Ints, count: int) -> Ints:
        return products[top(self.popularity[products], count)]


@part(Input.CATALOGUE, Input.ENGINES)
def product_stats(state: StoreState) -> ProductStats:
    size, loaded = len(state.catalogue), state.engines.get("best-sellers")
    counted = Totals(*[NO_INTS] * 5)
    if loaded and isinstance(loaded.engine, BestSellers):
        counted = loaded.engine.totals
    totals = Totals(*(np.pad(column, (0, size))[:size] for column in astuple(counted)))
    raters, total = totals.raters, totals.rating_sum
    overall = total.sum() / max(raters.sum(), 1)
    return ProductStats(
        raters + totals.purchases,
        raters,
        np.divide(total, raters, out=np.full(size, np.nan), where=raters > 0),
        np.where(raters > 0, (total + PRIOR_RATINGS * overall) / (raters + PRIOR_RATINGS), -np.inf),
        totals.known_purchases > (1 + REBOUGHT_SHARE) * totals.buyers,
    )
