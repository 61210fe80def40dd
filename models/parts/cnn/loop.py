"""Take optimizer steps. The stock loop runs on any Keras backend."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice

import keras
import numpy as np

from docsort.models.keras_losses import log_loss
from docsort.models.parts.cnn.batches import Batches
from docsort.models.parts.cnn.graphs import load_network, network_of, stock_model
from docsort.models.parts.cnn.hardware import Hardware
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.objective import keras_optimizer


class Loop(ABC):
    """Trains one network. `batches` may be replaced between epochs."""

    model: keras.Model  # To logits.
    optimizer: keras.optimizers.Optimizer

    def __init__(self, network: Network, batches: Batches, hardware: Hardware, seed: int) -> None:
        self.batches, self.hardware, self.architecture = batches, hardware, network.architecture
        self._rng, self._loss = np.random.default_rng(seed), log_loss(batches.targets)
        with hardware.placement():
            self._build(network, seed)

    def epoch(self, stride: int) -> Iterator[tuple[int, float]]:
        """One shuffled pass. Gives (steps, summed loss) after every `stride` steps."""
        batches = self.batches.epoch(self._rng)
        if keras.backend.backend() == "tensorflow":
            planned = batches
            batches = iter(self.batches.dataset(lambda: planned))
        for left in range(len(self.batches), 0, -stride):
            with self.hardware.placement():
                loss = self._take_steps(batches, steps := min(left, stride))
            yield steps, loss

    def network(self) -> Network:
        """A copy of the network as it stands."""
        return network_of(self.model, self.architecture)

    def load(self, network: Network) -> None:
        load_network(self.model, network)

    @abstractmethod
    def _build(self, network: Network, seed: int) -> None:
        """Set `model` and `optimizer`."""

    @abstractmethod
    def _take_steps(self, batches: Iterator, steps: int) -> float:
        """Gives the summed loss, without any penalty."""


class StockLoop(Loop):
    """Keras' own training step, on one device."""

    def _build(self, network: Network, seed: int) -> None:
        self.model = stock_model(network, None, seed, self.hardware.precision)
        self.optimizer = keras_optimizer(self.batches.schedule)
        unpenalised = keras.metrics.MeanMetricWrapper(self._loss, name="log_loss")
        self.model.compile(
            self.optimizer,
            self._loss,
            weighted_metrics=[unpenalised],
            jit_compile=keras.backend.backend() == "jax",  # XLA would compile for every bucket.
        )

    def _take_steps(self, batches: Iterator, steps: int) -> float:
        total = 0.0
        for ids, indicators, weights in islice(batches, steps):
            logs = self.model.train_on_batch(ids, indicators, weights, return_dict=True)
            total += float(logs["log_loss"]) * float(np.sum(weights))
        return total


def start_loop(network: Network, batches: Batches, hardware: Hardware, seed: int) -> Loop:
    if hardware.stock and not hardware.strategy:
        return StockLoop(network, batches, hardware, seed)
    from docsort.models.parts.cnn.fast.loop import FastLoop
    from docsort.models.parts.cnn.tf_loops import DistributedLoop

    return (DistributedLoop if hardware.stock else FastLoop)(network, batches, hardware, seed)
