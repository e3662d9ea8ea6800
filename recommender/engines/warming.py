"""Runs an engine's kernels once, so that no request waits for the compiler."""

from dataclasses import replace

import numpy as np

from recommender.arrays import NO_INTS, ints
from recommender.engines.base import Engine
from recommender.query import Query


def warm(engine: Engine) -> None:
    data = engine.data
    if not data.n_products:
        return
    events = data.events
    products = ints(np.unique(events.product[-3:]) if len(events) else [0])
    queries = [Query(changed=True, viewed=products, basket=products[:1])]
    if len(events) and events.customer[-1] >= 0:
        busiest = int(np.bincount(events.customer[-10_000:].clip(0)).argmax())
        known = Query.of_customer(data, busiest)
        queries += [known, replace(known, changed=True, viewed=products, repeats=True)]
    for query in queries:
        engine.score(query)
        engine.score(replace(query, candidates=products))
        engine.predict(query, products)
        engine.related(query)
    engine.audience(products[:1], NO_INTS)
