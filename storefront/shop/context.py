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
from storefront.shop.categories import CategoryNode, CategoryTree
from storefront.shop.products import ShopProducts

PAGES = (
    "home browse categories search suggest basket checkout feedback quiz quiz-rate engine "
    "sign-in sign-up sign-out shop-as account forget download erase privacy"
).split()
DEMO_THEMES = ("media", "computers")
THEMES = ("rose", "forest", "ocean", "plum")
MAX_IN_MENU = 8
MAX_RANKED_DEPARTMENTS = 12
TOP_EARNERS_EACH = 40


class ShopContext:
    def __init__(self, state: StoreState) -> None:
        self.state, self.urls = state, _urls(state)

    @cached_property
    def categories(self) -> CategoryTree:
        return _categories(self.state)

    @cached_property
    def products(self) -> ShopProducts:
        return ShopProducts(self.state, self.categories)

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
        """The engines that a visitor to a demo store may switch to."""
        builds = self.state.engines.builds if self.state.store.is_demo else {}
        return [name for name in ENGINES if name in builds and not builds[name].unsuited]

    @property
    def theme(self) -> str:
        store = self.state.store
        if store.is_demo and store.slug in DEMO_THEMES:
            return store.slug
        return THEMES[zlib.crc32(store.slug.encode()) % len(THEMES)]

    @property
    def top_earners(self) -> dict[CategoryNode, list[int]]:
        return _top_earners(self.state)

    @property
    def showcase(self) -> Ints:
        """Products to decorate with: from each department in turn, then the best known."""
        best_known = self.stats.best_known(self.offered, TOP_EARNERS_EACH).tolist()
        in_turn = dict.fromkeys(chain(*zip_longest(*self.top_earners.values()), best_known))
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
def _categories(state: StoreState) -> CategoryTree:
    return CategoryTree(state.catalogue, state.availability.offered, _urls(state)["categories"])


@part(Input.SETTINGS, Input.CATALOGUE, Input.OFFERED, Input.ENGINES)
def _top_earners(state: StoreState) -> dict[CategoryNode, list[int]]:
    """The leading departments' top earners, the best department first. Prices here may lag.

    By units alone, a computer store would lead with paper and ink.
    """
    categories = _categories(state)
    takings = (product_stats(state).popularity + 1) * np.nan_to_num(state.availability.price, nan=1)
    own = [category for category in categories.departments if category not in categories.regrouping]
    members = {category: categories.products(category) for category in own[:MAX_RANKED_DEPARTMENTS]}
    ranked = sorted(members.items(), key=lambda pair: -takings[pair[1]].sum())
    return {
        category: held[top(takings[held], TOP_EARNERS_EACH)].tolist() for category, held in ranked
    }


@part(Input.CATALOGUE)
def _name_ranks(state: StoreState) -> Ints:
    names = [name.casefold() for name in state.catalogue.names]
    return np.argsort(sorted(range(len(names)), key=names.__getitem__))


@part(Input.SETTINGS, Input.CATALOGUE, Input.OFFERED)
def _chrome(state: StoreState) -> dict[str, str]:
    """The pieces of the page that are the same for every shopper."""
    menu = _categories(state).departments[:MAX_IN_MENU]
    context = {"store": state.store, "urls": _urls(state), "menu": menu}
    return {
        piece: render_to_string(f"shop/chrome.html#{piece}", context)
        for piece in ("head", "brand", "menu", "footer")
    }
