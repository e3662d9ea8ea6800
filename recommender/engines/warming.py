"""Runs an engine's kernels once, so that no request waits for the compiler."""

from dataclasses import replace

import numpy as np

from recommender.arrays import NO_INTS, ints
from recommender.engines.base import Engine
from recommender.query import Query


def warm(engine: Engine) -> None:
    """Runs a query of each situation, since `auto` may use other kernels in each."""
    data = engine.data
    if not data.n_products:
        return
    events = data.events
    products = ints(np.unique(events.product[-3:]) if len(events) else [0])
    visit = Query(changed=True, viewed=products)
    queries = [visit, replace(visit, basket=products[:1])]
    if len(events) and events.customer[-1] >= 0:  # guests' events come first
        latest = events.customer[-10_000:]
        known = Query.of_customer(data, int(np.bincount(latest[latest >= 0]).argmax()))
        again = replace(known, repeats=True)
        queries += [known, again, replace(again, changed=True, viewed=products)]
    for query in queries:
        engine.score(query)
        engine.score(replace(query, candidates=products))
        engine.predict(query, products)
        engine.related(query)
    engine.audience(products[:1], NO_INTS)
