"""The Keras layer that trains every network on the CPU."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from docsort.features.kernels.dense import empty_rows
from docsort.features.kernels.ragged import Ragged
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.fast.channel_optimizer import ChannelOptimizer
from docsort.models.parts.cnn.fast.pooling import Terms, pool, table_gradient


@keras.saving.register_keras_serializable("docsort.layers")
class WindowPool(keras.layers.Layer):
    """Embedding, parallel convolutions and max over time, before the activation.

    Takes `[ids, offsets]`, documents laid end to end, and gives (documents, filters). Any Keras
    optimizer can train it. With a `channel_optimizer` set, that holds the embedding and kernel,
    and updates them during the backward pass.
    """

    def __init__(self, architecture: dict[str, Any], words: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.architecture, self.words = Architecture(**architecture), words
        self.channel_optimizer: ChannelOptimizer | None = None
        self.supports_jit = False

    def build(self, input_shape: Any) -> None:
        embedding, kernel, bias = self.architecture.shapes(self.words, 1)["channel_0"]
        self.embedding = self.add_weight(shape=embedding, initializer="uniform", name="embedding")
        self.kernel = self.add_weight(shape=kernel, initializer="glorot_uniform", name="kernel")
        self.bias = self.add_weight(shape=bias, initializer="zeros", name="bias")

    def get_config(self) -> dict[str, Any]:
        own = {"architecture": asdict(self.architecture), "words": self.words}
        return super().get_config() | own

    def compute_output_spec(self, inputs: Any) -> keras.KerasTensor:
        return keras.KerasTensor((None, int(self.architecture.widths[0])))

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        ids, offsets = inputs
        bias = tf.convert_to_tensor(self.bias)
        if self.channel_optimizer:
            pooled = _learning(self.channel_optimizer, ids, offsets)(bias)
        else:
            words, local = tf.unique(ids)
            vectors, kernel = tf.gather(self.embedding.value, words), self.kernel.value
            pooled = _differentiable(self.architecture, local, offsets)(vectors, kernel, bias)
        return tf.ensure_shape(pooled, (None, *bias.shape))


def _learning(channel: ChannelOptimizer, ids: tf.Tensor, offsets: tf.Tensor) -> Callable[..., Any]:
    @tf.custom_gradient
    def forward(bias: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
        def backward(upstream: tf.Tensor) -> tf.Tensor:
            arguments = [upstream, channel.optimizer.learning_rate]
            gradient = tf.numpy_function(channel.backward, arguments, tf.float32)
            return tf.ensure_shape(gradient, bias.shape)

        return tf.numpy_function(channel.forward, [ids, offsets, bias], tf.float32), backward

    return forward


def _differentiable(
    architecture: Architecture, ids: tf.Tensor, offsets: tf.Tensor
) -> Callable[..., Any]:
    def outputs(table: np.ndarray, bias: np.ndarray, ids: np.ndarray, offsets: np.ndarray) -> Any:
        rows = empty_rows(*table.shape)
        rows[:] = table
        return pool(architecture, Terms.of(architecture, rows), Ragged(ids, offsets), bias)

    def gradients(
        upstream: np.ndarray,
        ends: np.ndarray,
        vectors: np.ndarray,
        kernel: np.ndarray,
        ids: np.ndarray,
        offsets: np.ndarray,
    ) -> Any:
        by_word, by_column, bias = table_gradient(
            architecture, upstream, ends, Ragged(ids, offsets), len(vectors)
        )
        return (
            by_word.to_matrix(len(kernel)) @ kernel,
            by_column.to_matrix(len(vectors)) @ vectors,
            bias,
        )

    @tf.custom_gradient
    def forward(*weights: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
        vectors, kernel, bias = weights
        table = tf.matmul(vectors, kernel, transpose_b=True)
        arguments = [table, bias, ids, offsets]
        pooled, ends = tf.numpy_function(outputs, arguments, [tf.float32, tf.int32])

        def backward(upstream: tf.Tensor) -> list[tf.Tensor]:
            arguments = [upstream, ends, vectors, kernel, ids, offsets]
            found = tf.numpy_function(gradients, arguments, [tf.float32] * 3)
            return [tf.ensure_shape(g, w.shape) for g, w in zip(found, weights, strict=True)]

        return pooled, backward

    return lambda *weights: forward(*map(tf.convert_to_tensor, weights))
