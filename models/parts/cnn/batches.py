"""Shuffled batches of word ids, as NumPy arrays and as tf.data pipelines."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from docsort.features.kernels.ragged import Ragged
from docsort.models.parts.cnn.part import padded_ids
from docsort.models.parts.cnn.spec import Schedule
from docsort.models.targets import Targets

if TYPE_CHECKING:
    import tensorflow as tf

_MOST_PADDED_WORDS = 1 << 17  # In one batch, so that a very long document travels alone.


class Batch(NamedTuple):
    inputs: Any  # `(ids, offsets)` or, padded, the stock graph's matrix.
    indicators: np.ndarray  # (documents, classes)
    weights: np.ndarray  # (documents,)


@dataclass(frozen=True)
class Batches:
    """Batches of `rows`. Padded ones hold documents of similar length. No document is cut."""

    ids: Ragged
    targets: Targets
    rows: np.ndarray
    schedule: Schedule
    padded: bool

    def __len__(self) -> int:
        return len(self._plan(self.rows))

    def epoch(self, rng: np.random.Generator) -> Iterator[Batch]:
        planned = self._plan(rng.permutation(self.rows))
        order = rng.permutation(len(planned))
        dropout_rng = np.random.default_rng(rng.integers(2**31, size=2 * len(planned)))
        return (self._batch(planned[i], dropout_rng) for i in order)

    def dataset(self, epoch: Callable[[], Iterable[Batch]]) -> tf.data.Dataset:
        """Padded batches call `epoch` anew for each pass. The others are laid out once."""
        import tensorflow as tf

        def stacked(arrays: Iterable[np.ndarray]) -> tf.RaggedTensor:
            rows = list(arrays)
            lengths = np.fromiter(map(len, rows), np.int64)
            return tf.RaggedTensor.from_row_lengths(np.concatenate(rows), lengths, validate=False)

        if self.padded:
            signature = (
                tf.TensorSpec((None, None), "int32"),
                tf.TensorSpec((None, self.targets.classes), "float32"),
                tf.TensorSpec((None,), "float32"),
            )
            dataset = tf.data.Dataset.from_generator(
                lambda: map(tuple, epoch()), output_signature=signature
            ).apply(tf.data.experimental.assert_cardinality(len(self)))
        else:
            inputs, indicators, weights = zip(*epoch(), strict=True)
            ids, offsets = map(stacked, zip(*inputs, strict=True))
            slices = (ids, offsets), stacked(indicators), stacked(weights)
            dataset = tf.data.Dataset.from_tensor_slices(slices)
        options = tf.data.Options()
        options.autotune.enabled = False  # Its sampling thread costs more than these batches do.
        return dataset.with_options(options).prefetch(2)

    def _plan(self, rows: np.ndarray) -> list[np.ndarray]:
        limits = _bucket_limits(self.ids.lengths[rows]) if self.padded else np.ones(len(rows), int)
        batches = []
        for limit in np.unique(limits):
            bucket = rows[limits == limit]
            size = self.schedule.batch_size
            size = int(np.clip(_MOST_PADDED_WORDS // limit, 1, size)) if self.padded else size
            batches += np.split(bucket, range(size, len(bucket), size))
        return batches

    def _batch(self, rows: np.ndarray, rng: np.random.Generator) -> Batch:
        ids, indicators = self.ids.take(rows), self.targets.indicators[rows]
        if self.schedule.word_dropout:
            dropped = rng.random(len(ids.values), np.float32) < self.schedule.word_dropout
            ids = Ragged(np.where(dropped, -1, ids.values), ids.offsets).without_negatives()
        weights = self.targets.row_weights[rows]
        if not self.padded:
            return Batch((ids.values, ids.offsets), indicators, weights)
        # Few distinct shapes: a GPU tunes its convolutions anew for each.
        matrix = padded_ids(ids, _bucket_limits(ids.lengths).max())
        return Batch(matrix, indicators.astype(np.float32), weights)


def _bucket_limits(lengths: np.ndarray) -> np.ndarray:
    """Each length, rounded up to one of 16, 24, 32, 48, 64, 96 and so on."""
    limits = np.outer(2 ** np.arange(3, 32, dtype=np.int64), [2, 3]).ravel()
    return limits[np.searchsorted(limits, lengths)]
