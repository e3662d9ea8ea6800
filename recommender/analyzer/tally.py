"""Adds up several signals for one request, at a cost that does not grow with the catalogue."""

import numpy as np

from recommender.arrays import Floats, Ints, Sparse, floats, ints
from recommender.kernels import kernel

MOST_PRODUCTS = 30_000


class Tally:
    """A table of products × signals. A product gets its row when a signal first reaches it."""

    def __init__(self, n_products: int, traced: list[bool], reserved: int = 0) -> None:
        """`traced` says for each signal whether its givers will be asked for."""
        size, n_signals = min(n_products, MOST_PRODUCTS + reserved), len(traced)
        self.count, self._traced = 0, traced
        self._rows = np.zeros(n_products, np.int32)  # row + 1
        self._products = np.empty(size, np.int32)
        self._totals = np.empty((size, n_signals), np.float32)
        self._largest = np.empty((size, n_signals, 2), np.float32)  # gift and giver, given a total

    @property
    def products(self) -> Ints:
        return self._products[: self.count]

    def totals(self, rows: Ints) -> Floats:
        return self._totals.take(rows, axis=0)

    def givers(self, rows: Ints, signals: Ints) -> Ints:
        """The matrix row that gave each cell the most. It is -1 for none, and for signal -1."""
        return _givers(self._totals, self._largest, ints(rows), signals)

    def rows(self, products: Ints) -> Ints:
        """-1 for a product that has none."""
        return self._rows.take(products) - 1

    def add(self, signal: int, matrix: Sparse, rows: Ints, weights: Floats) -> None:
        """Adds Σ weight × row of a (something × products) matrix."""
        if len(rows):
            self._add(signal, matrix.indptr, matrix.indices, matrix.data, rows, weights)

    def put(self, signal: int, products: Ints, values: Floats) -> None:
        self._add(signal, ints([0, len(products)]), ints(products), floats(values), _FIRST, _WHOLE)

    def blended(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each signal's peak, and each product's weighted sum of signals over their peaks."""
        return _blended(self._totals[: self.count], weights)

    def _add(
        self, signal: int, starts: Ints, cols: Ints, values: Floats, rows: Ints, weights: Floats
    ) -> None:
        table = self._rows, self._products, self._totals, self._largest, self.count
        gifts = starts, cols, values, ints(rows), floats(weights)
        self.count = _add(int(signal), self._traced[signal], *gifts, *table)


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
    totals: Floats,
    largest: Floats,
    count: int,
) -> int:
    column = np.uint32(signal)
    for at in range(len(rows)):
        weight = weights[at]
        for cell in range(np.uint32(starts[rows[at]]), np.uint32(starts[rows[at] + 1])):
            product = np.uint32(cols[cell])
            if not row_of[product]:
                if count == len(products):
                    continue
                for each in range(totals.shape[1]):
                    totals[count, each] = 0
                products[count] = product
                count += 1
                row_of[product] = count
            row, gift = np.uint32(row_of[product] - 1), weight * values[cell]
            if traced and (totals[row, column] == 0 or gift > largest[row, column, 0]):
                largest[row, column, 0], largest[row, column, 1] = gift, rows[at]
            totals[row, column] += gift
    return count


@kernel
def _givers(totals: Floats, largest: Floats, rows: Ints, signals: Ints) -> Ints:
    givers = np.full(len(rows), -1, np.int32)
    for at, row in enumerate(rows):
        if signals[at] >= 0 and totals[row, signals[at]] > 0:
            givers[at] = largest[row, signals[at], 1]
    return givers


@kernel
def _blended(totals: Floats, weights: Floats) -> tuple[Floats, Floats]:
    peaks, sums = np.zeros(len(weights), np.float32), np.zeros(len(totals), np.float32)
    scales = np.zeros(len(weights), np.float32)
    for row in range(len(totals)):
        for signal in range(len(weights)):
            peaks[signal] = max(peaks[signal], totals[row, signal])
    for signal in range(len(weights)):
        peaks[signal] = max(peaks[signal], 1e-12)
        scales[signal] = weights[signal] / peaks[signal]
    for row in range(len(totals)):
        for signal in range(len(weights)):
            sums[row] += scales[signal] * totals[row, signal]
    return peaks, sums
