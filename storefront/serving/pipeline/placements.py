"""Placements: the named uses of `recommend()`, and staff's settings for each."""

from dataclasses import dataclass, field
from typing import Any

from recommender.registry import ENGINES
from recommender.scores import ReasonType
from storefront.serving.models import Placement
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.runtime.state import StoreState


@dataclass(frozen=True)
class Kind:
    title: str
    engine: str = "auto"
    rotates: bool = True
    fixed: dict[str, Any] = field(default_factory=dict)  # parts of the `ListRequest` that define it
    length: int = 6


def _only(reason_type: ReasonType) -> dict[str, Any]:
    return {"only": frozenset({reason_type}), "fill": False}


# A list about one product is never padded with best sellers.
RELATED = {
    "only": frozenset(
        {
            ReasonType.ALIKE,
            ReasonType.CATEGORY,
            ReasonType.ALSO_CHOSEN,
            ReasonType.TOGETHER,
            ReasonType.NEXT,
        }
    )
}

KINDS = {
    "for-you": Kind("For you", fixed={"follow_visit": True}),
    "because-you-viewed": Kind("Because you viewed", fixed=RELATED),
    "category": Kind("Top picks in this category"),
    "similar": Kind("Similar", "content-profile", False, RELATED),
    "bought-together": Kind("Bought together", "linear", False, _only(ReasonType.TOGETHER)),
    "complete-basket": Kind("Complete your basket", rotates=False),
    "buy-again": Kind("Buy again", "buy-again", False, _only(ReasonType.AGAIN) | {"repeats": True}),
    "recently-viewed": Kind(
        "Recently viewed", rotates=False, fixed={"in_order": True, "repeats": True}
    ),
    "after-checkout": Kind("To go with your order"),
    "no-results": Kind("You might like these"),
    "promotions": Kind("Offers picked for you"),
    "api": Kind("API", length=10),
}


def placement_settings(state: StoreState, name: str) -> Placement:
    """The store's row, or an unsaved one with the defaults."""
    return state.held(_read_placements)[name]


def placement_ask(state: StoreState, name: str, **parts: Any) -> ListRequest | None:
    """The placement's question for a shopper, with the page's own parts. None if it is off."""
    chosen = placement_settings(state, name)
    if not chosen.enabled:
        return None
    settings: dict[str, Any] = {
        "engine": chosen.engine if chosen.engine in ENGINES else "auto",
        "top": chosen.length,
        "threshold": chosen.threshold,
    }
    return ListRequest(
        **{**settings, "placement": name, "shown": True, **KINDS[name].fixed, **parts}
    )


def _read_placements(state: StoreState) -> dict[str, Placement]:
    placements = {}
    for name, kind in KINDS.items():
        placements[name] = Placement(
            store=state.store, name=name, title=kind.title, engine=kind.engine, length=kind.length
        )
        if not kind.rotates:
            placements[name].most_visits = 0
    return placements | {row.name: row for row in Placement.objects.filter(store=state.store)}
