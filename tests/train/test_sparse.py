"""The zero-skipping products against NumPy's dense ones."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from dalib.train._sparse import Sparse, mask_products

sizes = st.integers(1, 40)
cases = given(height=sizes, width=sizes, density=st.floats(0, 1), seed=st.integers(0, 99))


@cases
def test_a_sparse_product_is_the_dense_one(height, width, density, seed):
    rng = np.random.default_rng(seed)
    matrix = (rng.normal(size=(width, height)) * (rng.random((width, height)) < density)).T
    dense = rng.standard_normal((width, 9), np.float32)
    assert np.allclose(Sparse(matrix) @ torch.tensor(dense), matrix @ dense, atol=1e-4)


@cases
def test_mask_products_are_the_dense_ones(height, width, density, seed):
    rng = np.random.default_rng(seed)
    mask = (rng.random((height, width)) < density).astype(np.float32)
    right, left = (rng.standard_normal((rows, 9), np.float32) for rows in (width, height))
    first, second = mask_products(*map(torch.tensor, (mask, right, left)))
    assert np.allclose(first, mask @ right, atol=1e-4)
    assert np.allclose(second, left.T @ mask, atol=1e-4)
