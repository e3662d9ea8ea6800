"""Data transformation (chapter §3.1): from the products a customer chose to their categories."""

from typing import Literal

import numpy as np
from pydantic import Field

from recommender.arrays import Floats, Ints, Mask, Sparse, compact, row_numbers, sparse, with_values
from recommender.data.lattice import Lattice
from recommender.engines.base import Config
from recommender.engines.similarity import row_sums


class PreferenceConfig(Config):
    transform: Literal["counting", "expected-value", "mean", "median"] = Field(
        "counting",
        description="A customer prefers a category if they chose a set number of its products, "
        "more than its size would lead one to expect, or more than in their mean or median one.",
    )
    count: int = Field(
        1, ge=1, le=1_000, description="The number of products that counting asks for."
    )
    multiplier: float = Field(
        1,
        gt=0,
        le=1_000,
        description="How many times the expected value, mean or median is asked for.",
    )
    parent: Literal["any", "share"] = Field(
        "share",
        description="A parent category is preferred if any, or a share, of its children are.",
    )
    share: float = Field(0.25, gt=0, le=1, description="That share of the children.")


def category_preferences(chosen: Sparse, lattice: Lattice, config: PreferenceConfig) -> Sparse:
    """Customers × categories: 1 where preferred. `chosen` is customers × products.

    The products that a parent lists directly count as one more child of it.
    """
    size = len(lattice.paths)
    sizes = np.bincount(lattice.product_categories.indices, minlength=size)
    counts = compact(with_values(chosen, 1) @ lattice.product_categories)
    own = _where(counts, counts.data >= _thresholds(counts, sizes, config) - 1e-6)
    filled = np.diff(lattice.category_products.indptr) > 0
    children = lattice.parents.T @ filled.astype(float) + (sizes > 0)
    needed = config.share * children if config.parent == "share" else np.zeros(size)
    preferred = sparse(1, [], [], own.shape)
    while True:  # each pass reaches one level higher
        votes = compact(own + preferred @ lattice.parents)
        higher = _where(votes, votes.data >= needed[votes.indices] - 1e-6)
        if higher.nnz == preferred.nnz:
            return higher
        preferred = higher


def _thresholds(counts: Sparse, sizes: Ints, config: PreferenceConfig) -> Floats:
    """The threshold for each stored count. A category with no chosen product is never preferred."""
    if config.transform == "counting":
        return np.full(counts.nnz, config.count)
    customers, categories = row_numbers(counts), int(np.count_nonzero(sizes))
    if config.transform == "median":
        return np.asarray(config.multiplier * _medians(counts, categories)[customers])
    total = config.multiplier * row_sums(counts)[customers]
    if config.transform == "mean":
        return np.asarray(total / categories)
    return np.asarray(total * sizes[counts.indices] / sizes.sum())


def _medians(counts: Sparse, categories: int) -> Floats:
    """Each row's median over all the categories, zeros included."""
    ordered = np.r_[counts.data[np.lexsort([counts.data, row_numbers(counts)])], 0]
    middle = counts.indptr[1:] - categories + np.array([[(categories - 1) // 2], [categories // 2]])
    return np.asarray(ordered[np.where(middle >= counts.indptr[:-1], middle, -1)].mean(axis=0))


def _where(matrix: Sparse, kept: Mask) -> Sparse:
    return sparse(1, row_numbers(matrix)[kept], matrix.indices[kept], matrix.shape)
