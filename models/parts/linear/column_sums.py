"""The sums of some rows of a sparse matrix, without the copy that SciPy would make of them."""

import numpy as np

from docsort.features.kernels.native import kernel


@kernel
def column_sums(
    values: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    width: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's weighted sum over `rows`, and its number of entries: (width,) each."""
    sums = np.zeros((width, 2), np.float32)
    for row in rows:
        for at in range(offsets[row], offsets[row + 1]):
            sums[columns[at], 0] += values[at] * weights[row]
            sums[columns[at], 1] += 1
    return sums[:, 0].copy(), sums[:, 1].copy()
