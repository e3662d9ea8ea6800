"""Estimates how well a product that has never sold will sell, from the products that have."""

import numpy as np
from scipy.sparse.linalg import lsqr

from recommender.analyzer.resemblance import Resemblance
from recommender.arrays import Floats, Mask, Sparse, floats

OUTLOOK = ["words' sales", "sold siblings"]
RIDGE, ITERATIONS = 1.0, 8


def outlook(resemblance: Resemblance, has_sold: Mask, latest: Floats) -> Floats:
    """`OUTLOOK` × products, from decayed counts. It is 0 for a product with sales of its own."""
    table = np.zeros((len(OUTLOOK), len(has_sold)), np.float32)
    if has_sold.any() and not has_sold.all():
        table[0] = _by_words(resemblance.content.words, _excess(latest, has_sold), has_sold)
        table[1] = np.log1p(3 * (resemblance.closest @ floats(has_sold)))
        table[:, has_sold] = 0
    return table


def _excess(counts: Floats, has_sold: Mask) -> Floats:
    """Log sales beyond the mean of the products that have sold, and 0 for the others."""
    logs = np.log1p(counts)
    return floats((logs - logs[has_sold].mean()) * has_sold)


def _by_words(words: Sparse, excess: Floats, has_sold: Mask) -> Floats:
    """A ridge regression of sales on the products' words."""
    return floats(words @ lsqr(words[has_sold], excess[has_sold], RIDGE, iter_lim=ITERATIONS)[0])
