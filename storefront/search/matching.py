"""How well each product on offer matches a text, as typed or else with its slips mended."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from recommender.arrays import Floats, Ints, row
from recommender.data.tokens import run_together, tokens
from storefront.search.terms import Dictionary, Reading, Term
from storefront.serving.runtime.state import StoreState

MAX_WORDS = 16
MAX_MENDED = 4  # words, since each costs a pass over the vocabulary
MAX_NEAR_NAMES = 24
SHORTEST_NEAR_NAME = 6  # while other products match: "blue" should not bring "Glue"
NAMED, AFTERTHOUGHT = 1e6, 1e-6  # beside relevances of about 0.01 to 10


@dataclass(frozen=True)
class Matches:
    relevance: Floats  # by product; 0 where it does not match, or is not on offer
    corrected: str = ""  # what was searched for in place of the text


def match(state: StoreState, text: str, completing: bool = False) -> Matches:
    """Matches every word. `completing` says that the last one may be unfinished."""
    return Matcher(state).match(text, completing)


class Matcher:
    def __init__(self, state: StoreState) -> None:
        self.state, self.dictionary = state, Dictionary(state)
        self.index, self.offered = self.dictionary.index, state.availability.offered

    def match(self, text: str, completing: bool) -> Matches:
        title, typed = run_together(text), tokens(text)[:MAX_WORDS]
        terms = list(self._completed(list(self.dictionary.terms(typed)), completing))
        needed = [term for term in terms if term.readings is not None]
        relevance = self._all_of(needed) if needed else self._names_holding(text)
        named, near = self._by_name(title)
        if (by_id := self.state.catalogue.by_id.get(text.strip())) is not None:
            named = [by_id] if self.offered[by_id] else named
        if named or relevance.any():
            if not named and len(title) >= SHORTEST_NEAR_NAME:
                relevance[near] += AFTERTHOUGHT
            relevance[named] = NAMED
            return Matches(relevance)
        mended = self._mended(terms)
        if not near:
            return mended
        mended.relevance[near] = NAMED
        return Matches(mended.relevance, self.state.catalogue.names[near[0]].lower())

    def _completed(self, terms: list[Term], completing: bool) -> Iterator[Term]:
        """Reads as the start of a word any unknown term, and the last one while it is typed."""
        for at, (typed, readings) in enumerate(terms, 1):
            if readings == [] or (readings and completing and at == len(terms)):
                unfinished = completing or not typed.isdigit()
                readings = readings + (self.dictionary.completions(typed) if unfinished else [])
            yield Term(typed, readings)

    def _mended(self, terms: list[Term]) -> Matches:
        """Lets the unknown words be any that are a slip away; failing that, any one word.

        The products that hold all the words choose among them, so each suits its neighbours.
        """
        unknown = [at for at, term in enumerate(terms) if term.readings == []]
        suspects = unknown or [at for at, term in enumerate(terms) if term.readings]
        attempts = [unknown] if unknown else [[at] for at in suspects if len(suspects) > 1]
        for mending in attempts if len(suspects) <= MAX_MENDED else []:
            tried = [
                Term(term.typed, self.dictionary.corrections(term.typed)) if at in mending else term
                for at, term in enumerate(terms)
            ]
            relevance = self._all_of([term for term in tried if term.readings is not None])
            if relevance.any():
                best = int(relevance.argmax())
                return Matches(relevance, " ".join(self._spelling(term, best) for term in tried))
        return Matches(np.zeros(len(self.offered), np.float32))

    def _by_name(self, title: str) -> tuple[list[int], list[int]]:
        """The products on offer with this very name, and those whose name is one slip away."""
        lengths = self.index.title_lengths[: len(self.offered)]
        possible = (abs(lengths - len(title)) <= 1) & self.offered[: len(lengths)]
        products = np.flatnonzero(possible & (lengths > 0)).tolist() if title else []
        titles = list(map(self.index.titles.__getitem__, products))
        found = process.extract(title, titles, scorer=OSA.distance, score_cutoff=1, limit=None)
        offered = [(slips, products[at]) for _, slips, at in found]
        near = [at for slips, at in offered if slips][:MAX_NEAR_NAMES]
        return [at for slips, at in offered if not slips], near

    def _names_holding(self, text: str) -> Floats:
        """For a text of stop words alone, such as "It", which the word index does not keep."""
        wanted = f" {text.strip().casefold()} "
        shares = [
            (wanted in f" {name.casefold()} ") / (len(name) or 1) for name in self.index.names
        ]
        return self._on_offer(np.array(shares, np.float32))

    def _all_of(self, terms: list[Term]) -> Floats:
        return self._on_offer(_together([self._any_of(term.readings or []) for term in terms]))

    def _any_of(self, readings: list[Reading]) -> Floats:
        best = np.zeros(self.index.words.postings.shape[1], np.float32)
        for reading in readings:
            holders, weights = reduce(
                _shared, (row(self.index.words.postings, c) for c in reading.columns)
            )
            best[holders] = np.maximum(best[holders], weights)
        return best

    def _spelling(self, term: Term, product: int) -> str:
        held = set(row(self.index.words.vectors, product)[0].tolist())
        fitting = (each.spelling for each in term.readings or [] if held.issuperset(each.columns))
        return next(fitting, term.typed)

    def _on_offer(self, scores: Floats) -> Floats:
        """The scores by the live catalogue's products: the word index may lag behind it."""
        relevance = np.zeros(len(self.offered), np.float32)
        relevance[: len(scores)] = scores[: len(relevance)]
        relevance *= self.offered
        return relevance


def _together(scores: list[Floats]) -> Floats:
    """The sum, for the products that have every score."""
    return np.asarray(np.sum(scores, axis=0) * np.all(scores, axis=0))


def _shared(one: tuple[Ints, Floats], other: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
    """The products of both postings lists, with their weights added."""
    both, here, there = np.intersect1d(one[0], other[0], assume_unique=True, return_indices=True)
    return both, one[1][here] + other[1][there]
