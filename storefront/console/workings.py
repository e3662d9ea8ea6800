"""The counts and the arithmetic behind a result, in words, for the query forms and the lab."""

import numpy as np

from recommender.data.events import PURCHASE, RATING, interest
from recommender.engines.horting.engine import Horting
from recommender.engines.horting.evidence import HortingPaths
from recommender.engines.peers.base import PeerEngine, Peers
from recommender.query import Query


def horting_sum(engine: Horting, found: HortingPaths) -> str:
    """The sum that gives a projected rating, with every term."""
    direct = len(found.paths[0].steps) == 1
    weight, prior = found.count if direct else 1, engine.config.baseline_paths
    total = (weight * found.mean + prior * found.baseline) / (weight + prior)
    paths = "The shortest path gives" if found.count == 1 else f"{found.count:,} paths average"
    as_one = "" if direct or found.count == 1 else ", and count as one since they are indirect"
    low, high = engine.data.scale
    shown, end = f"{found.rating:.2f}", ""
    if not low <= total <= high:
        shown, end = f"{total:.2f}", f", and the scale ends at {found.rating:.2f}"
    return (
        f"{paths} {found.mean:.4f}{as_one}. The product's and the customer's averages suggest "
        f"{found.baseline:.4f}, which counts as {prior:g} paths. ({weight} × {found.mean:.4f} + "
        f"{prior:g} × {found.baseline:.4f}) ÷ {weight + prior:g} = {shown}{end}."
    )


def peer_choices(engine: PeerEngine, query: Query, peers: Peers, product: int) -> str:
    """What the peers did with a product. Each counts once, for the strongest thing they did."""
    data = engine.data
    events = data.events[np.flatnonzero(data.events.product == product)]
    events = events[interest(events.kind, events.value, data.scale) > 0]
    left, counts = engine.choosers(peers, product), {}
    for verb, kind in ("bought it", PURCHASE), ("rated it well", RATING):
        did = np.isin(left, events.customer[events.kind == kind])
        counts[verb], left = int(did.sum()), left[~did]
    counts["only looked at it"] = len(left)
    parts = [f"{count:,} {verb}" for verb, count in counts.items() if count]
    # Where the question names candidates, only those who chose one can be peers.
    who = "similar customers" + (query.candidates is not None) * " with an interest in this range"
    return f"Of {len(peers.customers):,} {who}, {', '.join(parts) or 'none chose it'}"
