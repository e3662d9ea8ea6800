"""Projected ratings."""

import numpy as np

from recommender.arrays import Floats, Ints
from storefront.serving.pipeline.shopper import ShopperContext


def predict(
    shopper: ShopperContext, products: Ints, engine: str = "auto"
) -> tuple[Floats, list[str]]:
    """A rating for each product, and the engine that gave it. Index -1 is an unknown product.

    Where an engine abstains its fallbacks answer. Before any build, it is the middle of the scale.
    """
    state = shopper.state
    ratings = np.full(len(products), np.nan, np.float32)
    engines = np.full(len(products), "catalogue", object)
    for loaded in state.engines.with_fallbacks(engine):
        asked = np.where(products < loaded.snapshot.data.n_products, products, np.int32(-1))
        knows = (asked >= 0) | (loaded.engine.name == "best-sellers")
        if len(open_rows := np.flatnonzero(np.isnan(ratings) & knows)):
            found = loaded.engine.predict(shopper.query(loaded.snapshot), asked[open_rows])
            ratings[open_rows] = found
            engines[open_rows[np.isfinite(found)]] = loaded.engine.name
    ratings[np.isnan(ratings)] = sum(state.store.scale) / 2
    return ratings.clip(*state.store.scale), engines.tolist()
