"""Float32 products on a CPU that skip a matrix's zeros."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class Sparse:
    """A matrix's non-zero entries. ``sparse @ dense`` adds up the rows that they select."""

    def __init__(self, matrix: np.ndarray) -> None:
        height, width = matrix.shape
        entries = matrix.ravel()
        places = np.flatnonzero(entries != 0)
        self.columns = torch.from_numpy(places - places // width * width)  # faster than %
        self.starts = torch.from_numpy(places.searchsorted(np.arange(height) * width))
        self.values = torch.from_numpy(entries[places].astype(np.float32))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return embedding_bag(
            self.columns, dense, self.starts, mode="sum", per_sample_weights=self.values
        )


def mask_products(mask: Tensor, right: Tensor, left: Tensor) -> tuple[Tensor, Tensor]:
    """Return ``mask @ right`` and ``left.T @ mask``, for a 0/1 mask whose rows are much alike.

    The mask is its majority row, repeated, plus a few entries of 1 and -1.
    """
    majority = mask.mean(0).round()
    changes = (mask - majority).to(torch.int8).numpy()
    return (
        (Sparse(changes) @ right).add_(majority @ right),
        (Sparse(changes.T) @ left).addr_(majority, left.sum(0)).T,
    )
