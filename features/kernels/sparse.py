"""Sparse matrices, and their products for LSA, linear scores and the gradients of max pooling."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from docsort.features.kernels.native import in_parallel, inlined, kernel, threads_for
from docsort.features.kernels.ragged import even_sections

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_WORTH_A_THREAD = 1 << 21  # Multiplications.


class SparseRows(NamedTuple):
    """A CSR matrix's arrays. Predicting with these saves importing SciPy."""

    values: np.ndarray
    columns: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, matrix: "csr_matrix") -> "SparseRows":
        return cls(matrix.data, matrix.indices, matrix.indptr)

    def to_matrix(self, width: int) -> "csr_matrix":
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
def _multiply(
    values: np.ndarray, columns: np.ndarray, offsets: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None:
    """(rows, width) `out` += a CSR matrix (rows, k) times (k, width) `dense`."""
    for row in range(len(out)):
        start, stop = offsets[row], offsets[row + 1]
        add_rows(out[row], values[start:stop], columns[start:stop], dense)


def sparse_times_dense(sparse: SparseRows, dense: np.ndarray) -> np.ndarray:
    """(rows, k) times (k, width), in float32. A row's result does not depend on the other rows."""
    values, columns, offsets = sparse.values, sparse.columns, sparse.offsets.astype(np.int64)
    dense = np.ascontiguousarray(dense, np.float32)
    out = np.zeros((len(offsets) - 1, dense.shape[1]), np.float32)
    threads = threads_for(len(values) * dense.shape[1], _WORTH_A_THREAD)
    in_parallel(
        lambda rows: _multiply(values, columns, offsets[rows[0] :], dense, out[slice(*rows)]),
        even_sections(offsets, threads),
    )
    return out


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
