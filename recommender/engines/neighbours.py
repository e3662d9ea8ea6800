"""Sparse products, cut to each row's best cells as they are made, and their use in a request."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from recommender.arrays import Floats, Ints, Sparse, compact, floats, ints
from recommender.kernels import in_blocks, kernel


def best_products(left: Sparse, right: Sparse, keep: int, diagonal: bool = False) -> Sparse:
    """`left @ right` with only the `keep` largest positive cells of each row, in no order.

    Memory is rows × keep: the whole product never exists.
    """
    n_rows, n_cols = left.shape[0], right.shape[1]
    keep = max(1, min(keep, n_cols))
    cols, values = np.empty((n_rows, keep), np.int32), np.zeros((n_rows, keep), np.float32)
    parts = (*_parts(left), *_parts(right), n_cols, diagonal, cols, values)
    in_blocks(lambda start, stop: _best_products(start, stop, *parts), n_rows)
    kept = values > 0
    starts = ints(np.r_[0, kept.sum(axis=1).cumsum()])
    return sp.csr_array((values[kept], cols[kept], starts), shape=(n_rows, n_cols))


def best_cells(matrix: Sparse, keep: int) -> Sparse:
    """Each row's `keep` largest positive cells."""
    if np.diff(matrix.indptr).max(initial=0) <= keep:
        return matrix
    return best_products(compact(sp.eye_array(matrix.shape[0])), matrix, keep, diagonal=True)


def best_sums(matrix: Sparse, rows: Ints, weights: Floats, keep: int) -> tuple[Ints, Floats]:
    """The `keep` largest positive cells of Σ weight × row, in no order."""
    cols, values = np.empty((1, keep), np.int32), np.zeros((1, keep), np.float32)
    left = ints([0, len(rows)]), ints(rows), floats(weights)
    _best_products(0, 1, *left, *_parts(matrix), matrix.shape[1], True, cols, values)
    return cols[values > 0], values[values > 0]


def row_sum(matrix: Sparse, rows: Ints, weights: Floats) -> Floats:
    """Σ weight × row."""
    return _spread(*_parts(matrix), matrix.shape[1], ints(rows), floats(weights), False)[0]


def spread(matrix: Sparse, rows: Ints, weights: Floats) -> tuple[Floats, Ints]:
    """Σ weight × row, and for each column the row that gave it the most, or -1."""
    return _spread(*_parts(matrix), matrix.shape[1], ints(rows), floats(weights), True)


def _parts(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    return matrix.indptr, matrix.indices, matrix.data


@kernel
def _spread(
    starts: Ints, cols: Ints, values: Floats, n_cols: int, rows: Ints, weights: Floats, traced: bool
) -> tuple[Floats, Ints]:
    total, n_traced = np.zeros(n_cols, np.float32), n_cols if traced else 0
    most, contributor = np.zeros(n_traced, np.float32), np.full(n_traced, -1, np.int32)
    for at in range(len(rows)):
        weight = weights[at]
        for cell in range(np.uint32(starts[rows[at]]), np.uint32(starts[rows[at] + 1])):
            col, term = np.uint32(cols[cell]), weight * values[cell]
            total[col] += term
            if traced and term > most[col]:
                most[col], contributor[col] = term, rows[at]
    return total, contributor


@kernel
def _best_products(
    start: int,
    stop: int,
    left_starts: Ints,
    left_cols: Ints,
    left_values: Floats,
    right_starts: Ints,
    right_cols: Ints,
    right_values: Floats,
    n_cols: int,
    diagonal: bool,
    best_cols: Ints,
    best_values: Floats,
) -> None:
    sums = np.zeros(n_cols, np.float32)
    touched = np.empty(n_cols + 1, np.uint32)
    for row in range(start, stop):
        links = range(left_starts[row], left_starts[row + 1])
        work = 0
        for link in links:
            work += right_starts[left_cols[link] + 1] - right_starts[left_cols[link]]
        few, count = work < n_cols // 4, 0  # a busy row is cheaper to scan than to track
        for link in links:
            weight, middle = left_values[link], left_cols[link]
            # Unsigned indices spare numba's check for negative ones.
            for cell in range(np.uint32(right_starts[middle]), np.uint32(right_starts[middle + 1])):
                col = np.uint32(right_cols[cell])
                sums[col] += weight * right_values[cell]
                if few:
                    touched[count] = col
                    count += 1
        if not diagonal:
            sums[row] = 0
        cols, values = best_cols[row], best_values[row]
        for at in range(count if few else n_cols):
            col = touched[at] if few else np.uint32(at)
            if sums[col] > values[0]:
                replace_least(cols, values, col, sums[col])
            sums[col] = 0


@kernel
def replace_least(cols: Ints, values: Floats, col: Any, value: float) -> None:
    """Puts a cell into a min-heap in place of its least one, which is at position 0."""
    at, child = 0, 1
    while child < len(values):
        if child + 1 < len(values) and values[child + 1] < values[child]:
            child += 1
        if values[child] >= value:
            break
        cols[at], values[at] = cols[child], values[child]
        at, child = child, 2 * child + 1
    cols[at], values[at] = col, value
