"""A trained linear model as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from docsort.features.kernels.sparse import SparseRows, sampled_product
from docsort.models.parts.base import check_floats, check_shapes
from docsort.models.parts.linear.sums import linear_sums, paired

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
    def from_weights(cls, weights: list[np.ndarray], features: int, classes: int) -> LinearModel:
        """Raises ValueError unless they suit those sizes."""
        one_column = classes == 2 and weights[0].shape[1:] == (1,)
        table = (features, 1 if one_column else classes)
        shapes: list[tuple[int, ...]] = [table, (classes,), (classes,), table]
        check_floats({"": weights})
        check_shapes({"": weights}, {"": shapes[: max(len(weights), 3)]})
        return cls(*weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return LinearModel, tuple(self.weights)

    def dense(self) -> LinearModel:
        return self

    def keras_layer(self, **options: Any) -> Any:
        from docsort.models.parts.linear.layer import LinearScores

        return LinearScores([list(array.shape) for array in self.weights], **options)

    def forward(self, rows: SparseRows) -> tuple[np.ndarray, np.ndarray]:
        """The (documents, classes) logits, and the scales that multiplied `x @ kernel` in them."""
        sums = linear_sums(*rows, self._table)
        if self.squares is None:
            sums[:, 1] = 1
        return scaled_logits(sums, self.gain, self.bias)

    def terms(self, rows: SparseRows, directions: np.ndarray) -> np.ndarray:
        """What each entry of `rows` adds to `(x @ kernel) · direction`, for its own document's."""
        if self.kernel.shape[1] == 1:
            directions = directions.sum(axis=1, keepdims=True)
        weights = sampled_product(directions, self._wide_kernel, rows.columns, rows.offsets)
        return rows.values * weights

    @cached_property
    def _table(self) -> np.ndarray:
        return paired(self.kernel, self.squares)

    @cached_property
    def _wide_kernel(self) -> np.ndarray:
        return self.kernel.astype(np.float32)


def scaled_logits(
    sums: np.ndarray, gain: np.ndarray, bias: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`forward`'s results, from (documents, 2, classes) of x @ kernel and x² @ squares."""
    scales = gain / np.sqrt(np.maximum(sums[:, 1], SMALLEST_SQUARE))
    return scales * sums[:, 0] + bias, scales
