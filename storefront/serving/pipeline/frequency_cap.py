"""The frequency cap (the report's rotation, §3): what earlier visits saw steps back for a while."""

import time
from collections import Counter

from storefront.serving.pipeline.placements import placements
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import ShopperContext


def capped(shopper: ShopperContext, request: ListRequest) -> list[int]:
    """The products that this placement showed the shopper too often, or too lately."""
    visits = [row for row in shopper.impressions if row.placement == request.placement]
    if not visits:
        return []
    placement = placements(shopper.state)[request.placement]
    seen, lately = Counter[str](), set[str]()
    rested_before = time.time() - placement.rest_hours * 3600
    for visit in visits:
        seen.update(pks := set(visit.product_pks.split()))
        if visit.second > rested_before:
            lately |= pks
    often = {pk for pk, count in seen.items() if 0 < placement.most_visits <= count}
    return shopper.state.catalogue.find_pks(map(int, often | lately))
