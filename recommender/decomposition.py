"""The leading directions of a sparse matrix."""

import numpy as np

from recommender.arrays import Floats, Sparse, floats


def leading_axes(matrix: Sparse, count: int, seed: int) -> Floats:
    """Columns × axes: the first right singular vectors, by randomised SVD."""
    from sklearn.utils.extmath import randomized_svd

    count = min(count, *matrix.shape)
    if not matrix.nnz:
        return np.zeros((matrix.shape[1], count), np.float32)
    return floats(randomized_svd(matrix, count, n_iter=3, random_state=seed)[2].T.copy())
