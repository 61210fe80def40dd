"""Two-class fits on weighted rows, by scikit-learn: the official LIBLINEAR has no such weights."""

import numpy as np
from scipy.sparse import csr_matrix, diags
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import add_dummy_feature, normalize
from sklearn.svm import LinearSVC

_GRADIENT_TOLERANCE = 1e-6


class WeightedProblem:
    """As `Problem`, but it copies its rows for each fit, and cannot go on from a `start`."""

    def __init__(self, matrix: csr_matrix, row_weights: np.ndarray) -> None:
        self._matrix, self._row_weights = matrix, row_weights

    def solve(
        self,
        rows: np.ndarray,
        positive: np.ndarray,
        scales: np.ndarray | None,
        loss: str,
        costs: tuple[float, float],
        tolerance: float,
        start: np.ndarray | None = None,
    ) -> np.ndarray:
        if loss == "svm":
            model = LinearSVC(dual=False, tol=tolerance, fit_intercept=False, random_state=0)
        else:
            model = LogisticRegression(
                solver="newton-cg", tol=_GRADIENT_TOLERANCE, fit_intercept=False
            )
        weights = self._row_weights[rows] * np.where(positive, costs[0], costs[1])
        own = self._matrix[rows]
        if scales is not None:
            own = normalize(own @ diags(scales))
        # The bias is a first column, so that it is penalised as in LIBLINEAR.
        model.fit(add_dummy_feature(own.astype(float)), positive, weights)
        return np.roll(model.coef_[0], -1)
