"""A store at one moment: what every engine is fitted on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp

from recommender.arrays import (
    Floats,
    Ints,
    Mask,
    Sparse,
    compact,
    floats,
    last_of_each,
    places_from_end,
    sparse,
)
from recommender.data.catalogue import Catalogue, Demographics
from recommender.data.events import (
    NO_HISTORY,
    PURCHASE,
    RATING,
    VIEW,
    Events,
    History,
    Scale,
    interest,
)

FORTNIGHT = 14.0
SHORTEST_PERIOD = 0.5
ENOUGH_RETURNS = 200
LONE_VIEW = 0.02
MAX_REPEATS = 5


@dataclass(frozen=True)
class Dataset:
    """Products and customers are numbered from 0.

    The cached matrices are for fitting. An engine keeps what it needs for requests in its own
    fields, which web processes map from the snapshot and share.
    """

    catalogue: Catalogue
    demographics: Demographics
    events: Events
    scale: Scale

    @property
    def n_products(self) -> int:
        return len(self.catalogue.price)

    @property
    def n_customers(self) -> int:
        return int(self.demographics.customer_traits.shape[0])

    @cached_property
    def span(self) -> float:
        """Trading days from the first event to the last."""
        return float(self.events.age.max(initial=0))

    @cached_property
    def rated(self) -> bool:
        """A rating store has at least one rating for every two purchases."""
        ratings, purchases = (np.count_nonzero(self.events.kind == k) for k in (RATING, PURCHASE))
        return bool(ratings and 2 * ratings >= purchases)

    @cached_property
    def period(self) -> float:
        """The store's own unit of time, in trading days, which every half-life is a multiple of.

        It is a fortnight, doubled until a period sees enough shoppers return (or visit, where
        nobody is known), and at most a tenth of the history.
        """
        events, longest = self.events, self.span / 10
        if 5 * np.count_nonzero(events.customer >= 0) > len(events):
            starts = np.flatnonzero(np.diff(events.customer, prepend=-1) > 0)
            first, last = events.age[starts], events.age[np.r_[starts[1:], len(events)] - 1]
        else:
            last = events.age[last_of_each(events.session)]
            first = np.full(len(last), np.inf)
        period = FORTNIGHT
        while period < longest and ((last < period) & (first > period)).sum() < ENOUGH_RETURNS:
            period *= 2
        return max(min(period, longest), SHORTEST_PERIOD)

    def history(self, customer: int) -> History:
        if customer < 0:
            return NO_HISTORY
        events, rows = self.events, slice(*self._history_starts[customer : customer + 2].tolist())
        return History(
            events.product[rows], events.kind[rows], events.value[rows], events.age[rows]
        )

    @cached_property
    def _history_starts(self) -> Ints:
        return self.events.customer.searchsorted(np.arange(self.n_customers + 1, dtype=np.int32))

    def before(self, age: float) -> Self:
        """The store as it stood `age` trading days before its last event."""
        past = self.events[self.events.age > age]
        return replace(self, events=replace(past, age=floats(past.age - age)))

    @cached_property
    def interest(self) -> Floats:
        """Each event's interest, from 0 to 1. A rating that was replaced has none."""
        events = self.events
        weights = interest(events.kind, events.value, self.scale)
        replaced = (events.kind == RATING) & (events.customer >= 0)
        replaced[self._latest_ratings] = False
        weights[replaced] = 0
        if (passing := (events.kind == VIEW) & (events.customer < 0)).any():
            # A crawler without cookies makes a new visit of each page.
            weights[passing & (np.bincount(events.session)[events.session] == 1)] *= LONE_VIEW
        return weights

    @cached_property
    def ratings(self) -> Sparse:
        """Customers × products: the latest rating. A stored 0 is a rating."""
        latest = self.events[self._latest_ratings]
        shape = self.n_customers, self.n_products
        return sparse(latest.value, latest.customer, latest.product, shape)

    def customer_products(self, half_life: float = np.inf) -> Sparse:
        """Customers × products: the strongest interest shown, halved for each half-life of age."""
        return self.strongest(self.events.customer, self.decayed(half_life), self.n_customers)

    def shopper_products(self, half_life: float = np.inf) -> Sparse:
        """As `customer_products`, with a row for each active customer and each guest."""
        return self.strongest(self.events.shopper, self.decayed(half_life))

    def session_products(self, half_life: float = np.inf) -> Sparse:
        """Sessions (visits or orders) × products, of the events that are `counted`."""
        return self.strongest(self.events.session, self.decayed(half_life) * self.counted)

    @cached_property
    def order_numbers(self) -> Ints:
        """Each purchase's order, else -1. Without order ids, a session's purchases are one."""
        events = self.events
        bought = events.kind == PURCHASE
        keys = np.where(events.order >= 0, events.order, -1 - events.session)
        orders = np.full(len(events), -1, np.int32)
        orders[bought] = np.unique(keys[bought], return_inverse=True)[1]
        return orders

    @cached_property
    def order_lines(self) -> Ints:
        """The purchases, with one for each product of an order."""
        rows = np.flatnonzero(self.events.kind == PURCHASE)
        cells = self.order_numbers[rows].astype(np.int64) * self.n_products
        return rows[last_of_each(cells + self.events.product[rows])]

    @cached_property
    def order_products(self) -> Sparse:
        """Orders × products: 1 where bought."""
        return self.strongest(self.order_numbers, floats(self.events.kind == PURCHASE))

    @cached_property
    def counted(self) -> Mask:
        """The events that show interest, as far as one shopper may sway what others are shown.

        Of a shopper's events of one kind on one product, only the latest few count.
        """
        events = self.events
        cells = (events.shopper * self.n_products + events.product) * 8 + events.kind
        return np.asarray((places_from_end(cells) < MAX_REPEATS) & (self.interest > 0))

    @cached_property
    def steps(self) -> Ints:
        """The events at which a session first shows interest in a product, by session and time."""
        events = self.events
        rows = np.flatnonzero(self.counted)
        cells = events.session[rows] * self.n_products + events.product[rows]
        rows = np.sort(rows[np.unique(cells, return_index=True)[1]])
        return rows[np.argsort(events.session[rows], kind="stable")]

    def decayed(self, half_life: float) -> Floats:
        return floats(self.interest * np.exp2(-self.events.age / np.float32(half_life)))

    def strongest(self, rows: Ints, weights: Floats, n_rows: int | None = None) -> Sparse:
        """Rows × products: the largest weight among each cell's events. Row -1 is left out."""
        shape = int(rows.max(initial=-1)) + 1 if n_rows is None else n_rows, self.n_products
        kept = np.flatnonzero((rows >= 0) & (weights > 0))
        if not len(kept):
            return compact(sp.csr_array(shape))
        cells = rows[kept].astype(np.int64) * self.n_products + self.events.product[kept]
        order = np.argsort(cells, kind="stable")
        starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
        values = np.maximum.reduceat(weights[kept][order], starts)
        return sparse(values, *np.divmod(cells[order][starts], self.n_products), shape)

    @cached_property
    def _latest_ratings(self) -> Ints:
        events = self.events
        rows = np.flatnonzero((events.kind == RATING) & (events.customer >= 0))
        cells = events.customer[rows].astype(np.int64) * self.n_products + events.product[rows]
        return rows[last_of_each(cells)]
