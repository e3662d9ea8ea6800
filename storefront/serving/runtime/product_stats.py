"""How well known and how well rated each product is, by the latest snapshot."""

from dataclasses import dataclass

import numpy as np

from recommender.arrays import Floats, Ints, Mask, top
from recommender.engines.best_sellers import BestSellers
from storefront.serving.runtime.state import StoreState

PRIOR_RATINGS = 5
REBOUGHT_SHARE = 0.05


@dataclass(frozen=True)
class ProductStats:
    """By shelf place."""

    popularity: Floats  # purchases and ratings
    raters: Ints
    average: Floats  # NaN without ratings
    standing: Floats  # the average, shrunk so that one five-star rating tops no list
    rebought: Mask  # a fair share of its buyers came back for more

    def best_known(self, places: Ints, count: int) -> Ints:
        return places[top(self.popularity[places], count)]


def product_stats(state: StoreState) -> ProductStats:
    size, model = len(state.shelf), state.model("best-sellers")
    if model is None or not isinstance(model.engine, BestSellers):
        none = np.zeros(size, int)
        return ProductStats(none, none, np.full(size, np.nan), none, none > 0)
    totals, numbers = model.engine.totals, model.frame.to_data[:-1]
    raters, total = totals.raters[numbers], totals.rating_sum[numbers]
    overall = total.sum() / max(raters.sum(), 1)
    return ProductStats(
        raters + totals.purchases[numbers],
        raters,
        np.divide(total, raters, out=np.full(size, np.nan), where=raters > 0),
        np.where(raters > 0, (total + PRIOR_RATINGS * overall) / (raters + PRIOR_RATINGS), -np.inf),
        (totals.known_purchases > (1 + REBOUGHT_SHARE) * totals.buyers)[numbers],
    )
