"""How much each product is wanted, counted so that browsing guests cannot make a best seller."""

import numpy as np

from recommender.arrays import Floats, Ints, Mask, floats
from recommender.data.dataset import Dataset
from recommender.data.kinds import PURCHASE

MIN_ALLOWANCE = 0.25
GRACE_PERIODS = 2
STOPPED_ODDS = 0.05  # that a product has stopped selling, before its silence is counted


def is_guest_browsing(data: Dataset) -> Mask:
    """The events that cost nothing to make in bulk: guests' views and basket adds."""
    return np.asarray((data.events.customer < 0) & (data.events.kind < PURCHASE))


def demand(products: Ints, weights: Floats, browsing: Mask, size: int) -> Floats:
    """Sums weights by product. Browsing adds a × ln(1 + its sum / a), where there is more to go by.

    The allowance a is half of what the usual chosen product has from all the other events.
    """
    browsed, firm = np.bincount(products + size * ~browsing, weights, 2 * size).reshape(2, size)
    if not firm.any():
        return np.asarray(browsed, float)
    allowance = max(MIN_ALLOWANCE, firm[firm > 0].mean() / 2)
    return np.asarray(firm + allowance * np.log1p(browsed / allowance))


def still_selling(data: Dataset) -> Floats:
    """The probability that each product still sells, from its silence against its former pace.

    It is near 1 for a product that has sold little or never, whose silence says nothing.
    """
    events, size = data.events, data.n_products
    sold = events[(events.kind >= PURCHASE) & data.counted]
    first, last = np.zeros(size, np.float32), np.full(size, data.span, np.float32)
    np.maximum.at(first, sold.product, sold.age)
    np.minimum.at(last, sold.product, sold.age)
    grace = GRACE_PERIODS * max(data.period, 14)
    silence = (last - last.min(initial=data.span) - grace).clip(0)
    # Sales come in bursts, so n of them are less evidence than n independent ones.
    evidence = (np.bincount(sold.product, minlength=size) - 1).clip(0) ** 0.6
    surprise = evidence * np.log1p(silence / ((first - last).clip(0) + 2 * grace))
    return floats(1 / (1 + STOPPED_ODDS * np.expm1(surprise.clip(max=50))))
