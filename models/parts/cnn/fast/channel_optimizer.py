"""Trains one channel's embedding and kernel in place, on the CPU."""

import keras
import numpy as np

from docsort.features.kernels.dense import empty_product, multiply, panels_of
from docsort.features.kernels.native import kernel as compiled
from docsort.features.kernels.ragged import Ragged
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.fast.pooling import Terms, pool, table_gradient
from docsort.models.parts.cnn.fast.row_optimizer import RowOptimizer


class ChannelOptimizer:
    """Holds the two large arrays outside TensorFlow, so that a step never copies them.

    It takes its rule and learning rate from `optimizer`, which trains the rest of the network.
    """

    def __init__(
        self,
        architecture: Architecture,
        embedding: np.ndarray,
        kernel: np.ndarray,
        optimizer: keras.optimizers.Optimizer,
    ) -> None:
        self.embedding, self.kernel, self.optimizer = embedding.copy(), kernel.copy(), optimizer
        self._architecture = architecture
        self._embedding_optimizer = RowOptimizer(self.embedding, optimizer)
        self._kernel_optimizer = RowOptimizer(self.kernel, optimizer, architecture.l2)
        self._kernel_rows = np.arange(len(kernel), dtype=np.int32)
        # Room for every word. Only the pages that a batch reaches are ever touched.
        self._table = empty_product(len(embedding), panels_of(self.kernel.T))
        self._terms = Terms.of(architecture, self._table)
        self._places = np.full(len(embedding), -1, np.int32)

    def forward(self, ids: np.ndarray, offsets: np.ndarray, bias: np.ndarray) -> np.ndarray:
        self._words, local = _distinct(ids, self._places)
        self._ids, rows = Ragged(local, offsets), np.arange(len(self._words), dtype=np.int32)
        multiply(self.embedding, self._words, panels_of(self.kernel.T), self._table, rows)
        pooled, self._ends = pool(self._architecture, self._terms, self._ids, bias)
        return pooled

    def backward(self, upstream: np.ndarray, rate: np.ndarray) -> np.ndarray:
        """Take a step on the batch last given to `forward`. Returns the bias's gradient."""
        by_word, by_column, bias = table_gradient(
            self._architecture, upstream, self._ends, self._ids, len(self._words)
        )
        by_column = by_column._replace(columns=self._words.take(by_column.columns))
        old_kernel = self.kernel.copy()
        self._kernel_optimizer.step(np.float32(rate), self._kernel_rows, by_column, self.embedding)
        self._embedding_optimizer.step(np.float32(rate), self._words, by_word, old_kernel)
        return bias


@compiled
def _distinct(ids: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ids, and each id's index among them.

    `places` is (vocabulary,) and all -1, before and after.
    """
    words, local = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    size = 0
    for i in range(len(ids)):
        if places[ids[i]] < 0:
            places[ids[i]], words[size] = size, ids[i]
            size += 1
        local[i] = places[ids[i]]
    for word in words[:size]:
        places[word] = -1
    return words[:size], local
