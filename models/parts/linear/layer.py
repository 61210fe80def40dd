"""`LinearModel` and `PrunedModel` as Keras layers."""

from dataclasses import fields
from typing import Any

import keras

from docsort.models.parts.linear.minifloats import LEVELS
from docsort.models.parts.linear.model import SMALLEST_SQUARE
from docsort.models.parts.linear.pruned import PrunedModel, layout


class _SparseScores(keras.layers.Layer):
    """Takes a CSR matrix as `[values, columns, offsets]`, and gives (documents, classes) logits."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False

    def compute_output_spec(self, inputs: Any) -> keras.KerasTensor:
        return keras.KerasTensor((None, *self._named("bias").shape))

    def call(self, inputs: list[Any]) -> Any:
        import tensorflow as tf  # Only running it needs that backend; building and saving do not.

        values, columns, offsets = inputs
        used, local = tf.unique(columns, out_idx=tf.int64)
        places = tf.stack([tf.ragged.row_splits_to_segment_ids(offsets), local], axis=1)
        shape = tf.cast([tf.size(offsets) - 1, tf.size(used)], tf.int64)

        def times(entries: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
            return tf.sparse.sparse_dense_matmul(tf.SparseTensor(places, entries, shape), rows)

        kernel, *squares = self._rows(used)
        sums = times(values, kernel)
        if squares:
            sums /= tf.sqrt(tf.maximum(times(tf.square(values), squares[0]), SMALLEST_SQUARE))
        return sums * self._named("gain") + self._named("bias")

    def _rows(self, features: Any) -> list[Any]:
        """Those of the kernel, and of any squares."""
        raise NotImplementedError

    def _add(self, name: str, shape: tuple[int, ...], dtype: str) -> None:
        self.add_weight(shape=shape, initializer="zeros", dtype=dtype, name=name, trainable=False)

    def _named(self, name: str) -> Any:
        return next(weight for weight in self.weights if weight.name == name)


@keras.saving.register_keras_serializable("docsort.layers")
class LinearScores(_SparseScores):
    def __init__(self, shapes: list[list[int]], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.shapes = [tuple(shape) for shape in shapes]

    def build(self, input_shape: Any) -> None:
        for shape, name in zip(self.shapes, ("kernel", "gain", "bias", "squares"), strict=False):
            self._add(name, shape, "float16" if len(shape) == 2 else "float32")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"shapes": [list(shape) for shape in self.shapes]}

    def _rows(self, features: Any) -> list[Any]:
        tables = [weight.value for weight in self.weights if weight.ndim == 2]
        return [keras.ops.cast(keras.ops.take(t, features, axis=0), "float32") for t in tables]


@keras.saving.register_keras_serializable("docsort.layers")
class PrunedScores(_SparseScores):
    def __init__(
        self, features: int, classes: int, columns: int, cells: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.features, self.classes, self.columns, self.cells = features, classes, columns, cells

    def build(self, input_shape: Any) -> None:
        arrays = layout(self.features, self.classes, self.columns, self.cells)
        for field, (shape, dtype) in zip(fields(PrunedModel), arrays, strict=True):
            self._add(field.name, shape, dtype)

    def _rows(self, features: Any) -> list[Any]:
        import tensorflow as tf

        def whole(name: str) -> tf.Tensor:
            return tf.cast(self._named(name).value, tf.int32)

        def decoded(name: str, wanted: tf.Tensor) -> tf.Tensor:
            codes = tf.cast(tf.gather(self._named(name).value, wanted), tf.int32)
            return tf.gather(LEVELS, codes % len(LEVELS))

        ends = tf.gather(tf.cumsum(whole("cell_counts")), features)
        cells = tf.ragged.range(ends - tf.gather(whole("cell_counts"), features), ends)
        classes = tf.cast(tf.gather(self._named("cell_classes").value, cells.values), tf.int64)
        places = tf.stack([cells.value_rowids(), classes], axis=1)
        by_class = decoded("class_squares", tf.range(self.columns))
        return [
            tf.tensor_scatter_nd_update(
                decoded(f"feature_{name}", features)[:, None] * factors,
                places,
                decoded(f"cell_{name}", cells.values),
            )
            for name, factors in (("weights", tf.ones_like(by_class)), ("squares", by_class))
        ]
