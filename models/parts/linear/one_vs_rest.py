"""Fit a linear model with LIBLINEAR, one class against the rest."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from docsort.features.kernels.native import core_count, in_parallel, kernel
from docsort.models.parts.linear.liblinear_problem import Problem
from docsort.models.parts.linear.model import LinearModel
from docsort.models.parts.linear.spec import LinearSpec
from docsort.models.targets import Targets

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from docsort.models.parts.linear.weighted_problem import WeightedProblem

_SMOOTHING = 0.02
_WARM_TOLERANCE = 0.3  # A good start may meet the usual one before the new rows have had any say.
_ENTRIES_IN_MEMORY = 150_000_000  # Each thread needs its own copy of the matrix, at 16 bytes each.


class OneVsRest:
    """Fits on any rows of `matrix`. A column needs `minimum` of them, or it is left unused."""

    def __init__(
        self, spec: LinearSpec, matrix: "csr_matrix", targets: Targets, minimum: np.ndarray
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
        idle = [self._problem() for _ in range(max(threads, 1))]

        def solve(place: int) -> None:
            label = self.classes[place]
            positive = self._targets.indicators[rows, label]
            if self._spec.naive_bayes:
                inside = self._column_sums(rows[positive])[0]
                scales[place] = naive_bayes_scales(inside, totals - inside, used)
            advance(1)
            if positive.all() or not positive.any():
                solution[place, :-1], solution[place, -1] = 0, 1 if positive.any() else -1
                return
            problem = idle.pop()
            problem.fill(scales[place] if self._spec.naive_bayes else None)
            solution[place] = problem.solve(
                rows,
                positive,
                loss=self._spec.loss,
                costs=self._costs(label, cost),
                tolerance=self._spec.tolerance * (1 if start is None else _WARM_TOLERANCE),
                start=None if start is None else start[place].astype(np.float64),
            )
            idle.append(problem)

        in_parallel(solve, range(len(self.classes)), len(idle))
        return self._model(solution, scales), solution

    def _problem(self) -> "Problem | WeightedProblem":
        if (self._targets.row_weights == 1).all():
            return Problem(self._matrix)
        from docsort.models.parts.linear.weighted_problem import WeightedProblem

        return WeightedProblem(self._matrix, self._targets.row_weights)

    def _column_sums(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matrix = self._matrix
        return _column_sums(
            matrix.data,
            matrix.indices,
            matrix.indptr,
            rows,
            self._targets.row_weights,
            matrix.shape[1],
        )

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


@kernel
def _column_sums(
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
