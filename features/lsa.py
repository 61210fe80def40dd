"""Word vectors by latent semantic analysis."""

from typing import TYPE_CHECKING

import numpy as np

from docsort.features.kernels.sparse import SparseRows, sparse_times_dense
from docsort.features.ngrams import count_words, inverse_document_frequency, weigh_matrix
from docsort.features.tokens import Tokens
from docsort.features.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_SPARE_DIRECTIONS = 20
_ITERATIONS = 5


def lsa_vectors(
    tokens: Tokens,
    vocabulary: Vocabulary,
    dimensions: int = 300,
    *,
    sublinear: bool = False,
    seed: int = 0,
) -> np.ndarray:
    """Rows of U·S from the SVD of the TF-IDF word-document matrix, each scaled to length 1.

    Dimensions beyond the matrix's rank are zero.
    """
    counts = count_words(tokens, vocabulary)
    matrix = weigh_matrix(counts, inverse_document_frequency(counts)[0], sublinear)
    return unit_rows(column_factors(matrix, dimensions, seed))


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0)


def column_factors(matrix: "csr_matrix", rank: int, seed: int = 0) -> np.ndarray:
    """V·S of the truncated SVD `matrix ≈ U·S·Vᵀ`, by randomised subspace iteration.

    The basis is kept on the matrix's shorter side, where making it orthonormal is cheap.
    """
    wide = matrix.shape[0] <= matrix.shape[1]
    short, long = (matrix, matrix.T.tocsr()) if wide else (matrix.T.tocsr(), matrix)
    shape = (short.shape[0], min(rank + _SPARE_DIRECTIONS, short.shape[0]))
    basis = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for _ in range(_ITERATIONS):
        basis = _times(short, _times(long, basis))
        squares, axes = _principal_axes(basis)
        basis = basis @ (axes / np.sqrt(squares)).astype(np.float32)
    projected = _times(long, basis)
    squares, axes = _principal_axes(projected)
    factors = projected @ axes.astype(np.float32) if wide else basis @ (axes * np.sqrt(squares))
    padded = np.zeros((matrix.shape[1], rank), np.float32)
    padded[:, : factors.shape[1]] = factors[:, :rank]
    return padded


def _times(matrix: "csr_matrix", dense: np.ndarray) -> np.ndarray:
    return sparse_times_dense(SparseRows.of(matrix), dense)


def _principal_axes(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues (largest first) and eigenvectors of columnsᵀ·columns, less the null space."""
    gram = np.zeros((columns.shape[1],) * 2)
    for start in range(0, len(columns), 8192):
        block = columns[start : start + 8192].astype(np.float64)
        gram += block.T @ block
    squares, axes = np.linalg.eigh(gram)
    kept = np.flatnonzero(squares > 1e-12 * squares.max(initial=0))[::-1]
    return squares[kept], axes[:, kept]
