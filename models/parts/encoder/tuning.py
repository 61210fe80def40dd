"""Train an encoder's layers further, with a cosine head and plain cross-entropy."""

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
from docsort.models.parts.encoder.batches import examples, plan_batches
from docsort.models.parts.encoder.checkpoint import Checkpoint
from docsort.models.parts.encoder.graph import sentence_vectors, symbolic_inputs
from docsort.models.parts.encoder.subwords import Windows
from docsort.models.targets import Targets

_LEARNING_RATE = 8e-5
_WARM_UP = 0.1  # The share of the steps over which the rate rises. It then falls to zero.
_COSINE_SCALE = 10.0
_MOST_RATES = 400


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
            self._model.compile(optimizer, log_loss(targets), jit_compile=not on_tensorflow())
            optimizer.build(self._model.trainable_variables)

    def tune(self, windows: Windows, vectors: np.ndarray, rows: np.ndarray, epochs: int) -> Weights:
        """Learn from `rows`. The head starts at the class means of their frozen `vectors`."""
        targets, centre = self._targets, vectors[rows].mean(axis=0)
        batches = list(
            plan_batches(rows, windows.tokens, epochs, np.random.default_rng(self._seed))
        )
        # On JAX a callback can change the rate only between epochs, so Keras is given short ones.
        optimizer, stride = self._model.optimizer, -(-len(batches) // _MOST_RATES)
        rates = len(batches) // stride
        with self._placement(), track("Tuning the encoder", rates) as advance:

            def learning_rate(done: int, last_rate: float) -> float:
                advance(1)
                share = min((done + 1) / _WARM_UP, (rates - done) / (1 - _WARM_UP)) / rates
                return _LEARNING_RATE * min(share, 1)

            start = {
                "centre": [np.eye(len(centre)), -centre],
                "head": _class_means(vectors[rows] - centre, targets.take(rows)),
            }
            set_weights(self._model, self._pretrained | start)
            for variable in optimizer.variables:
                variable.assign(keras.ops.zeros(variable.shape, variable.dtype))
            self._model.fit(
                examples(windows, targets, batches),
                epochs=rates,
                steps_per_epoch=stride,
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
