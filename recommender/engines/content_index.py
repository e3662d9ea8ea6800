"""How alike products are by their words and by the letters of their names."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from recommender.arrays import (
    Floats,
    Ints,
    Sparse,
    compact,
    floats,
    ints,
    row_numbers,
    sparse,
    unit_rows,
    with_values,
)
from recommender.data.catalogue import Catalogue
from recommender.data.letters import letter_vectors
from recommender.engines.neighbours import best_cells, best_products
from recommender.kernels import in_blocks, kernel

MAX_WORDS = 30
MAX_COLUMNS = 16_384  # more are folded onto these, so that a request's buffer stays small
MAX_POSTINGS = 1_500  # read for each product when its neighbours are sought
WORD_SHARE = 0.4  # of the cosine of texts; the rest is the letters'
NUMBER_WEIGHT = 0.5
PROFILES = 4  # compared in one pass


@dataclass(frozen=True)
class ContentIndex:
    words: Sparse  # products × words
    letters: Sparse  # products × n-grams of the name
    neighbours: Sparse  # products × products: the cosine of their texts

    @classmethod
    def of(cls, catalogue: Catalogue, keep: int, preference: Floats) -> Self:
        """Finds neighbours through each product's rarest terms, then measures them exactly.

        `preference` weighs each product's claim to a place among them. At 0 it has none.
        """
        words, letters = _telling_words(catalogue), letter_vectors(catalogue.names)
        both = compact(sp.hstack([words * WORD_SHARE**0.5, letters * (1 - WORD_SHARE) ** 0.5]))
        postings = compact(both.T.multiply(preference[None, :]))
        postings.eliminate_zeros()
        postings = best_cells(postings, MAX_POSTINGS)
        found = best_products(_rarest(both, np.diff(postings.indptr)), postings, keep)
        parts = both.indptr, both.indices, both.data, both.shape[1]
        pairs = found.indptr, found.indices, found.data
        in_blocks(lambda start, stop: _measure(start, stop, *parts, *pairs), len(preference))
        return cls(_folded(words), _folded(letters), found)

    def cosines(self, sources: Ints, weights: Floats, products: Ints) -> Floats:
        """Products × (words, letters) × profiles. `weights` is sources × `PROFILES`."""
        found = np.empty((len(products), 2, PROFILES), np.float32)
        for at, matrix in enumerate((self.words, self.letters)):
            parts = matrix.indptr, matrix.indices, matrix.data, matrix.shape[1]
            _cosines(*parts, ints(sources), weights, ints(products), found, at)
        return found

    def cosine(self, source: int, products: Ints) -> Floats:
        """The cosine of one product's text with each of the others'."""
        found = self.cosines(ints([source]), np.ones((1, PROFILES), np.float32), products)
        return floats(found[:, :, 0] @ [WORD_SHARE, 1 - WORD_SHARE])


def _telling_words(catalogue: Catalogue) -> Sparse:
    """Each product's weightiest words. A bare number, such as the 7 of "set of 7", says less."""
    words = catalogue.words
    weight = np.where(np.char.isdigit(words.vocabulary), NUMBER_WEIGHT, 1)
    vectors = with_values(words.vectors, words.vectors.data * weight[words.vectors.indices])
    shared = np.flatnonzero(np.diff(words.postings.indptr) > 1)
    return compact(best_cells(compact(unit_rows(vectors)[:, shared]), MAX_WORDS))


def _rarest(vectors: Sparse, holders: Ints) -> Sparse:
    """Each row's rarest columns, as far as their postings come to `MAX_POSTINGS`."""
    rows, cost = row_numbers(vectors), holders[vectors.indices]
    order = np.argsort(rows.astype(np.int64) * (MAX_POSTINGS + 1) + cost)
    spent = np.r_[0, cost[order].cumsum()]
    kept = order[spent[:-1] - spent[vectors.indptr[rows]] < MAX_POSTINGS]
    return sparse(vectors.data[kept], rows[kept], vectors.indices[kept], vectors.shape)


def _folded(vectors: Sparse) -> Sparse:
    if vectors.shape[1] <= MAX_COLUMNS:
        return vectors
    shape = vectors.shape[0], MAX_COLUMNS
    return sparse(vectors.data, row_numbers(vectors), vectors.indices % MAX_COLUMNS, shape)


@kernel
def _measure(
    start: int,
    stop: int,
    starts: Ints,
    cols: Ints,
    values: Floats,
    n_cols: int,
    pair_starts: Ints,
    others: Ints,
    cosines: Floats,
) -> None:
    """Overwrites each stored pair's value with the product of its two rows."""
    dense = np.zeros(n_cols, np.float32)
    for row in range(start, stop):
        own = slice(starts[row], starts[row + 1])
        dense[cols[own]] = values[own]
        for pair in range(pair_starts[row], pair_starts[row + 1]):
            total = np.float32(0)
            for cell in range(np.uint32(starts[others[pair]]), np.uint32(starts[others[pair] + 1])):
                total += values[cell] * dense[np.uint32(cols[cell])]
            cosines[pair] = total
        dense[cols[own]] = 0


@kernel
def _cosines(
    starts: Ints,
    cols: Ints,
    values: Floats,
    n_cols: int,
    sources: Ints,
    weights: Floats,
    products: Ints,
    found: Floats,
    part: int,
) -> None:
    # Only the sources' columns get a row in `profiles`. Row 0 stays empty, for all the others.
    slots, size = np.zeros(n_cols, np.uint16), 1
    for source in sources:
        size += starts[source + 1] - starts[source]
    profiles, used = np.zeros((size, PROFILES), np.float32), 0
    for at in range(len(sources)):
        for own in range(starts[sources[at]], starts[sources[at] + 1]):
            if not slots[cols[own]]:
                used += 1
                slots[cols[own]] = used
            for profile in range(PROFILES):
                profiles[slots[cols[own]], profile] += weights[at, profile] * values[own]
    for row in range(len(products)):
        first = second = third = fourth = np.float32(0)
        for cell in range(np.uint32(starts[products[row]]), np.uint32(starts[products[row] + 1])):
            slot, value = slots[np.uint32(cols[cell])], values[cell]
            first += value * profiles[slot, 0]
            second += value * profiles[slot, 1]
            third += value * profiles[slot, 2]
            fourth += value * profiles[slot, 3]
        found[row, part, 0], found[row, part, 1] = first, second
        found[row, part, 2], found[row, part, 3] = third, fourth
