"""The words of each product: its name, description and category paths."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np

from recommender.arrays import (
    NO_INTS,
    Floats,
    Ints,
    Sparse,
    Strings,
    compact,
    ints,
    positions,
    row_numbers,
    sparse,
    unit_rows,
    with_values,
)

LONGEST_WORD = 24
WORD = re.compile(r"[^\W_]+")
ACCENTS = re.compile("[\u0300-\u036f]")
STOP_WORDS = frozenset(
    "a an and are as at be but by for from has he her his in into is it its of on or s she that "
    "the their them they this to was who with you your".split()
)


def stem(word: str) -> str:
    """Folds English plurals, so that "batteries" finds "battery"."""
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-3] + "y" if word.endswith("ies") else word[:-1]


def words_in(text: str) -> list[str]:
    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return [stem(word)[:LONGEST_WORD] for word in WORD.findall(plain) if word not in STOP_WORDS]


@dataclass(frozen=True)
class Words:
    vocabulary: Strings  # sorted
    counts: Sparse  # products × words
    idf: Floats
    vectors: Sparse  # products × words: TF×IDF in rows of length 1
    postings: Sparse  # `vectors`, as words × products

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Words":
        numbered = dict(enumerate(texts))
        return NO_WORDS.replaced(numbered, len(numbered))

    def replaced(self, texts: Mapping[int, str], n_products: int) -> "Words":
        """A copy in which these products have these texts. Only they are split into words."""
        documents = [words_in(text) for text in texts.values()]
        products, rows = ints(list(texts)), row_numbers(self.counts)
        kept = ~np.isin(rows, products)
        kept_columns = self.counts.indices[kept]
        in_use = self.vocabulary[np.bincount(kept_columns, minlength=len(self.vocabulary)) > 0]
        vocabulary = np.union1d(in_use, np.array(list(set(chain(*documents))), in_use.dtype))
        column = {word: index for index, word in enumerate(vocabulary.tolist())}
        new_columns = ints([column[word] for word in chain(*documents)])
        counts = sparse(
            np.r_[self.counts.data[kept], np.ones(len(new_columns), np.float32)],
            np.r_[rows[kept], products.repeat([len(words) for words in documents])],
            np.r_[ints(vocabulary.searchsorted(self.vocabulary))[kept_columns], new_columns],
            (n_products, len(vocabulary)),
        )
        return _weighted(vocabulary, counts)

    def known(self, text: str) -> Ints:
        """The columns of the text's words, without those that no product has."""
        found = positions(self.vocabulary, words_in(text))
        return np.unique(found[found >= 0])

    def matching(self, words: Ints) -> list[Ints]:
        """Products in tiers: those that hold the most of these words first."""
        held = np.bincount(self.postings[words].indices)
        return [ints(np.flatnonzero(held == count)) for count in np.unique(held[held > 0])[::-1]]

    def best_matches(self, text: str) -> Ints:
        """The products that hold the most of the text's words."""
        return next(iter(self.matching(self.known(text))), NO_INTS)


def _weighted(vocabulary: Strings, counts: Sparse) -> Words:
    holders = np.bincount(counts.indices, minlength=len(vocabulary))
    idf = np.log1p(counts.shape[0] / np.maximum(holders, 1)).astype(np.float32)
    vectors = unit_rows(with_values(counts, (1 + np.log(counts.data)) * idf[counts.indices]))
    return Words(vocabulary, counts, idf, vectors, compact(vectors.T))


NO_WORDS = _weighted(np.empty(0, f"U{LONGEST_WORD}"), sparse([], [], [], (0, 0)))
