"""The reverse questions: customers for products or keywords, and customers like this one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from recommender.arrays import NO_INTS, Floats, Ints, distinct, ints, top
from storefront.customers.models import Customer
from storefront.serving.pipeline.recommend import check
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.engines import LoadedEngine
from storefront.serving.runtime.state import StoreState

BATCH = 2_000


@dataclass(frozen=True)
class Match:
    customer: Customer
    score: float
    is_rating: bool  # the score is a projected rating, not a value from 0 to 1
    engine: str


def audience(
    state: StoreState,
    products: Sequence[int] = (),
    keywords: str = "",
    engine: str = "auto",
    length: int | None = None,
    threshold: float | None = None,
) -> list[Match]:
    """The customers whom these products, or the best matches of the keywords, suit best."""
    check(ListRequest(engine, threshold=threshold))
    chosen = matching_products(state, products, keywords=keywords)
    for loaded in state.engines.with_fallbacks(engine):
        wanted = loaded.snapshot.known(ints(chosen))
        words = loaded.snapshot.data.catalogue.words.known(keywords)
        values = loaded.engine.audience(wanted, words) if len(wanted) else None
        if values is not None and np.isfinite(values).any():
            rows = np.flatnonzero(values >= (-np.inf if threshold is None else threshold))
            return _matches(loaded, rows, values[rows], length, loaded.engine.rates_audience)
    return []


def matching_products(
    state: StoreState,
    products: Sequence[int] = (),
    categories: Sequence[int] = (),
    keywords: str = "",
) -> list[int]:
    """The named products, those of the categories, and the best matches of the keywords."""
    matches = state.words.best_matches(keywords) if keywords else NO_INTS
    chosen = distinct(ints(products), state.catalogue.in_categories(categories), matches)
    return list(chosen[chosen < len(state.catalogue)].tolist())


def related_customers(
    shopper: ShopperContext, engine: str = "auto", length: int = 10
) -> list[Match]:
    check(ListRequest(engine, length))
    for loaded in shopper.state.engines.with_fallbacks(engine):
        query = shopper.query(loaded.snapshot)
        customers, values = loaded.engine.related(query) or (NO_INTS, NO_INTS)
        if (others := customers != query.customer).any():
            return _matches(loaded, customers[others], values[others], length, is_rating=False)
    return []


def _matches(
    loaded: LoadedEngine, customers: Ints, values: Floats, length: int | None, is_rating: bool
) -> list[Match]:
    """Reads the customers afresh, so that one who was erased or opted out is gone at once."""
    order = top(values, len(values))
    pks = loaded.snapshot.keys.customer_pks[customers[order]]
    ranked = zip(pks.tolist(), values[order].tolist(), strict=True)
    matches: list[Match] = []
    wanted = length or len(order)
    while len(matches) < wanted and (batch := dict(islice(ranked, min(BATCH, 2 * wanted)))):
        found = Customer.objects.filter(personalised=True).in_bulk(batch)
        name = loaded.engine.name
        matches += [Match(found[pk], batch[pk], is_rating, name) for pk in batch if pk in found]
    return matches[:wanted]
