"""Turns a typed text into terms, each with the readings that the catalogue has for it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from recommender.arrays import positions, top
from recommender.data.tokens import stems, without_stop_words
from storefront.search.models import Synonyms
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

MAX_PHRASE_WORDS = 4
MAX_READINGS = 50
SHORTEST_TYPO = 3
LONG_WORD = 8  # may have two slips
Phrase = tuple[str, ...]


class Reading(NamedTuple):
    """One thing that a term may mean. A product must hold all of its words."""

    columns: tuple[int, ...]
    spelling: str  # what to tell the shopper was searched for


class Term(NamedTuple):
    """One typed word, or several that belong together. A product must match one reading."""

    typed: str
    readings: list[Reading] | None  # None for a stop word, which matches anything


@part(Input.SETTINGS)
def synonyms(state: StoreState) -> dict[Phrase, list[Phrase]]:
    """The phrases that each stemmed phrase also stands for."""
    found: dict[Phrase, list[Phrase]] = {}
    for row in Synonyms.objects.filter(store=state.store):
        for phrase in row.phrases:
            key = tuple(stems(list(phrase), state.store.language))
            found.setdefault(key, []).extend(row.phrases)
    return found


class Dictionary:
    """Looks typed words up in one store's index."""

    def __init__(self, state: StoreState) -> None:
        self.index, self.synonyms = state.text, synonyms(state)
        self.words, self.language = self.index.words, self.index.words.language

    def terms(self, typed: list[str]) -> Iterator[Term]:
        """Takes the longest run of words that has a synonym or is a compound, else one word."""
        while typed:
            for length in range(min(MAX_PHRASE_WORDS, len(typed)), 0, -1):
                if term := self._term(typed[:length]):
                    yield term
                    typed = typed[length:]
                    break

    def completions(self, word: str) -> list[Reading]:
        """The commonest words that start with this one."""
        first, last = self.words.forms.searchsorted([word, word + "\U0010ffff"])
        columns = np.unique(self.words.form_columns[first:last])
        commonest = columns[top(-self.words.idf[columns], MAX_READINGS)]
        return [Reading((column,), word) for column in commonest.tolist()]

    def corrections(self, word: str) -> list[Reading]:
        """The words a slip away: a letter missing, extra, wrong or swapped, or a space left out."""
        if len(word) < SHORTEST_TYPO or " " in word or word.isdigit():
            return []
        halves = ([word[:at], word[at:]] for at in range(2, len(word) - 1))
        split = [reading for pair in halves for reading in self._exactly(pair, " ".join(pair))]
        if not word.isalpha() and word[0].isdigit():  # 32gb is no slip for 12gb
            return split
        slips, forms = 1 + (len(word) >= LONG_WORD), self.index.forms
        near = process.extract(word, forms, scorer=OSA.distance, score_cutoff=slips, limit=None)
        nearest = [(form, at) for form, distance, at in near if distance <= max(1, near[0][1])]
        column = self.words.form_columns.item
        return [Reading((column(at),), form) for form, at in nearest[:MAX_READINGS]] + split

    def _term(self, run: list[str]) -> Term | None:
        typed = " ".join(run)
        others = self.synonyms.get(tuple(stems(run, self.language)), [])
        readings = [reading for phrase in others for reading in self._exactly(phrase, typed)]
        if len(run) == 1:
            needed = readings or without_stop_words(run, self.language)
            return Term(typed, readings + self._exactly(run, typed) if needed else None)
        has_stop_word = without_stop_words(run, self.language) != run and len(run[0]) > 1
        joined = [] if has_stop_word else self._exactly(["".join(run)], typed)
        if not (readings or joined):
            return None
        is_measure = joined and run[0].isdigit()  # "16 gb" is not "16 cores, 32 GB"
        return Term(typed, readings + joined + ([] if is_measure else self._exactly(run, typed)))

    def _exactly(self, phrase: Sequence[str], spelling: str) -> list[Reading]:
        """The phrase's reading, if the index has all of its words."""
        wanted = stems(without_stop_words(list(phrase), self.language), self.language)
        columns = positions(self.words.vocabulary, wanted).tolist() if wanted else [-1]
        return [] if -1 in columns else [Reading(tuple(columns), spelling)]
