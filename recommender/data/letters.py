"""Product names as letter n-grams, which match across spellings, compounds and any script."""

import numpy as np

from recommender.arrays import Sparse, compact, ints, sparse, unit_rows, with_values
from recommender.data.words import WORD

LENGTH = 4  # as accurate as 3 to 5 together, for a third of the work
LONGEST_NAME = 100
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def plain_name(name: str) -> str:
    """The name without case or punctuation."""
    return " ".join(WORD.findall(name.casefold()))


def letter_vectors(names: list[str]) -> Sparse:
    """Products × n-grams: TF×IDF in rows of length 1, less the n-grams of a single product."""
    padded = [f" {plain_name(name)[:LONGEST_NAME]} " for name in names]
    letters = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32)
    owner = np.repeat(ints(range(len(names))), ints([len(name) for name in padded]))
    hashes = letters.astype(np.uint64)
    for offset in range(1, LENGTH):
        hashes = hashes[:-1] * MULTIPLIER + letters[offset:]
    starts = np.flatnonzero(owner[: len(hashes)] == owner[LENGTH - 1 :])
    known, cols = np.unique(hashes[starts], return_inverse=True)
    counts = sparse(1, owner[starts], cols, (len(names), len(known)))
    holders = np.bincount(counts.indices, minlength=len(known))
    vectors = unit_rows(with_values(counts, np.log1p(len(names) / holders)[counts.indices]))
    return compact(vectors[:, np.flatnonzero(holders > 1)])
