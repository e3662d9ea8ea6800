"""How well known and how well rated each product is, by the latest snapshot."""

from dataclasses import dataclass

import numpy as np

from recommender.arrays import Floats, Ints, Mask, last_of_each, top
from recommender.data.events import PURCHASE, RATING
from storefront.serving.state import StoreState

PRIOR_RATINGS = 5
REBOUGHT_SHARE = 0.05


@dataclass(frozen=True)
class Renown:
    """By shelf place."""

    popularity: Floats  # purchases and ratings
    raters: Ints
    average: Floats  # NaN without ratings
    standing: Floats  # the average, shrunk so that one five-star rating tops no list
    rebought: Mask  # a fair share of its buyers came back for more

    def best_known(self, places: Ints, count: int) -> Ints:
        return places[top(self.popularity[places], count)]


def read_renown(state: StoreState) -> Renown:
    size, frame = len(state.shelf), state.frame
    if frame is None:
        none = np.zeros(size, int)
        return Renown(none, none, np.full(size, np.nan), none, none > 0)
    events = frame.data.events

    def sums(rows: Ints, weights: Floats | None = None) -> Floats:
        # The extra cell is where a product newer than the snapshot points.
        counts = np.bincount(events.product[rows], weights, frame.data.n_products + 1)
        return counts[frame.to_data[:-1]]

    def latest(kind: int) -> tuple[Ints, Ints]:
        """Customers' events of this kind, and the last one for each customer and product."""
        rows = np.flatnonzero((events.kind == kind) & (events.customer >= 0))
        pairs = events.customer[rows].astype(np.int64) << 32 | events.product[rows]
        return rows, rows[last_of_each(pairs)]

    rated, (purchases, buyers) = latest(RATING)[1], map(sums, latest(PURCHASE))
    raters, total = sums(rated), sums(rated, events.value[rated])
    overall = total.sum() / max(raters.sum(), 1)
    return Renown(
        raters + sums(np.flatnonzero(events.kind == PURCHASE)),
        raters,
        np.divide(total, raters, out=np.full(size, np.nan), where=raters > 0),
        np.where(raters > 0, (total + PRIOR_RATINGS * overall) / (raters + PRIOR_RATINGS), -np.inf),
        purchases > (1 + REBOUGHT_SHARE) * buyers,
    )
