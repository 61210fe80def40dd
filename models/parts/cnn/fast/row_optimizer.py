"""Keras' Adadelta and RMSprop, on only the rows of a matrix that have a gradient.

Under both, a zero gradient leaves a weight alone and multiplies its accumulators by rho. A row
that sat out n steps catches up with rho^n, so the result is that of the dense optimizer.
"""

import keras
import numpy as np

from docsort.features.kernels.native import in_parallel, kernel, prefetch, threads_for
from docsort.features.kernels.ragged import even_sections
from docsort.features.kernels.sparse import SparseRows, add_rows

_ACCUMULATORS = {keras.optimizers.RMSprop: 1, keras.optimizers.Adadelta: 2}
_FLOOR = np.float32(1e-30)  # Far below epsilon, and keeps decaying accumulators from denormals.
_WORTH_A_THREAD = 1 << 22  # Multiplications.
_ROW_COST = 12  # Updating a row costs about as much as this many terms of its gradient.


class RowOptimizer:
    """Updates `weights` in place. `l2` penalises every row, so all must be in every step."""

    def __init__(
        self, weights: np.ndarray, optimizer: keras.optimizers.Optimizer, l2: float = 0.0
    ) -> None:
        slots = _ACCUMULATORS[type(optimizer)]
        self._weights = weights
        self._state = np.zeros((len(weights), slots, weights.shape[1]), np.float32)
        self._last_steps = np.zeros(len(weights), np.int64)
        self._rho, self._epsilon = np.float32(optimizer.rho), np.float32(optimizer.epsilon)
        self._decay = np.float32(2 * l2)
        self._step = 0

    def step(
        self, rate: np.float32, rows: np.ndarray, factors: SparseRows, source: np.ndarray
    ) -> None:
        """One step, in which the gradient of `weights[rows]` is `factors @ source`."""
        self._step += 1
        values, columns, offsets = factors

        def run(section: tuple[int, int]) -> None:
            _step(
                self._weights,
                self._state,
                self._last_steps,
                self._step,
                rate,
                self._rho,
                self._epsilon,
                self._decay,
                rows[slice(*section)],
                values,
                columns,
                offsets[section[0] :],
                source,
            )

        costs = offsets + _ROW_COST * np.arange(len(offsets))
        threads = threads_for(costs[-1] * source.shape[1], _WORTH_A_THREAD)
        in_parallel(run, even_sections(costs, threads))


@kernel
def _step(
    weights: np.ndarray,
    state: np.ndarray,
    last_steps: np.ndarray,
    step: int,
    rate: np.float32,
    rho: np.float32,
    epsilon: np.float32,
    decay: np.float32,
    rows: np.ndarray,
    values: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    source: np.ndarray,
) -> None:
    """v = rho v + (1 - rho) g². RMSprop moves by rate g / sqrt(v + eps).

    Adadelta moves by rate d, where d = g sqrt((u + eps) / (v + eps)); u = rho u + (1 - rho) d².
    `weights` is (n, width), `state` (n, 1 or 2, width) for v and u, and `last_steps` (n,). The
    gradient of `weights[rows]` is a CSR matrix of (rows, k) times (k, width) `source`.
    """
    width, slots, fresh = weights.shape[1], state.shape[1], np.float32(1) - rho
    gradient = np.empty(width, np.float32)
    for k in range(len(rows)):
        row, start, stop = rows[k], offsets[k], offsets[k + 1]
        if start == stop and decay == 0:
            continue
        for line in range(0, slots * width, 16):
            prefetch(state, row * np.int64(slots * width) + line)
        w, v, u = weights[row], state[row, 0], state[row, slots - 1]
        for i in range(width):
            gradient[i] = decay * w[i]
        add_rows(gradient, values[start:stop], columns[start:stop], source)
        idle = np.float32(max(np.float64(rho) ** (step - 1 - last_steps[row]), 1e-30))
        kept = idle * rho
        last_steps[row] = step
        if slots == 1:
            for i in range(width):
                g = gradient[i]
                v[i] = max(kept * v[i] + fresh * g * g, _FLOOR)
                w[i] -= rate * g / np.sqrt(v[i] + epsilon)
        else:
            for i in range(width):
                g = gradient[i]
                v[i] = max(kept * v[i] + fresh * g * g, _FLOOR)
                d = g * np.sqrt((idle * u[i] + epsilon) / (v[i] + epsilon))
                u[i] = max(kept * u[i] + fresh * d * d, _FLOOR)
                w[i] -= rate * d
