"""The categories that a shopper chooses from, for a page to suggest more of."""

from collections.abc import Sequence

import numpy as np

from recommender.arrays import Ints, ints, is_in
from recommender.data.kinds import PURCHASE
from storefront.serving.pipeline.shopper import ShopperContext

MIN_INTEREST = 0.5  # a basket add, a purchase or a fair rating, and no view
MAX_LIKED = 40
MAX_TRIED = 6
MIN_LIKED = 2  # one charger bought is no taste for chargers
MIN_SHARE = 0.3  # of the products that they liked in their first category
MIN_LEFT = 3


def favourite_categories(shopper: ShopperContext, shown: Sequence[int]) -> dict[int, Ints] | None:
    """The products left to suggest in each of their main categories, by its number, best first.

    None if they have liked nothing that has a category.
    """
    state, history = shopper.state, shopper.history
    liked = history.product[history.interest(state.store.scale) >= MIN_INTEREST]
    latest = list(dict.fromkeys(liked[::-1].tolist()))[:MAX_LIKED]
    lattice = state.catalogue.lattice
    if not (counts := lattice.lowest(latest).most_common(MAX_TRIED)):
        return None
    left = state.availability.offered.copy()
    left[np.concatenate([history.product[history.kind >= PURCHASE], ints(shown)])] = False
    left[np.concatenate([shopper.viewed, shopper.basket])] = False
    found, unclaimed, least = {}, ints(latest), max(MIN_LIKED, MIN_SHARE * counts[0][1])
    for category, _ in counts:
        products = lattice.products_in([category])
        own = is_in(unclaimed, products)
        unclaimed = unclaimed[~own]  # so a collection does not borrow its genres' products
        if own.sum() >= least and left[products].sum() >= MIN_LEFT:
            found[category] = products[left[products]]
            left[products] = False
    return found
