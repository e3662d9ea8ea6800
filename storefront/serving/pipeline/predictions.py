"""Projected ratings."""

import numpy as np

from recommender.arrays import Floats, Ints
from storefront.serving.pipeline.shopper import ShopperContext


def predict(
    shopper: ShopperContext, places: Ints, engine: str = "auto"
) -> tuple[Floats, list[str]]:
    """A rating for each shelf place, and the engine that gave it. Place -1 is an unknown product.

    Where an engine abstains its fallbacks answer. Before any build, it is the middle of the scale.
    """
    state = shopper.state
    ratings = np.full(len(places), np.nan, np.float32)
    engines = np.full(len(places), "catalogue", object)
    for model in state.models(engine):
        products = model.frame.to_data[places]
        knows = (products >= 0) | (model.engine.name == "best-sellers")
        if len(open_rows := np.flatnonzero(np.isnan(ratings) & knows)):
            found = model.engine.predict(shopper.query(model.frame), products[open_rows])
            ratings[open_rows] = found
            engines[open_rows[np.isfinite(found)]] = model.engine.name
    ratings[np.isnan(ratings)] = sum(state.store.scale) / 2
    return ratings.clip(*state.store.scale), engines.tolist()
