"""The words of each product: its name, description and category paths."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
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
from recommender.data.tokens import (
    ENGLISH,
    LONGEST_WORD,
    compounds,
    stems,
    tokens,
    without_stop_words,
)

WORD = re.compile(r"[^\W_]+")
NO_STRINGS = np.empty(0, f"U{LONGEST_WORD}")


def words_in(text: str, language: str = ENGLISH) -> list[str]:
    """The stems of the text's words, in order."""
    return stems(without_stop_words(tokens(text), language), language)


@dataclass(frozen=True)
class Words:
    """A TF×IDF index. Its columns are stems, each of which one or more forms lead to."""

    language: str
    vocabulary: Strings  # the stems, sorted
    forms: Strings  # the words as they were written, sorted
    form_columns: Ints
    counts: Sparse  # products × words
    idf: Floats
    vectors: Sparse  # products × words: TF×IDF in rows of length 1
    postings: Sparse  # `vectors`, as words × products

    @classmethod
    def of(cls, texts: Iterable[str], language: str = ENGLISH) -> "Words":
        numbered = dict(enumerate(texts))
        empty = _weighted(language, NO_STRINGS, NO_STRINGS, NO_INTS, sparse([], [], [], (0, 0)))
        return empty.replaced(numbered, len(numbered))

    def replaced(self, texts: Mapping[int, str], n_products: int) -> "Words":
        """A copy in which these products have these texts. Only they are split into words."""
        language = self.language
        documents = [
            without_stop_words(tokens(text) + compounds(text), language) for text in texts.values()
        ]
        written = list(set(chain(*documents)))
        stemmed = np.array(stems(written, language), NO_STRINGS.dtype)
        products, rows = ints(list(texts)), row_numbers(self.counts)
        kept = ~np.isin(rows, products)
        kept_columns = self.counts.indices[kept]
        in_use = np.bincount(kept_columns, minlength=len(self.vocabulary)) > 0
        vocabulary = np.union1d(self.vocabulary[in_use], stemmed)
        moved, added = (ints(vocabulary.searchsorted(each)) for each in (self.vocabulary, stemmed))
        column = dict(zip(written, added.tolist(), strict=True))
        new_columns = ints([column[word] for word in chain(*documents)])
        counts = sparse(
            np.r_[self.counts.data[kept], np.ones(len(new_columns), np.float32)],
            np.r_[rows[kept], products.repeat([len(words) for words in documents])],
            np.r_[moved[kept_columns], new_columns],
            (n_products, len(vocabulary)),
        )
        lasting = in_use[self.form_columns]
        all_forms = np.concatenate([self.forms[lasting], np.array(written, NO_STRINGS.dtype)])
        forms, first = np.unique(all_forms, return_index=True)
        form_columns = np.r_[moved[self.form_columns[lasting]], added][first]
        return _weighted(language, vocabulary, forms, form_columns, counts)

    @cached_property
    def spellings(self) -> Strings:
        """Each column's shortest form, to show in place of its stem."""
        shortest_first = np.argsort(np.char.str_len(self.forms), kind="stable")
        first = np.unique(self.form_columns[shortest_first], return_index=True)[1]
        return self.forms[shortest_first[first]]

    def known(self, text: str) -> Ints:
        """The columns of the text's words, without those that no product has."""
        found = positions(self.vocabulary, words_in(text, self.language))
        return np.unique(found[found >= 0])

    def matching(self, words: Ints) -> list[Ints]:
        """Products in tiers: those that hold the most of these words first."""
        held = np.bincount(self.postings[words].indices)
        return [ints(np.flatnonzero(held == count)) for count in np.unique(held[held > 0])[::-1]]

    def best_matches(self, text: str) -> Ints:
        """The products that hold the most of the text's words."""
        return next(iter(self.matching(self.known(text))), NO_INTS)


def _weighted(
    language: str, vocabulary: Strings, forms: Strings, form_columns: Ints, counts: Sparse
) -> Words:
    holders = np.bincount(counts.indices, minlength=len(vocabulary))
    idf = np.log1p(counts.shape[0] / np.maximum(holders, 1)).astype(np.float32)
    vectors = unit_rows(with_values(counts, (1 + np.log(counts.data)) * idf[counts.indices]))
    return Words(
        language, vocabulary, forms, form_columns, counts, idf, vectors, compact(vectors.T)
    )
