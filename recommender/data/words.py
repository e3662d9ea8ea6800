"""The words of each product: its name, description and category paths."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import (
    Floats,
    Ints,
    Sparse,
    Strings,
    compact,
    ints,
    positions,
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
    def of(cls, texts: Iterable[str]) -> Self:
        documents = [words_in(text) for text in texts]
        vocabulary = sorted({word for document in documents for word in document})
        column = {word: index for index, word in enumerate(vocabulary)}
        rows = np.repeat(np.arange(len(documents)), ints([len(words) for words in documents]))
        cols = [column[word] for document in documents for word in document]
        counts = sparse(1, rows, cols, (len(documents), len(vocabulary)))
        holders = np.bincount(counts.indices, minlength=len(vocabulary))
        idf = np.log1p(len(documents) / np.maximum(holders, 1)).astype(np.float32)
        vectors = unit_rows(with_values(counts, (1 + np.log(counts.data)) * idf[counts.indices]))
        return cls(
            np.array(vocabulary, f"U{LONGEST_WORD}"), counts, idf, vectors, compact(vectors.T)
        )

    def known(self, text: str) -> Ints:
        """The columns of the text's words, without those that no product has."""
        found = positions(self.vocabulary, words_in(text))
        return np.unique(found[found >= 0])

    def matching(self, words: Ints) -> list[Ints]:
        """Products in tiers: those that hold the most of these words first."""
        held = np.bincount(self.postings[words].indices)
        return [ints(np.flatnonzero(held == count)) for count in np.unique(held[held > 0])[::-1]]
