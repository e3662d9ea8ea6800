"""Adds up several signals for one request, at a cost that does not grow with the catalogue."""

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, floats, ints
from recommender.kernels import kernel

MOST_PRODUCTS = 30_000


class Tally:
    """A table of products × signals. A product gets its row when a signal first reaches it."""

    def __init__(self, n_products: int, n_signals: int, reserved: int = 0) -> None:
        size = min(n_products, MOST_PRODUCTS + reserved)
        self.count = 0
        self._rows = np.zeros(n_products, np.int32)  # row + 1
        self._products = np.empty(size, np.int32)
        self._cells = np.empty((size, 3, n_signals), np.float32)  # total, largest gift, its giver

    @property
    def products(self) -> Ints:
        return self._products[: self.count]

    def totals(self, rows: Ints) -> Floats:
        return floats(self._cells[rows, 0])

    def givers(self, rows: Ints, signals: Ints) -> Ints:
        """The matrix row that gave each cell the most, or -1."""
        return ints(self._cells[rows, 2, signals] - 1)

    def rows(self, products: Ints) -> Ints:
        """-1 for a product that has none."""
        return self._rows[products] - 1

    def add(self, signal: int, matrix: Sparse, rows: Ints, weights: Floats) -> None:
        """Adds Σ weight × row of a (something × products) matrix."""
        if len(rows):
            self._add(signal, matrix.indptr, matrix.indices, matrix.data, rows, weights)

    def put(self, signal: int, products: Ints, values: Floats) -> None:
        self._add(signal, ints([0, len(products)]), ints(products), floats(values), _FIRST, _WHOLE)

    def blended(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each signal's peak, and each product's weighted sum of signals over their peaks."""
        return _blended(self._cells[: self.count], weights)

    def _add(
        self, signal: int, starts: Ints, cols: Ints, values: Floats, rows: Ints, weights: Floats
    ) -> None:
        table = self._rows, self._products, self._cells, self.count
        self.count = _add(int(signal), starts, cols, values, ints(rows), floats(weights), *table)


_FIRST, _WHOLE = ints([0]), floats([1])


@kernel
def _add(
    signal: int,
    starts: Ints,
    cols: Ints,
    values: Floats,
    rows: Ints,
    weights: Floats,
    row_of: Ints,
    products: Ints,
    cells: Floats,
    count: int,
) -> int:
    for at in range(len(rows)):
        for cell in range(np.uint32(starts[rows[at]]), np.uint32(starts[rows[at] + 1])):
            product = np.uint32(cols[cell])
            if not row_of[product]:
                if count == len(products):
                    continue
                for part in range(3):
                    for each in range(cells.shape[2]):
                        cells[count, part, each] = 0
                products[count] = product
                count += 1
                row_of[product] = count
            row, gift = np.uint32(row_of[product] - 1), weights[at] * values[cell]
            cells[row, 0, signal] += gift
            if gift > cells[row, 1, signal]:
                cells[row, 1, signal], cells[row, 2, signal] = gift, rows[at] + 1
    return count


@kernel
def _blended(cells: Floats, weights: Floats) -> tuple[Floats, Floats]:
    peaks, sums = np.zeros(len(weights), np.float32), np.zeros(len(cells), np.float32)
    scales = np.zeros(len(weights), np.float32)
    for row in range(len(cells)):
        for signal in range(len(weights)):
            peaks[signal] = max(peaks[signal], cells[row, 0, signal])
    for signal in range(len(weights)):
        peaks[signal] = max(peaks[signal], 1e-12)
        scales[signal] = weights[signal] / peaks[signal]
    for row in range(len(cells)):
        for signal in range(len(weights)):
            sums[row] += scales[signal] * cells[row, 0, signal]
    return peaks, sums
