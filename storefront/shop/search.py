"""Ranks a search's matches as the shop lists them."""

from dataclasses import dataclass

import numpy as np

from recommender.arrays import Ints, ints, top
from recommender.data.tokens import run_together
from recommender.data.words import words_in
from storefront.search.matching import match
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState
from storefront.shop.categories import last_name
from storefront.shop.context import ShopContext

RERANKED = 200
IN_CATEGORY, IN_NAME = 8, 2  # how many times more a match there counts


@dataclass(frozen=True)
class Found:
    products: Ints  # best first
    corrected: str  # what was searched for in place of the text, if a typo was mended


def search(shop: ShopContext, text: str, completing: bool = False) -> Found:
    """Favours the popular, a category of that name, and names that hold the whole phrase."""
    matches, state = match(shop.state, text, completing), shop.state
    phrase = matches.corrected or text
    products = np.flatnonzero(matches.relevance)
    merit = matches.relevance[products] * np.log(10 + shop.stats.popularity[products])
    if categories := _categories_by_name(state).get(_stemmed(phrase, state)):
        merit[np.isin(products, state.catalogue.lattice.products_in(categories))] *= IN_CATEGORY
    wanted, titles = run_together(phrase), state.text.titles
    for at in top(merit, RERANKED).tolist():
        if products[at] < len(titles) and wanted in titles[products[at]]:
            merit[at] *= IN_NAME
    return Found(ints(products[top(merit, len(merit))]), matches.corrected)


@part(Input.SETTINGS, Input.CATALOGUE)
def _categories_by_name(state: StoreState) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for number, path in enumerate(state.catalogue.category_paths):
        numbers.setdefault(_stemmed(last_name(path), state), []).append(number)
    return numbers


def _stemmed(text: str, state: StoreState) -> str:
    return " ".join(words_in(text, state.store.language))
