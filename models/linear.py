"""A trained linear model as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from docsort.features.kernels.sparse import sampled_product
from docsort.features.ngrams import SparseRows
from docsort.models.linear_sums import interleave, linear_sums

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
        """In the order of the Keras layer, and of the constructor."""
        return [w for w in (self.kernel, self.gain, self.bias, self.squares) if w is not None]

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, ...]]:
        return LinearModel, tuple(self.weights)

    def scaled(self, factor: np.ndarray | float, shift: np.ndarray | float = 0.0) -> "LinearModel":
        """The model whose logits are `factor * logits + shift`."""
        gain, bias = self.gain * factor, self.bias * factor + shift
        return replace(self, gain=gain.astype(np.float32), bias=bias.astype(np.float32))

    def logits(self, rows: SparseRows) -> np.ndarray:
        sums = linear_sums(*rows, self._table)
        return self._factors(sums) * sums[:, 0] + self.bias

    def terms(self, rows: SparseRows, directions: np.ndarray) -> np.ndarray:
        """What each entry of `rows` adds to `logits · direction`, for its document's direction."""
        mixes = self._factors(linear_sums(*rows, self._table)) * directions
        if self.kernel.shape[1] == 1:
            mixes = mixes.sum(axis=1, keepdims=True)
        return rows.values * sampled_product(mixes, self._wide_kernel, *rows[1:])

    def _factors(self, sums: np.ndarray) -> np.ndarray:
        """What multiplies `x @ kernel`."""
        if self.squares is None:
            return self.gain
        return self.gain / np.sqrt(np.maximum(sums[:, 1], SMALLEST_SQUARE))

    @cached_property
    def _table(self) -> np.ndarray:
        return interleave([w for w in (self.kernel, self.squares) if w is not None])

    @cached_property
    def _wide_kernel(self) -> np.ndarray:
        return self.kernel.astype(np.float32)
