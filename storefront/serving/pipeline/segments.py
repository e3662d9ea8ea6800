"""Which of the store's segments a shopper is in."""

from dataclasses import dataclass

import numpy as np

from recommender.arrays import Mask
from recommender.data.events import PURCHASE
from storefront.serving.models.rules import Segment
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.catalogue import CatalogueIndex
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState


@dataclass(frozen=True)
class Members:
    segment: Segment
    values: frozenset[str]
    bought: Mask | None  # over the catalogue

    def __contains__(self, shopper: ShopperContext) -> bool:
        segment = self.segment
        if segment.standing and segment.standing != standing(shopper):
            return False
        if segment.attribute:
            stated = shopper.demographics.get(segment.attribute, "")
            if str(stated).strip().casefold() not in self.values:
                return False
        history = shopper.history
        return self.bought is None or bool(
            self.bought[history.product[history.kind == PURCHASE]].any()
        )


def standing(shopper: ShopperContext) -> str:
    """One who turned personalisation off counts as a guest."""
    if shopper.customer_pk is None or not shopper.personalised:
        return Segment.Standing.GUEST
    return Segment.Standing.BUYER if PURCHASE in shopper.history.kind else Segment.Standing.NEW


@part(Input.SETTINGS, Input.CATALOGUE)
def segments(state: StoreState) -> dict[int, Members]:
    return {
        segment.pk: Members(
            segment,
            frozenset(value.strip().casefold() for value in segment.values.split("|")) - {""},
            in_category(state.catalogue, segment.bought_in_id) if segment.bought_in_id else None,
        )
        for segment in Segment.objects.filter(store=state.store)
    }


def in_category(catalogue: CatalogueIndex, category_pk: int) -> Mask:
    mask = np.zeros(len(catalogue), bool)
    mask[catalogue.in_categories([category_pk])] = True
    return mask
