"""Train an encoder's layers further, with a cosine head and plain cross-entropy."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import keras
import numpy as np

from docsort.common.progress import track
from docsort.features.vectors import unit_rows
from docsort.models.devices import on_cpu, on_tensorflow, uses_a_gpu
from docsort.models.keras_losses import log_loss
from docsort.models.keras_weights import get_weights, set_weights
from docsort.models.parts.base import Weights
from docsort.models.parts.encoder.checkpoint import Checkpoint
from docsort.models.parts.encoder.graph import sentence_vectors, symbolic_inputs
from docsort.models.parts.encoder.subwords import INPUTS, Windows
from docsort.models.targets import Targets

_LEARNING_RATE = 8e-5
_WARM_UP = 0.1  # The share of the steps over which the rate rises. It then falls to zero.
_BATCH_SIZE = 16
_TOKENS_A_BATCH = 2048  # Fewer long documents share a batch, which bounds the memory.
_COSINE_SCALE = 10.0


class Tuner:
    """One compiled graph, for any number of runs from the pretrained weights.

    The tables of pieces and positions stay frozen: changed rows would show which words were read.
    """

    def __init__(self, checkpoint: Checkpoint, targets: Targets, device: str, seed: int) -> None:
        self._pretrained, self._targets, self._seed = checkpoint.weights, targets, seed
        self._on_gpu = uses_a_gpu(device)
        if self._on_gpu and on_tensorflow():
            import tensorflow as tf

            tf.config.experimental.enable_op_determinism()
        with self._placement():
            inputs, width = symbolic_inputs(), checkpoint.architecture.width
            vectors = sentence_vectors(checkpoint.architecture, inputs)
            centre = keras.layers.Dense(width, name="centre", trainable=False, dtype="float32")
            head = keras.layers.Dense(targets.classes, name="head", dtype="float32")
            logits = head(keras.layers.UnitNormalization(dtype="float32")(centre(vectors)))
            self._model = keras.Model(inputs, logits)
            optimizer = keras.optimizers.Adam(_LEARNING_RATE)
            self._model.compile(optimizer, log_loss(targets), jit_compile=False)
            optimizer.build(self._model.trainable_variables)

    def tune(self, windows: Windows, vectors: np.ndarray, rows: np.ndarray, epochs: int) -> Weights:
        """Learn from `rows`. The head starts at the class means of their frozen `vectors`."""
        import tensorflow as tf

        targets, centre = self._targets, vectors[rows].mean(axis=0)
        batches = list(_batches(rows, windows.tokens, epochs, np.random.default_rng(self._seed)))
        steps, optimizer = len(batches), self._model.optimizer

        def examples() -> Iterator[tuple[Any, ...]]:
            for own in batches:
                yield windows.take(own).padded(), targets.indicators[own], targets.row_weights[own]

        signature = (
            {name: tf.TensorSpec(shape, dtype) for name, (dtype, shape) in INPUTS.items()},
            tf.TensorSpec((None, targets.classes), "float32"),
            tf.TensorSpec((None,), "float32"),
        )
        with self._placement(), track("Tuning the encoder", steps) as advance:

            def learning_rate(step: int, last_rate: float) -> float:
                advance(1)
                share = min((step + 1) / _WARM_UP, (steps - step) / (1 - _WARM_UP)) / steps
                return _LEARNING_RATE * min(share, 1)

            start = {
                "centre": [np.eye(len(centre)), -centre],
                "head": _class_means(vectors[rows] - centre, targets.take(rows)),
            }
            set_weights(self._model, self._pretrained | start)
            for variable in optimizer.variables:
                variable.assign(keras.ops.zeros(variable.shape, variable.dtype))
            self._model.fit(
                tf.data.Dataset.from_generator(examples, output_signature=signature),
                epochs=steps,  # On JAX, a callback can change the rate only between epochs.
                steps_per_epoch=1,
                callbacks=[keras.callbacks.LearningRateScheduler(learning_rate)],
                shuffle=False,
                verbose=0,
            )
            tuned = get_weights(self._model)
        return {name: tuned[name] for name in self._pretrained}

    def _placement(self) -> AbstractContextManager[Any]:
        return nullcontext() if self._on_gpu else on_cpu()


def _class_means(points: np.ndarray, targets: Targets) -> list[np.ndarray]:
    sizes = targets.indicators.sum(axis=0)
    odds = (sizes + 1) / (len(targets) - sizes + 1)
    bias = np.log(odds) if targets.multilabel else np.zeros(targets.classes)
    return [_COSINE_SCALE * unit_rows(targets.indicators.T @ points).T, bias]


def _batches(
    rows: np.ndarray, tokens: np.ndarray, epochs: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Rows of about one length, so that little of a batch is padding."""
    for _ in range(epochs):
        order = rows[np.argsort(tokens[rows] * rng.uniform(0.85, 1.15, len(rows)))]
        filled = np.maximum(tokens[order] / _TOKENS_A_BATCH, 1 / _BATCH_SIZE).cumsum()
        places = np.ceil(filled / filled[-1] * np.ceil(filled[-1]))
        batches = np.split(order, np.flatnonzero(np.diff(places)) + 1)
        yield from (batches[i] for i in rng.permutation(len(batches)))
