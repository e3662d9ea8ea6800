import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from recommender.arrays import compact, ints, row
from recommender.engines.peers.signatures import SignatureTable

MEASURES = {
    "cosine": lambda a, b: len(a & b) / np.sqrt(len(a) * len(b) or 1),
    "jaccard": lambda a, b: len(a & b) / len(a | b),
    "hamming": lambda a, b: 1 / (1 + len(a ^ b)),
}


def themed_orders(rng, count, noise):
    """Each order draws on one of six themes of ten products."""
    in_theme = np.arange(60) // 10 == rng.integers(6, size=(count, 1))
    return compact(sp.csr_array(rng.random((count, 60)) < np.where(in_theme, 0.4, noise)))


@pytest.mark.parametrize("measure", MEASURES)
@given(
    seed=st.integers(0, 10_000),
    signatures=st.integers(1, 10),
    activation=st.integers(1, 3),
    basket=st.sets(st.integers(0, 59), min_size=1, max_size=8),
    count=st.integers(1, 20),
)
def test_equals_a_full_scan(measure, seed, signatures, activation, basket, count):
    orders = themed_orders(np.random.default_rng(seed), 120, noise=0.03)
    table = SignatureTable.of(orders, signatures, activation)
    found = table.closest(ints(list(basket)), count, measure)

    def similarity(matrix, number):
        return MEASURES[measure](basket, set(row(matrix, number)[0]))

    scan = sorted(filter(None, (similarity(orders, n) for n in range(120))), reverse=True)
    assert found.similarity == pytest.approx(scan[:count])
    assert [similarity(table.orders, n) for n in found.orders] == pytest.approx(scan[:count])
    assert len(set(found.orders)) == len(found.orders)


def test_groups_correlated_products_and_reads_few_orders():
    table = SignatureTable.of(themed_orders(np.random.default_rng(0), 3000, 0.002), signatures=5)
    assert all(len(set(theme)) == 1 for theme in table.signature.reshape(6, 10))
    assert table.closest(ints([1, 2, 3]), 5, "cosine").examined < 3000 * 0.4
