"""The products described most like a given one. It needs no events."""

import numpy as np

from recommender.arrays import Floats, Ints, floats, positions, row, top
from recommender.data.catalogue import Catalogue
from recommender.engines.neighbours import spread

SHORTLIST = 200
SAMPLED_EVERY = 8
CATEGORY_SHARE = 0.35
PRICE_SHARE = 0.2


def alike(
    catalogue: Catalogue, product: int, candidates: Ints | None, spare: int = 0
) -> tuple[Ints, Floats]:
    """The cosine of TF×IDF vectors, lowered for another category and for another price.

    Those two keep a laptop's neighbours laptops of its class, ahead of the sleeve that names it.
    """
    words, lattice = catalogue.words, catalogue.lattice
    cosine = spread(words.postings, *row(words.vectors, product))[0]
    cosine[product] = 0
    found = leading(cosine, SHORTLIST + spare, candidates)
    categories = row(lattice.product_categories, product)[0]
    apart = np.ones(len(found))
    for category in categories:
        apart -= (positions(row(lattice.category_products, category)[0], found) >= 0) / len(
            categories
        )
    prices, price = catalogue.price[found] + 0.01, catalogue.price[product] + 0.01
    gap = np.nan_to_num(abs(prices - price) / np.maximum(prices, price))
    factor = (1 - CATEGORY_SHARE * apart * bool(len(categories))) * (1 - PRICE_SHARE * gap)
    return found, floats(cosine[found] * factor).clip(0, 1)


def leading(values: Floats, count: int, candidates: Ints | None) -> Ints:
    """The candidates with a positive value; with none given, the `count` best products."""
    if candidates is not None:
        return candidates[values[candidates] > 0]
    # A sample's `count`-th value is a floor for the whole, and spares sorting a large catalogue.
    sample = values[::SAMPLED_EVERY]
    floor = np.sort(sample)[-count] if len(sample) > count else 0
    found = np.flatnonzero(values >= floor if floor > 0 else values > 0)
    return found[top(values[found], count)].astype(np.int32)
