"""tf.data pipelines of (inputs, targets) batches."""

import numpy as np
import tensorflow as tf

_MOST_PADDED_WORDS = 1 << 17  # In one batch, so that a very long document travels alone.


class Batches:
    """Shuffled batches over documents of word ids, and their boolean (documents, classes) targets.

    Unpadded, the inputs are `(ids, offsets)`. Padded, they are a matrix of id + 1 filled with 0,
    and each batch holds documents of similar length. No document is cut.
    """

    def __init__(
        self,
        ids: np.ndarray,
        offsets: np.ndarray,
        targets: np.ndarray,
        size: int,
        padded: bool,
        word_dropout: float = 0.0,
    ) -> None:
        self._size, self._padded, self._lengths = size, padded, np.diff(offsets)
        self._word_dropout = word_dropout
        with tf.device("CPU"):
            self._arrays = tuple(map(tf.constant, (ids, offsets, targets)))
        # Traced once. Otherwise each epoch would pay for it, which a small set feels.
        vector = tf.TensorSpec((None,), tf.int64)
        self._batch = tf.function(self._gather, [vector, vector], autograph=False)

    def epochs(
        self, rows: np.ndarray, rng: np.random.Generator, passes: int = 1
    ) -> tf.data.Dataset:
        """Passes over `rows`. Its `len` is the number of batches."""
        batches = []
        for _ in range(passes):
            planned = self._plan(rng.permutation(rows))
            batches += [planned[i] for i in rng.permutation(len(planned))]
        sizes = [len(batch) for batch in batches]
        plan = tf.RaggedTensor.from_row_lengths(np.concatenate(batches), sizes, validate=False)
        seeds = rng.integers(2**31, size=(len(batches), 2))
        dataset = tf.data.Dataset.from_tensor_slices((plan, seeds)).map(self._batch)
        options = tf.data.Options()
        options.autotune.enabled = False  # Its sampling thread costs more than these batches do.
        return dataset.with_options(options).prefetch(2)

    def count(self, rows: np.ndarray) -> int:
        """The number of batches in an epoch over `rows`."""
        return len(self._plan(rows))

    def _plan(self, rows: np.ndarray) -> list[np.ndarray]:
        limits = _bucket_limits(self._lengths[rows]) if self._padded else np.ones(len(rows), int)
        batches = []
        for limit in np.unique(limits):
            bucket = rows[limits == limit]
            size = np.clip(_MOST_PADDED_WORDS // limit, 1, self._size)
            batches += np.split(bucket, range(size, len(bucket), size))
        return batches

    def _gather(self, rows: tf.Tensor, seed: tf.Tensor) -> tuple[object, tf.Tensor]:
        ids, offsets, targets = self._arrays
        places = tf.ragged.range(tf.gather(offsets, rows), tf.gather(offsets, rows + 1))
        documents = places.with_values(tf.gather(ids, places.values))
        if self._word_dropout:
            draws = tf.random.stateless_uniform(tf.shape(places.values), seed)
            kept = tf.where(draws >= self._word_dropout)[:, 0]
            splits = tf.searchsorted(kept, places.row_splits, out_type=tf.int64)
            values = tf.gather(documents.values, kept)
            documents = tf.RaggedTensor.from_row_splits(values, splits, validate=False)
        if self._padded:
            # Few distinct shapes: a GPU tunes its convolutions anew for each.
            limit = tf.numpy_function(_bucket_limits, [documents.row_lengths()], tf.int64)
            shape = tf.stack([documents.nrows(), tf.reduce_max(limit)])
            inputs = tf.ensure_shape((documents + 1).to_tensor(shape=shape), (None, None))
        else:
            inputs = documents.values, documents.row_splits
        return inputs, tf.cast(tf.gather(targets, rows), tf.float32)


def _bucket_limits(lengths: np.ndarray) -> np.ndarray:
    """Each length, rounded up to one of 16, 24, 32, 48, 64, 96 and so on."""
    limits = np.outer(2 ** np.arange(3, 32, dtype=np.int64), [2, 3]).ravel()
    return limits[np.searchsorted(limits, lengths)]
