"""Rotation (report §3): what earlier visits were shown steps back for a while."""

import time
from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from storefront.serving.models import Placement

MEMORY = timedelta(days=14)
VISIT_LENGTH = timedelta(minutes=30)


class Showing(NamedTuple):
    placement: str
    visit: str
    second: float
    products: str


def period(visit: str) -> tuple[datetime, datetime]:
    """When earlier visits lie. For a caller that names no visit, the last half hour is this one."""
    now = timezone.now()
    return now - MEMORY, now if visit else now - VISIT_LENGTH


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
