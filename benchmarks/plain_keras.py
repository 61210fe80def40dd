"""A network as a Keras example would write it. Runs on any Keras backend."""

from typing import Any

import keras
import numpy as np
from keras import layers

from docsort.models.parts.cnn.architecture import Architecture


def plain_network(architecture: Architecture, words: int, classes: int) -> keras.Model:
    ids, pooled = keras.Input((None,), dtype="int32"), []
    for _ in range(architecture.channels):
        vectors = layers.Embedding(words + 1, architecture.dimensions)(ids)
        for window in architecture.windows:
            convolve = layers.Conv1D(
                architecture.filters,
                window,
                activation=architecture.activation,
                kernel_regularizer=keras.regularizers.L2(architecture.l2)
                if architecture.l2
                else None,
            )
            edged = layers.ZeroPadding1D(window - 1)(vectors) if architecture.wide else vectors
            pooled.append(layers.GlobalMaxPooling1D()(convolve(edged)))
    features = layers.Dropout(architecture.dropout)(layers.Concatenate()(pooled))
    if architecture.hidden:
        features = layers.Dense(architecture.hidden, "relu")(layers.UnitNormalization()(features))
    return keras.Model(ids, layers.Dense(classes)(features))


def padded_batches(documents: list[Any], labels: np.ndarray, width: int | None) -> list[Any]:
    """Batches of 50 at one `width` or, for None, sorted by length and each as wide as it needs."""
    order = np.arange(len(documents)) if width else np.argsort(list(map(len, documents)))
    batches = []
    for rows in np.split(order, range(50, len(order), 50)):
        chosen = [documents[row] + 1 for row in rows]
        size = width or max(8, *map(len, chosen))
        batches.append((keras.utils.pad_sequences(chosen, size, padding="post"), labels[rows]))
    return batches
