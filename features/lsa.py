"""Word vectors by latent semantic analysis."""

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.utils.extmath import randomized_svd

from docsort.features.ngrams import count_words, inverse_document_frequency, weigh_matrix
from docsort.features.tokens import Tokens
from docsort.features.vectors import unit_rows
from docsort.features.vocabulary import Vocabulary

_NEGLIGIBLE = 1e-5  # A singular value this far below the largest is rounding error.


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


def column_factors(matrix: csr_matrix, rank: int, seed: int = 0) -> np.ndarray:
    """V·S of the truncated SVD `matrix ≈ U·S·Vᵀ`, with zeros beyond the matrix's own rank."""
    factors = np.zeros((matrix.shape[1], rank), np.float32)
    if matrix.nnz:
        left, values, _ = randomized_svd(
            matrix, rank, n_oversamples=20, n_iter=4, random_state=seed
        )
        left = left[:, values > _NEGLIGIBLE * values[0]]
        factors[:, : left.shape[1]] = matrix.T @ left  # So an empty column gives exact zeros.
    return factors
