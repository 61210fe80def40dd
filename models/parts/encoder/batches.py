"""The batches on which an encoder is tuned."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from docsort.models.devices import on_tensorflow
from docsort.models.parts.encoder.subwords import INPUTS, Windows
from docsort.models.targets import Targets

_BATCH_SIZE = 16
_FEWEST_BATCHES = 4  # Rows that would fill fewer go in batches of half the size, for more steps.
_TOKENS_A_BATCH = 2048  # Fewer long documents share a batch, which bounds the memory.
Example = tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]  # Inputs, indicators and weights.


def plan_batches(
    rows: np.ndarray, tokens: np.ndarray, epochs: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Rows of about one length, so that little of a batch is padding."""
    size = _BATCH_SIZE if len(rows) >= _FEWEST_BATCHES * _BATCH_SIZE else _BATCH_SIZE // 2
    for _ in range(epochs):
        order = rows[np.argsort(tokens[rows] * rng.uniform(0.85, 1.15, len(rows)))]
        filled = np.maximum(tokens[order] / _TOKENS_A_BATCH, 1 / size).cumsum()
        places = np.ceil(filled / filled[-1] * np.ceil(filled[-1]))
        batches = np.split(order, np.flatnonzero(np.diff(places)) + 1)
        yield from (batches[i] for i in rng.permutation(len(batches)))


def examples(windows: Windows, targets: Targets, batches: list[np.ndarray]) -> Any:
    """What `fit` takes: a tf.data pipeline or, on another backend, batches of one shape."""

    def generate() -> Iterator[Example]:
        for rows in batches:
            indicators = targets.indicators[rows].astype(np.float32)
            yield windows.take(rows).padded(), indicators, targets.row_weights[rows]

    if not on_tensorflow():  # XLA compiles for each shape, which takes as long as 1,000 steps.
        counts = np.diff(windows.offsets)
        shape = max(map(len, batches)), max(counts[rows].sum() for rows in batches)
        return (_filled(example, *shape, windows.ids.lengths.max()) for example in generate())
    import tensorflow as tf

    signature = (
        {name: tf.TensorSpec(shape, dtype) for name, (dtype, shape) in INPUTS.items()},
        tf.TensorSpec((None, targets.classes), "float32"),
        tf.TensorSpec((None,), "float32"),
    )
    return tf.data.Dataset.from_generator(generate, output_signature=signature)


def _filled(example: Example, documents: int, windows: int, length: int) -> Example:
    """With the same mean loss. The new rows repeat the last, since empty ones would give NaN."""

    def grown(array: np.ndarray, rows: int, columns: int) -> np.ndarray:
        wide = np.pad(array, ((0, 0), (0, columns - array.shape[1])))
        return np.pad(wide, ((0, rows - len(array)), (0, 0)), "edge")

    inputs, indicators, weights = example
    shapes = {"ids": (windows, length), "mask": (windows, length), "shares": (documents, windows)}
    return (
        {name: grown(inputs[name], *shape) for name, shape in shapes.items()},
        grown(indicators, documents, indicators.shape[1]),
        np.pad(weights * (documents / len(weights)), (0, documents - len(weights))),
    )
