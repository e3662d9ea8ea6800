"""Array types and the few array operations that many modules share."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

Ints: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
Strings: TypeAlias = NDArray[Any]
Sparse: TypeAlias = sp.csr_array

SHORT = 256  # sorting this many values outright is quicker than selecting first

NO_INTS: Ints = np.empty(0, np.int32)
NO_FLOATS: Floats = np.empty(0, np.float32)


def ints(values: ArrayLike) -> Ints:
    return np.asarray(values, np.int32)


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float32)


def compact(matrix: Any) -> Sparse:
    """Any sparse matrix as float32 CSR with sorted int32 indices, the one form kernels take."""
    matrix = matrix.tocsr()
    parts = floats(matrix.data), ints(matrix.indices), ints(matrix.indptr)
    result = sp.csr_array(parts, shape=matrix.shape)
    result.sort_indices()
    return result


def sparse(values: ArrayLike, rows: ArrayLike, cols: ArrayLike, shape: tuple[int, int]) -> Sparse:
    """Repeated cells add up. A stored 0 stays stored: it is a rating, not a gap."""
    rows, cols = ints(rows), ints(cols)
    cells = np.broadcast_to(floats(values), rows.shape).copy()
    return compact(sp.coo_array((cells, (rows, cols)), shape=shape))


def ones_at(pairs: ArrayLike, shape: tuple[int, int]) -> Sparse:
    rows, cols = ints(pairs).reshape(-1, 2).T
    return sparse(1, rows, cols, shape)


def with_values(matrix: Sparse, values: ArrayLike) -> Sparse:
    """The same cells with other values."""
    cells = np.broadcast_to(floats(values), matrix.data.shape).copy()
    return sp.csr_array((cells, matrix.indices, matrix.indptr), shape=matrix.shape)


def row(matrix: Sparse, index: int) -> tuple[Ints, Floats]:
    """A row's columns and values, without the cost of building a matrix."""
    cells = slice(matrix.indptr[index], matrix.indptr[index + 1])
    return matrix.indices[cells], matrix.data[cells]


def row_numbers(matrix: Sparse) -> Ints:
    """The row of each stored cell."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def distinct(*parts: Ints) -> Ints:
    """The values of these arrays, in order. `np.unique` hashes, and takes many times as long."""
    ordered = np.concatenate(parts)
    ordered.sort()
    return ordered[_run_edges(ordered)[1:]]


def _run_edges(ordered: Ints) -> Mask:
    """Whether a run of equal values ends before each position, and at the end."""
    edges = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=edges[1:-1])
    return edges


def unit_rows(matrix: Sparse) -> Sparse:
    rows = row_numbers(matrix)
    norms = np.sqrt(np.bincount(rows, matrix.data**2, matrix.shape[0]))
    return with_values(matrix, matrix.data / np.maximum(norms, 1e-12)[rows])


def top(values: Floats, count: int) -> Ints:
    """Positions of the largest values, best first. Ties go to the earlier position."""
    if not 0 < count < len(values) or len(values) <= SHORT:
        return (-values).argsort(kind="stable")[:count]
    edge = -np.partition(-values, count - 1)[count - 1]
    above = np.flatnonzero(values > edge)
    chosen = np.concatenate([above, np.flatnonzero(values == edge)[: count - len(above)]])
    return chosen[np.argsort(-values[chosen], kind="stable")]


def positions(ordered: NDArray[Any], wanted: ArrayLike) -> Ints:
    """Where each wanted value stands in a sorted array, or -1."""
    wanted = np.asarray(wanted)
    if not len(ordered) or not wanted.size:
        return np.full(wanted.shape, -1, np.int32)
    found = ordered.searchsorted(wanted).astype(np.int32)
    found[ordered.take(found, mode="clip") != wanted] = -1
    return found


def is_in(values: Ints, others: Ints) -> Mask:
    """As `np.isin`, which takes ten times as long on a request's small arrays."""
    return positions(np.sort(others), values) >= 0


def last_of_each(keys: Ints) -> Ints:
    """The position of each key's last occurrence, in key order."""
    order = keys.argsort(kind="stable")
    return order[_run_edges(keys.take(order))[1:]]


def places_from_end(groups: Ints) -> Ints:
    """For each element, how many later elements share its group."""
    order = np.argsort(groups, kind="stable")
    edges = np.flatnonzero(_run_edges(groups[order]))
    places = np.empty(len(groups), np.int32)
    places[order] = edges[1:].repeat(np.diff(edges)) - 1 - np.arange(len(groups))
    return places
