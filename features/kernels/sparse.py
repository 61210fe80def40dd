"""Sparse matrices, and their products for explanations and the gradients of max pooling."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from docsort.features.kernels.native import inlined, kernel
from docsort.features.kernels.ragged import Ragged

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class SparseRows(NamedTuple):
    """A CSR matrix's arrays. Predicting with these saves importing SciPy."""

    values: np.ndarray
    columns: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, matrix: csr_matrix) -> SparseRows:
        return cls(matrix.data, matrix.indices, matrix.indptr)

    @classmethod
    def concatenate(cls, parts: Sequence[SparseRows]) -> SparseRows:
        if len(parts) == 1:
            return parts[0]
        columns = Ragged.concatenate([Ragged(part.columns, part.offsets) for part in parts])
        return cls(np.concatenate([part.values for part in parts]), columns.values, columns.offsets)

    def to_matrix(self, width: int) -> csr_matrix:
        from scipy.sparse import csr_matrix

        return csr_matrix(tuple(self), shape=(len(self.offsets) - 1, width))


@inlined
def add_rows(out: np.ndarray, factors: np.ndarray, rows: np.ndarray, dense: np.ndarray) -> None:
    """out += sum_k factors[k] * dense[rows[k]]. Four rows a pass spares loads and stores.

    `out` is (width,), `factors` and `rows` (k,), and `dense` (any, width).
    """
    whole = len(rows) // 4 * 4
    for k in range(0, whole, 4):
        a, b, c, d = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
        p, q, r, s = dense[rows[k]], dense[rows[k + 1]], dense[rows[k + 2]], dense[rows[k + 3]]
        for i in range(len(out)):
            out[i] += (a * p[i] + b * q[i]) + (c * r[i] + d * s[i])
    for k in range(whole, len(rows)):
        a, p = factors[k], dense[rows[k]]
        for i in range(len(out)):
            out[i] += a * p[i]


@kernel
def sampled_product(
    left: np.ndarray, right: np.ndarray, columns: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """The entries of left @ right.T at the places of a CSR matrix.

    `left` is (rows, k), and `right` (columns, k). Gives (entries,).
    """
    out = np.empty(len(columns), np.float32)
    for row in range(len(left)):
        for at in range(offsets[row], offsets[row + 1]):
            total = np.float32(0)
            for i in range(left.shape[1]):
                total += left[row, i] * right[columns[at], i]
            out[at] = total
    return out
