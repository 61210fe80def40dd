"""`LinearModel` as a Keras layer."""

from typing import Any

import keras

from docsort.models.parts.linear.model import SMALLEST_SQUARE


@keras.saving.register_keras_serializable("docsort.layers")
class LinearScores(keras.layers.Layer):
    """Takes a CSR matrix as `[values, columns, offsets]`, and gives (documents, classes) logits."""

    def __init__(self, shapes: list[list[int]], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False
        self.shapes = [tuple(shape) for shape in shapes]

    def build(self, input_shape: Any) -> None:
        for shape, name in zip(self.shapes, ("kernel", "gain", "bias", "squares"), strict=False):
            dtype = "float16" if len(shape) == 2 else "float32"
            self.add_weight(
                shape=shape, initializer="zeros", dtype=dtype, name=name, trainable=False
            )

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"shapes": [list(shape) for shape in self.shapes]}

    def compute_output_spec(self, inputs: Any) -> keras.KerasTensor:
        return keras.KerasTensor((None, *self.shapes[1]))

    def call(self, inputs: list[Any]) -> Any:
        import tensorflow as tf  # Only running it needs that backend; building and saving do not.

        values, columns, offsets = inputs
        used, local = tf.unique(columns, out_idx=tf.int64)
        places = tf.stack([tf.ragged.row_splits_to_segment_ids(offsets), local], axis=1)
        shape = tf.cast([tf.size(offsets) - 1, tf.size(used)], tf.int64)

        def times(entries: tf.Tensor, table: keras.Variable) -> tf.Tensor:
            rows = tf.cast(tf.gather(table.value, used), tf.float32)
            return tf.sparse.sparse_dense_matmul(tf.SparseTensor(places, entries, shape), rows)

        kernel, gain, bias, *squares = self.weights
        sums = times(values, kernel)
        if squares:
            sums /= tf.sqrt(tf.maximum(times(tf.square(values), squares[0]), SMALLEST_SQUARE))
        return sums * gain + bias
