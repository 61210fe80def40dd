"""Fit a linear model with LIBLINEAR, one class against the rest."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from docsort.features.kernels.native import core_count, in_parallel
from docsort.features.kernels.sparse import SparseRows
from docsort.models.parts.linear.column_sums import column_sums
from docsort.models.parts.linear.liblinear_problem import Problem
from docsort.models.parts.linear.model import LinearModel
from docsort.models.parts.linear.negatives import HardNegatives
from docsort.models.parts.linear.spec import LinearSpec
from docsort.models.targets import Targets

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from docsort.models.parts.linear.weighted_problem import WeightedProblem

_SMOOTHING = 0.02
_MANY_CLASSES = 400
_WARM_TOLERANCE = 0.3  # A good start may meet the usual one before the new rows have had any say.
_ENTRIES_IN_MEMORY = 150_000_000  # Each thread needs its own copy of the matrix, at 16 bytes each.


class OneVsRest:
    """Fits on any rows of `matrix`. A column needs `minimum` of them, or it is left unused."""

    def __init__(
        self, spec: LinearSpec, matrix: csr_matrix, targets: Targets, minimum: np.ndarray
    ) -> None:
        self._spec, self._matrix, self._targets, self._minimum = spec, matrix, targets, minimum
        self._binary = targets.classes == 2 and not targets.multilabel
        self.classes = [1] if self._binary else list(range(targets.classes))

    def fit(
        self,
        rows: np.ndarray,
        cost: float,
        start: np.ndarray | None,
        advance: Callable[[int], None],
    ) -> tuple[LinearModel, np.ndarray]:
        """The model, and the solver's own weights, which a later fit can `start` from."""
        width = self._matrix.shape[1]
        solution = np.empty((len(self.classes), width + 1), np.float32)
        scales = np.ones((len(self.classes), width), np.float32)
        totals, documents = self._column_sums(rows)
        used = documents >= self._minimum
        threads = min(core_count(), len(self.classes), _ENTRIES_IN_MEMORY // (self._matrix.nnz + 1))
        many = self._spec.loss == "svm" and len(self.classes) >= _MANY_CLASSES
        mining = HardNegatives(self._matrix[rows]) if many else None
        idle = [self._problem() for _ in range(max(threads, 1))]
        by_class = np.ascontiguousarray(self._targets.indicators[rows].T)

        def solve(place: int) -> None:
            label = self.classes[place]
            own, positive = rows, by_class[label]
            inside = self._column_sums(rows[positive])[0]
            if self._spec.naive_bayes:
                scales[place] = naive_bayes_scales(inside, totals - inside, used)
            advance(1)
            if positive.all() or not positive.any():
                solution[place, :-1], solution[place, -1] = 0, 1 if positive.any() else -1
                return
            if mining:
                listed = mining.shortlist(positive, inside * np.square(scales[place]), label)
                own, positive = rows[listed], positive[listed]
            problem = idle.pop()
            solution[place] = problem.solve(
                own,
                positive,
                scales[place] if self._spec.naive_bayes else None,
                loss=self._spec.loss,
                costs=self._costs(label, cost),
                tolerance=self._spec.tolerance * (1 if start is None else _WARM_TOLERANCE),
                start=None if start is None else start[place].astype(np.float64),
            )
            idle.append(problem)

        in_parallel(solve, range(len(self.classes)), len(idle))
        return self._model(solution, scales), solution

    def _problem(self) -> Problem | WeightedProblem:
        matrix, weights = self._matrix, self._targets.row_weights
        if (weights == 1).all():
            return Problem(matrix)
        from docsort.models.parts.linear.weighted_problem import WeightedProblem

        return WeightedProblem(matrix, weights)

    def _column_sums(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matrix = self._matrix
        return column_sums(*SparseRows.of(matrix), rows, self._targets.row_weights, matrix.shape[1])

    def _costs(self, label: int, cost: float) -> tuple[float, float]:
        weights = self._targets.class_weights
        return cost * weights[label], cost * (weights[0] if self._binary else 1)

    def _model(self, solution: np.ndarray, scales: np.ndarray) -> LinearModel:
        gain = np.array([-0.5, 0.5] if self._binary else [1] * len(self.classes), np.float32)
        squares = _halves(np.square(scales)) if self._spec.naive_bayes else None
        return LinearModel(
            _halves(solution[:, :-1] * scales), gain, gain * solution[:, -1], squares
        )


def _halves(by_class: np.ndarray) -> np.ndarray:
    """(features, classes) in float16. Subnormals change no answer, and are slow to multiply."""
    normal = by_class * (np.abs(by_class) >= np.finfo(np.float16).smallest_normal)
    return normal.T.astype(np.float16, order="C")


def naive_bayes_scales(inside: np.ndarray, outside: np.ndarray, used: np.ndarray) -> np.ndarray:
    """sqrt|ln(p / q)|, where p and q are a column's smoothed shares in and outside the class."""
    p, q = (np.maximum(sums, 0) + np.float32(_SMOOTHING) for sums in (inside, outside))
    return np.sqrt(np.abs(np.log(p / q * (q.sum() / p.sum())))) * used
