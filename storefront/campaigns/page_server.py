"""Serves the placements of one page. The shop, the API, mail and previews all go through here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from recommender.arrays import Ints
from storefront.campaigns.adverts import Advert, advert_for
from storefront.campaigns.applying import apply_campaigns
from storefront.campaigns.exploration.serving import explores, with_new_product
from storefront.campaigns.plans.serving import over_quota
from storefront.serving.models import Placement
from storefront.serving.pipeline.impressions import log_impression
from storefront.serving.pipeline.placements import (
    KINDS,
    PlacementCall,
    placement_named,
    placement_request,
)
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import Item, ListRequest, Recommendations
from storefront.serving.pipeline.rules import match_rules
from storefront.serving.pipeline.shopper import ShopperContext


@dataclass(frozen=True)
class Strip:
    """One placement as it was served."""

    id: str  # the impression's key; blank if it was not logged
    placement: Placement
    request: ListRequest
    recommendations: Recommendations

    @property
    def items(self) -> list[Item]:
        return self.recommendations.items


@dataclass
class PageServer:
    """One page for one shopper, with campaigns applied and no product twice.

    Whatever is served first gets its pick of the products.
    """

    shopper: ShopperContext
    preview: bool = False  # nobody is shown it, so nothing is logged or counted
    engine: str = ""  # in place of `auto`, for a visitor who tries the demo's engines
    log: Callable[[ShopperContext, str, str, list[Item]], str] = log_impression
    shown: list[int] = field(default_factory=list)
    strips: list[Strip] = field(default_factory=list)

    def show(self, products: Iterable[int]) -> list[int]:
        """Notes products that the page shows outside its strips. Returns those that it lacked."""
        fresh = [product for product in products if product not in self.shown]
        self.shown += fresh
        return fresh

    def serve(self, call: PlacementCall) -> Strip | None:
        """None if the placement is off, has nothing to ask about, or is hidden by an experiment."""
        shopper = self.shopper
        placement = placement_named(shopper.state, call.name)
        if self.engine and KINDS[placement.kind].engine == "auto":
            call = replace(call, engine=self.engine)
        if (request := placement_request(shopper, placement, call, tuple(self.shown))) is None:
            return None
        request, arm = apply_campaigns(shopper, placement, request)
        if request is None:
            if arm:  # they take part in the experiment, though they see nothing
                self._log(placement, arm, [])
            return None
        tag = arm or call.tag
        found = self._recommend(request, tag, explores(placement) and not call.engine)
        strip = Strip(self._log(placement, tag, found.items), placement, request, found)
        self.shown += [item.product for item in found.items]
        self.strips.append(strip)
        return strip

    def advert(
        self, slot: str, products: Sequence[int] = (), categories: Sequence[int] = ()
    ) -> Advert | None:
        """The advert for a page about these. Strips served after it leave its product out."""
        page = ListRequest(context=categories, page_products=products, exclude=self.shown)
        advert = advert_for(self.shopper, slot, page, self.preview)
        if advert and advert.product is not None:
            self.shown.append(advert.product)
        return advert

    def suggestible(self, products: Ints) -> Ints:
        """Those of these products that a banner or a tile may show: on offer, and not unwanted."""
        allowed = self.shopper.state.availability.offered.copy()
        allowed[self.shopper.rejected] = False
        for effect in match_rules(self.shopper, ListRequest()).block:
            allowed[effect.products] = False
        return np.asarray(products[allowed[products]])

    def _recommend(self, request: ListRequest, tag: str, exploring: bool) -> Recommendations:
        """Makes the list again without any product that a plan's maximum turns out to refuse."""
        shopper = self.shopper
        found = recommend(shopper, request)
        if exploring:
            found = with_new_product(shopper, request, found)
        refused = [] if self.preview else over_quota(shopper, request.placement, tag, found.items)
        if not refused:
            return found
        return self._recommend(
            replace(request, exclude=[*request.exclude, *refused]), tag, exploring
        )

    def _log(self, placement: Placement, tag: str, items: list[Item]) -> str:
        return "" if self.preview else self.log(self.shopper, placement.name, tag, items)
