"""What every page of one store shares. Each costly member is a part that the process keeps."""

import zlib
from itertools import chain, zip_longest

import numpy as np
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.functional import cached_property

from recommender.arrays import Ints, ints, top
from recommender.registry import ENGINES
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.product_stats import ProductStats, product_stats
from storefront.serving.runtime.state import StoreState
from storefront.shop.aisles import Aisle, Aisles
from storefront.shop.wares import Wares

PAGES = (
    "home browse categories search suggest basket checkout feedback quiz quiz-rate engine "
    "sign-in sign-up sign-out shop-as account forget download erase privacy"
).split()
DEMO_THEMES = ("media", "computers")
THEMES = ("rose", "forest", "ocean", "plum")
MAX_IN_MENU = 8
MAX_FLAGSHIP_DEPARTMENTS = 12
FLAGSHIPS_EACH = 40


class Front:
    def __init__(self, state: StoreState) -> None:
        self.state, self.urls = state, _urls(state)

    @cached_property
    def aisles(self) -> Aisles:
        return _aisles(self.state)

    @cached_property
    def wares(self) -> Wares:
        return Wares(self.state, self.aisles, self.urls["home"])

    @cached_property
    def stats(self) -> ProductStats:
        return product_stats(self.state)

    @property
    def offered(self) -> Ints:
        return _offered(self.state)

    @property
    def priced(self) -> bool:
        return bool(np.isfinite(self.state.availability.price).any())

    @property
    def engines(self) -> list[str]:
        """Those that a visitor to a demo store may switch to."""
        builds = self.state.engines.builds if self.state.store.is_demo else {}
        return [name for name in ENGINES if name in builds and not builds[name].unsuited]

    @property
    def theme(self) -> str:
        store = self.state.store
        if store.is_demo and store.slug in DEMO_THEMES:
            return store.slug
        return THEMES[zlib.crc32(store.slug.encode()) % len(THEMES)]

    @property
    def flagships(self) -> dict[Aisle, list[int]]:
        return _flagships(self.state)

    @property
    def window(self) -> Ints:
        """Products to decorate with: from each department in turn, then the best known."""
        best_known = self.stats.best_known(self.offered, FLAGSHIPS_EACH).tolist()
        in_turn = dict.fromkeys(chain(*zip_longest(*self.flagships.values()), best_known))
        return ints([product for product in in_turn if product is not None])

    @property
    def name_ranks(self) -> Ints:
        return _name_ranks(self.state)

    @cached_property
    def chrome(self) -> dict[str, str]:
        return _chrome(self.state)


@part(Input.SETTINGS)
def _urls(state: StoreState) -> dict[str, str]:
    """Reversing a URL costs more than rendering a card, so each is reversed once."""
    slug = state.store.slug
    return {name.replace("-", "_"): reverse(f"shop:{name}", args=[slug]) for name in PAGES}


@part(Input.OFFERED)
def _offered(state: StoreState) -> Ints:
    return ints(np.flatnonzero(state.availability.offered))


@part(Input.SETTINGS, Input.CATALOGUE, Input.OFFERED)
def _aisles(state: StoreState) -> Aisles:
    return Aisles(state.catalogue, state.availability.offered, _urls(state)["categories"])


@part(Input.SETTINGS, Input.CATALOGUE, Input.OFFERED, Input.ENGINES)
def _flagships(state: StoreState) -> dict[Aisle, list[int]]:
    """The leading departments' top earners, the best department first. Prices here may lag.

    By units alone, a computer store would lead with paper and ink.
    """
    aisles = _aisles(state)
    takings = (product_stats(state).popularity + 1) * np.nan_to_num(state.availability.price, nan=1)
    own = [aisle for aisle in aisles.departments if aisle not in aisles.regrouping]
    members = {aisle: aisles.products(aisle) for aisle in own[:MAX_FLAGSHIP_DEPARTMENTS]}
    ranked = sorted(members.items(), key=lambda pair: -takings[pair[1]].sum())
    return {aisle: held[top(takings[held], FLAGSHIPS_EACH)].tolist() for aisle, held in ranked}


@part(Input.CATALOGUE)
def _name_ranks(state: StoreState) -> Ints:
    names = [name.casefold() for name in state.catalogue.names]
    return np.argsort(sorted(range(len(names)), key=names.__getitem__))


@part(Input.SETTINGS, Input.CATALOGUE, Input.OFFERED)
def _chrome(state: StoreState) -> dict[str, str]:
    """The pieces of the page that are the same for every shopper."""
    menu = _aisles(state).departments[:MAX_IN_MENU]
    context = {"store": state.store, "urls": _urls(state), "menu": menu}
    return {
        piece: render_to_string(f"shop/chrome.html#{piece}", context)
        for piece in ("head", "brand", "menu", "footer")
    }
