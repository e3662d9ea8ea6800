"""Feature selection (chapter §6.1) and representation (§6.2)."""

from typing import Literal

import numpy as np

from recommender.arrays import Floats, Ints, Mask, Sparse, top, unit_rows, with_values
from recommender.data.words import Words

Selection = Literal["tf", "tf-idf", "correlation", "mutual-information", "chi-squared", "stepwise"]
Representation = Literal["binary", "tf", "idf", "tf-idf"]

MIN_GAIN = 1e-3  # of R²


def represent(words: Words, scheme: Representation) -> Sparse:
    """Products × words, in rows of length 1 so that a long description weighs no more."""
    counts = words.counts
    tf = counts.data if scheme in ("tf", "tf-idf") else 1
    idf = words.idf[counts.indices] if scheme in ("idf", "tf-idf") else 1
    return unit_rows(with_values(counts, tf * idf))


def select(method: Selection, counts: Floats, idf: Floats, targets: Floats, most: int) -> Ints:
    """The best columns of `counts`, which is examples × words."""
    if method == "stepwise":
        return stepwise(counts > 0, targets, most)
    scores = merits(method, counts, idf, targets >= targets.mean() - 1e-6)
    return top(scores, min(most, int(np.count_nonzero(scores > 0))))


def merits(method: Selection, counts: Floats, idf: Floats, liked: Mask) -> Floats:
    """Each word's score. TF counts it in the liked examples; the rest use its 2 × 2 table.

    The correlation coefficient is the signed root of χ², so it finds only words in favour.
    """
    if method in ("tf", "tf-idf"):
        return np.asarray(counts[liked].sum(axis=0) * (idf if method == "tf-idf" else 1))
    n, classes = len(liked), np.array([liked, ~liked], np.float32)
    holding, sizes = (classes @ (counts > 0)).astype(float), classes.sum(axis=1, keepdims=True)
    table = np.array([holding, sizes - holding])  # present or not × liked or not × words
    expected = (table.sum(axis=1, keepdims=True) * sizes / n).clip(1e-12)
    if method == "mutual-information":
        return np.asarray((table * np.log(table.clip(1e-12) / expected)).sum(axis=(0, 1)) / n)
    chi_squared: Floats = ((table - expected) ** 2 / expected).sum(axis=(0, 1))
    if method == "chi-squared":
        return chi_squared
    return np.asarray(np.sign(table[0, 0] - expected[0, 0]) * np.sqrt(chi_squared))


def stepwise(examples: Floats, targets: Floats, most: int) -> Ints:
    """Forward stepwise regression: adds the column that raises R² most, while any does."""
    columns, left = examples - examples.mean(axis=0), targets - targets.mean()
    least, chosen = MIN_GAIN * (left @ left), list[int]()
    while len(chosen) < most:
        lengths = (columns**2).sum(axis=0)
        gains = (left @ columns) ** 2 / np.where(lengths > 1e-6, lengths, np.inf)
        if gains.max(initial=0) <= least + 1e-12:
            break
        chosen.append(best := int(gains.argmax()))
        axis = columns[:, best] / np.sqrt(lengths[best])
        columns -= np.outer(axis, axis @ columns)
    return np.array(chosen, np.int32)
