"""Keras callbacks on a run. On every path, they see the compiled stock model."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np

from docsort.models.parts.cnn.graphs import load_network, network_of
from docsort.models.parts.cnn.objective import compiled_model
from docsort.models.parts.cnn.run import Run

_KERAS_NAMES = {"validation_loss": "val_loss", "validation_accuracy": "val_accuracy"}


class Callbacks:
    """The model's weights are current at the end of an epoch, and changes made then are kept.

    Its learning rate and `stop_training` are read after every step.
    """

    def __init__(self, callbacks: Sequence[Any], run: Run, epochs: int, seed: int) -> None:
        self._run, batches = run, run.loop.batches
        with run.loop.hardware.placement():
            self._model = compiled_model(
                run.network(), batches.schedule, batches.targets.multilabel, seed
            )
        self._model.stop_training = False
        self._list = keras.callbacks.CallbackList(
            list(callbacks), True, model=self._model, epochs=epochs, steps=run.steps, verbose=0
        )
        self._logs: dict[str, float] = {}
        self._list.on_train_begin()

    @property
    def stopped(self) -> bool:
        return bool(self._model.stop_training)

    def train_epoch(self, epoch: int, advance: Callable[[int], None]) -> float:
        """Gives the mean loss. Epochs count from 0."""
        step, steps = 0, self._run.steps

        def after_step(taken: int, loss: float) -> bool:
            nonlocal step
            advance(taken)
            self._list.on_train_batch_end(step, {"loss": loss})
            if (step := step + 1) < steps and not self.stopped:
                self._begin_step(step)
            return self.stopped

        self._list.on_epoch_begin(epoch)
        self._begin_step(0)
        return self._run.epoch(after_step, every_step=True)

    def end_epoch(self, epoch: int, figures: dict[str, float]) -> None:
        self._logs = {_KERAS_NAMES.get(name, name): value for name, value in figures.items()}
        self._share_weights(lambda: self._list.on_epoch_end(epoch, self._logs))

    def end(self) -> None:
        self._share_weights(lambda: self._list.on_train_end(self._logs))

    def _begin_step(self, step: int) -> None:
        self._list.on_train_batch_begin(step)
        self._run.loop.optimizer.learning_rate = float(self._model.optimizer.learning_rate)

    def _share_weights(self, call: Callable[[], None]) -> None:
        load_network(self._model, self._run.network())
        before = self._model.get_weights()
        call()
        if not all(map(np.array_equal, before, self._model.get_weights(), strict=True)):
            self._run.load(network_of(self._model, self._run.loop.architecture))
