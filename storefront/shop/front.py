"""What every page of one store shares. A process keeps it until the store is touched."""

import zlib
from collections.abc import Container
from functools import cached_property
from itertools import chain, zip_longest

import numpy as np
from django.template.loader import render_to_string
from django.urls import reverse

from recommender.arrays import Ints, top
from recommender.registry import ENGINES
from storefront.serving.runtime.product_stats import ProductStats, product_stats
from storefront.serving.runtime.state import StoreState
from storefront.shop.aisles import Aisle, Aisles
from storefront.shop.wares import Ware, Wares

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
        self.state, store = state, state.store
        # Reversing a URL costs more than rendering a card, so each is reversed once.
        self.urls = {
            name.replace("-", "_"): reverse(f"shop:{name}", args=[store.slug]) for name in PAGES
        }
        self.aisles = Aisles(state.shelf, self.urls["categories"])
        self.wares = Wares(state, self.aisles, self.urls["home"])
        self.offered = np.flatnonzero(state.shelf.offered)
        self.priced = bool(np.isfinite(state.shelf.price).any())
        built = {name for name, build in state.builds.items() if not build.unsuited}
        self.engines = [name for name in ENGINES if name in built] if store.is_demo else []
        self.theme = THEMES[zlib.crc32(store.slug.encode()) % len(THEMES)]
        if store.is_demo and store.slug in DEMO_THEMES:
            self.theme = store.slug

    @property
    def stats(self) -> ProductStats:
        return self.state.held(product_stats)

    @cached_property
    def flagships(self) -> dict[Aisle, list[int]]:
        """The leading departments' top earners, by primary key. The best department comes first.

        By units alone, a computer store would lead with paper and ink.
        """
        shelf, aisles = self.state.shelf, self.aisles
        takings = (self.stats.popularity + 1) * np.nan_to_num(shelf.price, nan=1)
        own = [aisle for aisle in aisles.departments if aisle not in aisles.regrouping]
        members = {aisle: aisles.products(aisle) for aisle in own[:MAX_FLAGSHIP_DEPARTMENTS]}
        ranked = sorted(members.items(), key=lambda pair: -takings[pair[1]].sum())
        return {
            aisle: shelf.pks[places[top(takings[places], FLAGSHIPS_EACH)]].tolist()
            for aisle, places in ranked
        }

    def window(self, count: int, without: Container[int] = ()) -> list[Ware]:
        """Products to decorate with: from each department in turn, then the best known."""
        best_known = self.stats.best_known(self.offered, count + FLAGSHIPS_EACH)
        shelves = [[pk for pk in pks if pk not in without] for pks in self.flagships.values()]
        in_turn = chain(*zip_longest(*shelves), self.state.shelf.pks[best_known].tolist())
        fresh = [pk for pk in dict.fromkeys(in_turn) if pk and pk not in without]
        return self.wares.get(fresh[:count])

    @cached_property
    def name_ranks(self) -> Ints:
        names = [name.casefold() for name in self.state.shelf.names]
        return np.argsort(sorted(range(len(names)), key=names.__getitem__))

    @cached_property
    def chrome(self) -> dict[str, str]:
        """The parts of the page that are the same for every shopper, rendered once."""
        menu = self.aisles.departments[:MAX_IN_MENU]
        context = {"store": self.state.store, "urls": self.urls, "menu": menu}
        return {
            part: render_to_string(f"shop/chrome.html#{part}", context)
            for part in ("head", "brand", "menu", "footer")
        }
