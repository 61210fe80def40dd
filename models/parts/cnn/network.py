"""A trained network as arrays, scored without TensorFlow."""

import threading
from functools import cached_property
from typing import Any

import numpy as np

from docsort.features.kernels.dense import dense_times_panels, empty_product, multiply, panels_of
from docsort.features.kernels.ragged import Ragged
from docsort.models.parts.base import Weights
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.fast.pooling import pool


class Network:
    """Gives the logits of the Keras graphs from packed weights, to the same bits in any batch."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.architecture, self.weights = architecture, weights

    @cached_property
    def _tables(self) -> list["_Table"]:
        """Made when first needed: training averages many networks that never score a text."""
        channels = (self.weights[name] for name in self.architecture.channel_names)
        return [_Table(embedding, kernel) for embedding, kernel, _ in channels]

    @cached_property
    def _panels(self) -> dict[str, np.ndarray]:
        dense = self.weights.keys() - self.architecture.channel_names
        return {name: panels_of(self.weights[name][0]) for name in dense}

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.architecture, self.weights)

    @property
    def words(self) -> int:
        return len(self.weights["channel_0"][0])

    @property
    def classes(self) -> int:
        return len(self.weights["logits"][1])

    def logits(self, ids: Ragged) -> np.ndarray:
        return self.head(self.pool(ids)[0])

    def pool(self, ids: Ragged) -> tuple[np.ndarray, np.ndarray]:
        """Each filter's activation and where its winning window ends, channel after channel.

        Both are (documents, filters).
        """
        channels = [
            pool(self.architecture, table.holding(ids.values), ids, self.weights[name][2])
            for name, table in zip(self.architecture.channel_names, self._tables, strict=True)
        ]
        pooled, ends = map(np.hstack, zip(*channels, strict=True)) if channels[1:] else channels[0]
        tanh = self.architecture.activation == "tanh"
        return np.tanh(pooled, pooled) if tanh else np.maximum(pooled, 0, out=pooled), ends

    def head(self, features: np.ndarray) -> np.ndarray:
        last = self._hidden(features) if self.architecture.hidden else features
        return self._dense("logits", last)

    def feature_gradients(self, features: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """What a unit of each feature adds to `logits · direction`, for each document.

        A hidden layer is held as it is: the same units on, and the same length to divide by.
        """
        gradients = directions @ self.weights["logits"][0].T
        if not self.architecture.hidden:
            return gradients
        gated = gradients * (self._hidden(features) > 0)
        return gated @ self.weights["hidden"][0].T / _lengths(features)

    def _hidden(self, features: np.ndarray) -> np.ndarray:
        return np.maximum(self._dense("hidden", features / _lengths(features)), 0)

    def _dense(self, layer: str, inputs: np.ndarray) -> np.ndarray:
        bias = self.weights[layer][1]
        return dense_times_panels(inputs, self._panels[layer])[:, : len(bias)] + bias


def _lengths(features: np.ndarray) -> np.ndarray:
    return np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-7)


class _Table:
    """`embedding @ kernel.T`, computed as words are met, so that a short job starts at once."""

    def __init__(self, embedding: np.ndarray, kernel: np.ndarray) -> None:
        self._embedding, self._panels = embedding, panels_of(kernel.T)
        self._rows = empty_product(len(embedding), self._panels)
        self._missing = np.ones(len(embedding), bool)
        self._lock = threading.Lock()

    def holding(self, ids: np.ndarray) -> np.ndarray:
        """The table, in which at least the rows `ids` are filled."""
        if len(wanted := ids[self._missing.take(ids)]):
            with self._lock:
                words = np.unique(wanted[self._missing[wanted]])
                multiply(self._embedding, words, self._panels, self._rows, words)
                self._missing[words] = False
        return self._rows
