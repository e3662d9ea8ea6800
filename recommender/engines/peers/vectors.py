"""Customers as sparse rows of length 1, and groups of them."""

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, compact, floats, ints, sparse, unit_rows


def membership(labels: Ints, count: int) -> Sparse:
    """Groups × rows. A row labelled -1 is in none."""
    rows = np.flatnonzero(labels >= 0)
    return sparse(1, labels[rows], rows, (count, len(labels)))


def unit(vector: Floats) -> Floats:
    return floats(vector / (np.linalg.norm(vector) or 1))


def k_means(rows: Sparse, count: int, rng: np.random.Generator, rounds: int = 8) -> Ints:
    """Spherical k-means from a random split. A group may end up empty."""
    labels = rng.permutation(rows.shape[0]) % count
    for _ in range(rounds):
        centres = unit_rows(compact(membership(labels, count) @ rows))
        labels = (rows @ centres.T.toarray()).argmax(axis=1)
    return ints(labels)
