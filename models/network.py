"""A trained network as arrays, scored without TensorFlow."""

import threading
from typing import Any

import numpy as np

from docsort.features.products import dense_times_dense
from docsort.features.ragged import Ragged
from docsort.models.architecture import Architecture, Weights
from docsort.models.pooling import pool

_BLOCK = 128  # Words.


class Network:
    """Gives the logits of `graphs.fast_graph`, to the same bits in any batch."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.architecture, self.weights = architecture, weights
        self._tables = [_Table(*weights[name][:2]) for name in architecture.channel_names]

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.architecture, self.weights)

    def scaled(self, factor: np.ndarray | float, shift: np.ndarray | float = 0.0) -> "Network":
        """The network whose logits are `factor * logits + shift`."""
        kernel, bias = self.weights["logits"]
        head = [(kernel * factor).astype(np.float32), (bias * factor + shift).astype(np.float32)]
        return Network(self.architecture, self.weights | {"logits": head})

    def logits(self, ids: Ragged) -> np.ndarray:
        features = self.activate(np.hstack([pooled for pooled, _ in self.pool(ids)]))
        if self.architecture.hidden:
            features = self.hidden(features)
        kernel, bias = self.weights["logits"]
        return dense_times_dense(features, kernel) + bias

    def pool(self, ids: Ragged) -> list[tuple[np.ndarray, np.ndarray]]:
        """What `pooling.pool` gives, for each channel."""
        return [
            pool(self.architecture, table.holding(ids.values), ids, self.weights[name][2])
            for name, table in zip(self.architecture.channel_names, self._tables, strict=True)
        ]

    def activate(self, pooled: np.ndarray) -> np.ndarray:
        return np.tanh(pooled) if self.architecture.activation == "tanh" else np.maximum(pooled, 0)

    def hidden(self, features: np.ndarray) -> np.ndarray:
        kernel, bias = self.weights["hidden"]
        lengths = np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-7)
        return np.maximum(dense_times_dense(features / lengths, kernel) + bias, 0)


class _Table:
    """`embedding @ kernel.T`, computed as words are met, so that a short job starts at once.

    It fills in fixed blocks because BLAS rounds a row differently in products of different shapes.
    """

    def __init__(self, embedding: np.ndarray, kernel: np.ndarray) -> None:
        self._embedding, self._kernel = embedding, kernel
        self._rows = np.empty((len(embedding), len(kernel)), np.float32)
        self._missing = np.ones(-(-len(embedding) // _BLOCK), bool)
        self._lock = threading.Lock()

    def holding(self, ids: np.ndarray) -> np.ndarray:
        """The table, in which at least the rows `ids` are filled."""
        if self._missing.any():
            wanted = np.zeros_like(self._missing)
            wanted[ids // _BLOCK] = True
            with self._lock:
                for block in np.flatnonzero(wanted & self._missing):
                    rows = slice(block * _BLOCK, (block + 1) * _BLOCK)
                    np.matmul(self._embedding[rows], self._kernel.T, out=self._rows[rows])
                    self._missing[block] = False
        return self._rows
