"""A linear model that stores only the weights that matter, in a byte each."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from docsort.features.kernels.ragged import offsets_of
from docsort.features.kernels.sparse import SparseRows
from docsort.models.parts.linear.minifloats import LEVELS, decode
from docsort.models.parts.linear.model import LinearModel, scaled_logits
from docsort.models.parts.linear.sums import cell_sums, cell_terms

_FEW_COLUMNS = 48  # Up to here, whole rows are quicker to add than lists of cells.


@dataclass
class PrunedModel:
    """A `LinearModel` whose tables are of rank 1, but for some cells.

    Outside those, kernel[f, c] = feature_weights[f], and
    squares[f, c] = feature_squares[f] * class_squares[c]. Cells are listed feature by feature.
    The weights and squares are `minifloats`.
    """

    gain: np.ndarray
    bias: np.ndarray
    class_squares: np.ndarray
    feature_weights: np.ndarray
    feature_squares: np.ndarray
    cell_counts: np.ndarray  # For each feature.
    cell_classes: np.ndarray
    cell_weights: np.ndarray
    cell_squares: np.ndarray

    @property
    def weights(self) -> list[np.ndarray]:
        """In the order of the Keras layer."""
        return [getattr(self, field.name) for field in fields(self)]

    @classmethod
    def from_weights(cls, weights: list[np.ndarray], features: int, classes: int) -> PrunedModel:
        """Raises ValueError unless every cell lies inside the tables."""
        model = cls(*weights)
        columns = len(model.class_squares)
        expected = layout(features, classes, columns, int(model.cell_counts.sum()))
        if (
            [(array.shape, array.dtype.name) for array in weights] != expected
            or (columns != classes and (columns, classes) != (1, 2))
            or min(model.cell_counts.min(initial=0), model.cell_classes.min(initial=0)) < 0
            or model.cell_classes.max(initial=0) >= columns
        ):
            raise ValueError("its weights do not match its vocabulary and labels")
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return PrunedModel, tuple(self.weights)

    def forward(self, rows: SparseRows) -> tuple[np.ndarray, np.ndarray]:
        """As `LinearModel.forward`."""
        if len(self.class_squares) <= _FEW_COLUMNS:
            return self._dense.forward(rows)
        return scaled_logits(cell_sums(*rows, *self._lists), self.gain, self.bias)

    def terms(self, rows: SparseRows, directions: np.ndarray) -> np.ndarray:
        """As `LinearModel.terms`."""
        if len(self.class_squares) <= _FEW_COLUMNS:
            return self._dense.terms(rows, directions)
        return cell_terms(*rows, *self._lists[:-1], directions.astype(np.float32))

    def dense(self) -> LinearModel:
        columns, features = len(self.class_squares), self.cell_features()
        products = np.outer(LEVELS, decode(self.class_squares)).astype(np.float16)
        kernel = np.repeat(decode(self.feature_weights, np.float16)[:, None], columns, axis=1)
        squares = products.take(self.feature_squares.view(np.uint8), axis=0)
        cells = features * columns + self.cell_classes
        kernel.put(cells, decode(self.cell_weights, np.float16))
        squares.put(cells, decode(self.cell_squares, np.float16))
        return LinearModel(kernel, self.gain, self.bias, squares)

    def keras_layer(self, **options: Any) -> Any:
        from docsort.models.parts.linear.layer import PrunedScores

        sized = self.cell_counts, self.bias, self.class_squares, self.cell_classes
        return PrunedScores(*map(len, sized), **options)

    def cell_features(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.cell_counts)), self.cell_counts)

    @cached_property
    def _dense(self) -> LinearModel:
        return self.dense()

    @cached_property
    def _lists(self) -> tuple[np.ndarray, ...]:
        """The arguments of `cell_sums`."""
        by_feature = np.column_stack([decode(self.feature_weights), decode(self.feature_squares)])
        by_class, classes = decode(self.class_squares), self.cell_classes.astype(np.uint16)
        estimates = by_feature[self.cell_features()]
        estimates[:, 1] *= by_class[classes]
        by_cell = np.column_stack([decode(self.cell_weights), decode(self.cell_squares)])
        return by_feature, offsets_of(self.cell_counts), classes, by_cell - estimates, by_class


def layout(features: int, classes: int, columns: int, cells: int) -> list[tuple[tuple[int], str]]:
    """The shape and dtype of each of a `PrunedModel`'s arrays."""
    sizes = [classes, classes, columns, *[features] * 3, *[cells] * 3]
    dtypes = [*["float32"] * 2, *["int8"] * 3, *[index_type(columns)] * 2, *["int8"] * 2]
    return [((size,), dtype) for size, dtype in zip(sizes, dtypes, strict=True)]


def index_type(columns: int) -> str:
    """Of a class's number, and of a count of classes."""
    return "int8" if columns <= np.iinfo(np.int8).max else "int16"
