"""Gives a best seller's new sibling one place in the lists of that best seller's buyers.

A blend cannot learn this in a store that has launched nothing before, so it is a rule.
"""

import numpy as np

from recommender.arrays import Floats, Sparse, row_numbers, sparse
from recommender.data.dataset import Dataset
from recommender.data.kinds import PURCHASE

PLACE = 5
MIN_LIKENESS = 0.4**2  # as a squared cosine
BEST_SELLERS = 0.1  # of the products that have sold
NEARLY_ALL = 0.85


def new_siblings(data: Dataset, closest: Sparse, popularity: Floats) -> Sparse:
    """Best sellers × the new products that are described like them.

    A product is new if it has not sold, and either nearly all others have, or it was added after
    nearly all that have. Otherwise it is more likely one that nobody wants.
    """
    events, size, offered = data.events, data.n_products, data.catalogue.offered
    has_sold = np.bincount(events.product[events.kind >= PURCHASE], minlength=size) > 0
    if not has_sold.any():
        return sparse(0, [], [], (size, size))
    is_new = offered & ~has_sold
    if is_new.sum() > (1 - NEARLY_ALL) * offered.sum():
        is_new &= has_sold.cumsum() >= 0.99 * has_sold.sum()
    sells_best = has_sold & (popularity >= np.quantile(popularity[has_sold], 1 - BEST_SELLERS))
    new, old = row_numbers(closest), closest.indices
    kept = is_new[new] & sells_best[old] & (closest.data >= MIN_LIKENESS)
    return sparse(closest.data[kept], old[kept], new[kept], (size, size))


def promote(claims: Floats, log_odds: Floats, parts: Floats) -> None:
    """Lifts the product with the strongest claim to `PLACE`, and adds the lift to its part."""
    if len(claims) > PLACE and claims[best := claims.argmax()] > 0:
        lift = max(0, np.sort(log_odds)[-PLACE] + 1e-3 - log_odds[best])
        log_odds[best] += lift
        parts[best] += lift
