"""Each product's name and family, as numbers for the variety step."""

import numpy as np

from recommender.engines.best_sellers import BestSellers
from recommender.variety import Variety, name_numbers
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

MAX_FAMILY_SHARE = 0.2  # a "family" larger than this is what the store sells


@part(Input.CATALOGUE, Input.ENGINES)
def store_variety(state: StoreState) -> Variety:
    """Names are the live catalogue's. A product newer than the snapshot has no family yet."""
    family, loaded = np.arange(len(state.catalogue)), state.engines.get("best-sellers")
    if loaded and isinstance(loaded.engine, BestSellers):
        fitted = loaded.engine.variety.family
        members = np.flatnonzero(np.bincount(fitted)[fitted] <= MAX_FAMILY_SHARE * len(fitted))
        family[members] = fitted[members]
    return Variety(name_numbers(state.catalogue.names), family)
