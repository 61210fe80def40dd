"""Among very many classes, fit each against only the rows that it could be taken for."""

from typing import TYPE_CHECKING

import numpy as np

from docsort.features.kernels.sparse import SparseRows
from docsort.models.parts.linear.column_sums import column_sums

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_QUERY_FEATURES = 200
_FEWEST_HARD, _HARD_A_POSITIVE = 200, 10


class HardNegatives:
    """The others lie far beyond the margin, where they would hardly move the weights."""

    def __init__(self, matrix: csr_matrix) -> None:
        self._by_feature = SparseRows.of(matrix.T.tocsr())

    def shortlist(self, positive: np.ndarray, query: np.ndarray, seed: int) -> np.ndarray:
        """The `positive` rows, the others most like the vector `query`, and some at random."""
        count = max(_FEWEST_HARD, _HARD_A_POSITIVE * int(positive.sum()))
        if 2 * count >= len(positive):
            return np.arange(len(positive))
        features = _largest(query, _QUERY_FEATURES)
        likeness = column_sums(*self._by_feature, features, query, len(positive))[0]
        chosen = positive.copy()
        chosen[_largest(likeness * ~positive, count)] = True
        chosen[np.random.default_rng(seed).integers(len(chosen), size=count // 2)] = True
        return np.flatnonzero(chosen)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of up to `count` that are above zero."""
    places = np.flatnonzero(values > 0)
    if len(places) <= count:
        return places
    return places[np.argpartition(values[places], -count)[-count:]]
