"""Rotation (report §3): what earlier visits were shown steps back for a while."""

import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from storefront.customers.bulk import stamp
from storefront.serving.models import Placement

MEMORY = timedelta(days=14)
VISIT_LENGTH = timedelta(minutes=30)


class Showing(NamedTuple):
    placement: str
    visit: str
    second: float
    products: str


def period(visit: str) -> tuple[str, str]:
    """When earlier visits lie. For a caller that names no visit, the last half hour is this one."""
    return _period(int(time.time()) + 1, bool(visit))


@lru_cache(maxsize=2)
def _period(second: int, named: bool) -> tuple[str, str]:
    now = datetime.fromtimestamp(second, UTC)
    return stamp(now - MEMORY), stamp(now if named else now - VISIT_LENGTH)


def resting(showings: list[Showing], placement: Placement) -> list[int]:
    """The products that were shown in this placement too often, or too lately."""
    visits = defaultdict[str, set[object]](set)
    lately = set[str]()
    rested_before = time.time() - placement.rest_hours * 3600
    for showing in showings:
        if showing.placement == placement.name:
            products = showing.products.split()
            for product in products:
                visits[product].add(showing.visit or showing.second // VISIT_LENGTH.seconds)
            if showing.second > rested_before:
                lately.update(products)
    often = {product for product, seen in visits.items() if 0 < placement.most_visits <= len(seen)}
    return [int(product) for product in often | lately]
