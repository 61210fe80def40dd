"""A trained linear model as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from docsort.features.kernels.sparse import SparseRows, sampled_product
from docsort.models.parts.linear.sums import interleave, linear_sums

SMALLEST_SQUARE = 1e-12


@dataclass
class LinearModel:
    """logits = gain * (x @ kernel) / sqrt(x² @ squares) + bias.

    With `squares`, each class sees `x` with its columns scaled and then at length 1: `kernel` holds
    scale * weight, and `squares` holds scale². Without, there is no division. Both are float16, and
    have one column when there are two exclusive classes.
    """

    kernel: np.ndarray
    gain: np.ndarray
    bias: np.ndarray
    squares: np.ndarray | None = None

    @property
    def weights(self) -> list[np.ndarray]:
        """In the order of the Keras layer."""
        return [w for w in (self.kernel, self.gain, self.bias, self.squares) if w is not None]

    @classmethod
    def from_weights(cls, weights: list[np.ndarray]) -> "LinearModel":
        kernel, gain, bias, *squares = weights
        return cls(kernel, gain, bias, squares[0] if squares else None)

    def __reduce__(self) -> tuple[Any, ...]:
        return LinearModel.from_weights, (self.weights,)

    def forward(self, rows: SparseRows) -> tuple[np.ndarray, np.ndarray]:
        """The (documents, classes) logits, and the scales that multiplied `x @ kernel` in them."""
        sums, scales = linear_sums(rows.values, rows.columns, rows.offsets, self._table), self.gain
        if self.squares is not None:
            scales = scales / np.sqrt(np.maximum(sums[:, 1], SMALLEST_SQUARE))
        return scales * sums[:, 0] + self.bias, scales

    def terms(self, rows: SparseRows, directions: np.ndarray) -> np.ndarray:
        """What each entry of `rows` adds to `(x @ kernel) · direction`, for its own document's."""
        if self.kernel.shape[1] == 1:
            directions = directions.sum(axis=1, keepdims=True)
        weights = sampled_product(directions, self._wide_kernel, rows.columns, rows.offsets)
        return rows.values * weights

    @cached_property
    def _table(self) -> np.ndarray:
        return interleave([w for w in (self.kernel, self.squares) if w is not None])

    @cached_property
    def _wide_kernel(self) -> np.ndarray:
        return self.kernel.astype(np.float32)
