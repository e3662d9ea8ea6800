"""Adds up several signals for one request, at a cost that does not grow with the catalogue."""

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, floats, ints
from recommender.kernels import kernel

MAX_PRODUCTS = 30_000


class CandidateScores:
    """A table of products × signals. A product gets its row when a signal first reaches it.

    Each signal's cells lie together, so that adding to them stays within the processor's cache.
    They are cleared only as far as they are used: the rest count as 0.
    """

    def __init__(self, n_products: int, traced: list[bool], reserved: int = 0) -> None:
        """`traced` says for each signal whether its contributors will be asked for."""
        size, n_signals = min(n_products, MAX_PRODUCTS + reserved), len(traced)
        self.count, self._traced = 0, traced
        self._rows = np.zeros(n_products, np.int32)  # row + 1
        self._products = np.empty(size, np.int32)
        self._used = np.zeros(n_signals, np.int32)
        self._cells = np.empty((n_signals, 3, size), np.float32)  # sum, top term, its row

    @property
    def products(self) -> Ints:
        return self._products[: self.count]

    def totals(self, rows: Ints) -> Floats:
        """Rows × signals."""
        return _totals(self._cells, self._used, ints(rows))

    def contributors(self, rows: Ints, signals: Ints) -> Ints:
        """The matrix row that gave each cell the most. It is -1 for none, and for signal -1."""
        return _contributors(self._cells, self._used, ints(rows), signals)

    def rows(self, products: Ints) -> Ints:
        """-1 for a product that has none."""
        return self._rows.take(products) - 1

    def add(self, signal: int, matrix: Sparse, rows: Ints, weights: Floats) -> None:
        """Adds Σ weight × row of a (something × products) matrix."""
        if len(rows) and len(matrix.data):
            self._add(signal, matrix.indptr, matrix.indices, matrix.data, rows, weights)

    def put(self, signal: int, products: Ints, values: Floats) -> None:
        self._add(signal, ints([0, len(products)]), ints(products), floats(values), _FIRST, _WHOLE)

    def blended(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each weighted signal's peak, and each product's sum of signals over their peaks."""
        return _blended(self._cells, self._used, self.count, weights)

    def _add(
        self, signal: int, starts: Ints, cols: Ints, values: Floats, rows: Ints, weights: Floats
    ) -> None:
        self.count = _add(
            int(signal),
            self._traced[signal],
            starts,
            cols,
            values,
            np.asarray(rows, np.int32),
            np.asarray(weights, np.float32),
            self._rows,
            self._products,
            self._cells,
            self._used,
            self.count,
        )


_FIRST, _WHOLE = ints([0]), floats([1])


@kernel
def _add(
    signal: int,
    traced: bool,
    starts: Ints,
    cols: Ints,
    values: Floats,
    rows: Ints,
    weights: Floats,
    row_of: Ints,
    products: Ints,
    cells: Floats,
    used: Ints,
    count: int,
) -> int:
    total, largest, contributor = cells[signal, 0], cells[signal, 1], cells[signal, 2]
    total[used[signal] : count] = 0
    if traced:
        largest[used[signal] : count] = 0
    for at in range(len(rows)):
        weight, source = weights[at], np.float32(rows[at])
        for cell in range(np.uint32(starts[rows[at]]), np.uint32(starts[rows[at] + 1])):
            product = np.uint32(cols[cell])
            if not row_of[product]:
                if count == len(products):
                    continue
                products[count], total[count], largest[count] = product, 0, 0
                count += 1
                row_of[product] = count
            row, term = np.uint32(row_of[product] - 1), weight * values[cell]
            total[row] += term
            if traced:
                contributor[row] = source if term > largest[row] else contributor[row]
                largest[row] = max(term, largest[row])
    used[signal] = count
    return count


@kernel
def _totals(cells: Floats, used: Ints, rows: Ints) -> Floats:
    totals = np.zeros((len(rows), len(used)), np.float32)
    for signal in range(len(used)):
        for at, row in enumerate(rows):
            if row < used[signal]:
                totals[at, signal] = cells[signal, 0, np.uint32(row)]
    return totals


@kernel
def _contributors(cells: Floats, used: Ints, rows: Ints, signals: Ints) -> Ints:
    contributors = np.full(len(rows), -1, np.int32)
    for at, row in enumerate(rows):
        signal = signals[at]
        if signal >= 0 and row < used[signal] and cells[signal, 1, row] > 0:
            contributors[at] = cells[signal, 2, row]
    return contributors


@kernel
def _blended(cells: Floats, used: Ints, count: int, weights: Floats) -> tuple[Floats, Floats]:
    peaks, sums = np.full(len(used), 1e-12, np.float32), np.zeros(count, np.float32)
    for signal in range(len(used)):
        if not weights[signal]:
            continue
        total, peak = cells[signal, 0], peaks[signal]
        bits, highest = total.view(np.int32), np.int32(0)
        for row in range(used[signal]):  # positive floats order as their bits do, which vectorises
            highest = max(highest, bits[row])
        peak = max(peak, np.int32(highest).view(np.float32))
        peaks[signal], scale = peak, weights[signal] / peak
        for row in range(used[signal]):
            sums[row] += scale * total[row]
    return peaks, sums
