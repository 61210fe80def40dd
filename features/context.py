"""Word vectors from the words nearby: LSA on a word-word matrix."""

import numpy as np

from docsort.features.kernels.native import kernel
from docsort.features.kernels.ragged import Ragged
from docsort.features.kernels.sparse import SparseRows
from docsort.features.lsa import column_factors
from docsort.features.vectors import unit_rows

_REACH = 4
_MOST_TOKENS = 8_000_000  # More text barely changes the vectors.


def context_vectors(ids: Ragged, words: int, dimensions: int, seed: int = 0) -> np.ndarray:
    """Unit rows of U·√S from the SVD of the positive pointwise mutual information of neighbours.

    A word `k` places away counts 1/k, up to four places. `ids` holds values below `words`.
    """
    if len(ids.values) > _MOST_TOKENS:
        share = _MOST_TOKENS / len(ids.values)
        ids = ids.take(np.flatnonzero(np.random.default_rng(seed).random(len(ids)) < share))
    places = np.argsort(ids.values.astype(np.min_scalar_type(words)), kind="stable")
    documents = np.repeat(np.arange(len(ids), dtype=np.int32), ids.lengths)
    values, columns, offsets = _neighbours(ids.values, documents, places, words)
    counts = SparseRows(values, columns, offsets).to_matrix(words)
    totals = np.asarray(counts.sum(axis=1)).ravel()
    smoothed = totals**0.75 / max((totals**0.75).sum(), 1e-9)
    expected = np.repeat(totals, np.diff(counts.indptr)) * smoothed[counts.indices]
    counts.data = np.maximum(np.log(counts.data / expected), 0).astype(np.float32)
    counts.eliminate_zeros()
    factors = column_factors(counts.T.tocsr(), dimensions, seed)
    return unit_rows(factors / np.sqrt(np.maximum(np.linalg.norm(factors, axis=0), 1e-9)))


@kernel
def _neighbours(
    ids: np.ndarray, documents: np.ndarray, places: np.ndarray, words: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weighted counts, as a CSR matrix of (words, words).

    The arrays are (tokens,). `places` lists the positions in `ids`, word by word.
    """
    columns = np.empty(2 * _REACH * len(ids), np.int32)
    values = np.empty(len(columns), np.float32)
    offsets, slots = np.zeros(words + 1, np.int64), np.full(words, -1, np.int64)
    size = done = 0
    for word in range(words):
        while done < len(places) and ids[places[done]] == word:
            at = places[done]
            done += 1
            for near in range(max(at - _REACH, 0), min(at + _REACH + 1, len(ids))):
                if near != at and documents[near] == documents[at]:
                    if slots[ids[near]] < offsets[word]:
                        slots[ids[near]], columns[size], values[size] = size, ids[near], 0
                        size += 1
                    values[slots[ids[near]]] += 1 / abs(near - at)
        offsets[word + 1] = size
    return values[:size], columns[:size], offsets
