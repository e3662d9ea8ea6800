"""Product search over the catalogue's words. It completes the last word, and forgives a typo."""

import string
from dataclasses import dataclass

import numpy as np

from recommender.arrays import NO_INTS, Ints, distinct, ints, positions, row, top
from recommender.data.words import STOP_WORDS, WORD, Words, stem, words_in
from storefront.shop.context import ShopContext

LONGEST_QUERY = 100
MAX_WORDS = 10
MAX_COMPLETIONS = 50
SHORTEST_TYPO = 4
RERANKED = 200


@dataclass(frozen=True)
class Found:
    products: Ints  # best first
    corrected: str  # what was searched for in place of the text, if a typo was mended


def search(shop: ShopContext, text: str, completing: bool = False) -> Found:
    """Products that match every word. `completing` says that the last one may be unfinished."""
    catalogue, words = shop.state.catalogue, shop.state.words
    typed = WORD.findall(text.casefold())[:MAX_WORDS]
    meant, scores = [], []
    for at, word in enumerate(typed, 1):
        columns, spelling = _columns(words, word, completing and at == len(typed))
        meant.append(spelling)
        if word not in STOP_WORDS:
            scores.append(_scores(words, columns))
    phrase = " ".join(meant)
    if scores:
        indexed = (np.sum(scores, axis=0) * np.all(scores, axis=0))[: len(catalogue)]
        relevance = np.pad(indexed, (0, len(catalogue) - len(indexed)))  # the word index may lag
    else:  # a title such as "It" has no word that the index keeps
        wanted = text.strip().casefold()
        relevance = np.array(
            [(wanted in name.casefold()) / (len(name) or 1) for name in catalogue.names]
        )
    if (by_id := catalogue.by_id.get(text.strip())) is not None:
        relevance[by_id] = np.inf
    products = _ranked(shop, relevance, phrase)
    return Found(products, phrase if meant != typed and len(products) and by_id is None else "")


def _columns(words: Words, word: str, completing: bool) -> tuple[Ints, str]:
    """The indexed words that a typed one stands for, and its spelling."""
    term = next(iter(words_in(word)), "")
    exact = words.known(word)
    if not term or (len(exact) and not completing):
        return exact, word
    first, last = words.vocabulary.searchsorted([term, term + "\U0010ffff"])
    longer = _commonest(words, np.arange(first, last), MAX_COMPLETIONS)
    if len(longer):
        return distinct(exact, longer), word
    if len(word) < SHORTEST_TYPO or word.isdigit():
        return NO_INTS, word
    near = positions(
        words.vocabulary, sorted(map(stem, _one_slip_from(term) | _one_slip_from(word)))
    )
    best = _commonest(words, np.unique(near[near >= 0]), 1)
    return best, str(words.vocabulary[best[0]]) if len(best) else word


def _one_slip_from(word: str) -> set[str]:
    """A letter left out, added, mistaken, or swapped with the next."""
    letters = {*string.ascii_lowercase, *word}
    slips = set[str]()
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
    return slips


def _commonest(words: Words, columns: Ints, count: int) -> Ints:
    return columns[top(-words.idf[columns], count)]


def _scores(words: Words, columns: Ints) -> np.ndarray:
    scores = np.zeros(words.postings.shape[1])
    for column in columns.tolist():
        holders, weights = row(words.postings, column)
        scores[holders] = np.maximum(scores[holders], weights)
    return scores


def _ranked(shop: ShopContext, relevance: np.ndarray, phrase: str) -> Ints:
    """Favours a product of that very name, then a category, then names that hold the phrase."""
    catalogue = shop.state.catalogue
    products = shop.offered[relevance[shop.offered] > 0]
    merit = relevance[products] * np.log(10 + shop.stats.popularity[products])
    for category in shop.categories.non_empty:
        if category.name.casefold() in (phrase, f"{phrase}s"):
            merit[np.isin(products, shop.categories.products(category))] *= 8
    for at in top(merit, RERANKED).tolist():
        name = " ".join(WORD.findall(catalogue.names[products[at]].casefold()))
        merit[at] *= 1 + (f" {phrase}" in f" {name}") + 20 * (phrase == name)
    return ints(products[top(merit, len(merit))])
