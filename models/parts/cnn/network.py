"""A trained network as arrays, scored without TensorFlow."""

from functools import cached_property
from typing import Any

import numpy as np

from docsort.features.kernels.dense import dense_times_panels, panels_of
from docsort.features.kernels.ragged import Ragged
from docsort.models.parts.base import Weights
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.fast.pooling import pool
from docsort.models.parts.cnn.fast.word_table import WordTable


class Network:
    """Gives the logits of the Keras graphs from packed weights, to the same bits in any batch."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.architecture, self.weights = architecture, weights

    @cached_property
    def _tables(self) -> list[WordTable]:
        """Made when first needed: training averages many networks that never score a text."""
        channels = (self.weights[name] for name in self.architecture.channel_names)
        return [
            WordTable(self.architecture, embedding, kernel) for embedding, kernel, _ in channels
        ]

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

    def pool(self, ids: Ragged, locate: bool = False) -> tuple[np.ndarray, Any]:
        """Each filter's activation and, to `locate` it, where its winning window ends.

        Both are (documents, filters), channel after channel.
        """
        biases = (self.weights[name][2] for name in self.architecture.channel_names)
        channels = [
            pool(self.architecture, table.holding(ids.values), ids, bias, locate)
            for table, bias in zip(self._tables, biases, strict=True)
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
