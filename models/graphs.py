"""The networks as functional Keras graphs, from word ids to logits.

Each has two forms that share the head and hold the same `Weights`: the fast one for the CPU, and
one in stock layers, for GPUs and export, that runs on any Keras backend.
"""

from dataclasses import asdict
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from docsort.models.architecture import Architecture, Weights


def fast_logits(architecture: Architecture, words: int, classes: int, ids: Any, seed: int) -> Any:
    """The fast form on the symbolic `[ids, offsets]`."""
    from docsort.models.fast_layer import WindowPool  # Needs TensorFlow; the stock form does not.

    names = architecture.channel_names
    pooled = [WindowPool(asdict(architecture), words, name=name)(ids) for name in names]
    return _head(architecture, pooled, classes, seed)


def fast_graph(architecture: Architecture, weights: Weights, seed: int = 0) -> keras.Model:
    """Takes `[ids, offsets]`: documents laid end to end."""
    ids = [keras.Input((), dtype="int32", name="ids"), keras.Input((), dtype="int64", name="ends")]
    model = keras.Model(ids, fast_logits(architecture, *_sizes(weights), ids, seed))
    set_weights(model, weights)
    return model


def stock_graph(
    architecture: Architecture, weights: Weights, seed: int = 0, precision: str = "float32"
) -> keras.Model:
    """Takes (documents, length) of id + 1, filled with 0 on the right. Length is at least 1."""
    words, classes = _sizes(weights)
    ids = keras.Input((None,), dtype="int32", name="ids")
    present = ops.expand_dims(ops.greater(ids, 0), -1)
    pooled = []
    for name in architecture.channel_names:
        embed = layers.Embedding(words + 1, architecture.dimensions, name=name, dtype=precision)
        vectors = embed(ids)
        vectors = ops.multiply(vectors, ops.cast(present, vectors.dtype))
        pooled += [
            _stock_window(architecture, vectors, present, window, f"{name}_{window}", precision)
            for window in architecture.windows
        ]
    model = keras.Model(ids, _head(architecture, pooled, classes, seed))
    set_weights(model, _to_stock(architecture, weights))
    return model


def with_probabilities(logits: Any, multilabel: bool) -> Any:
    return layers.Activation("sigmoid" if multilabel else "softmax", name="probabilities")(logits)


def set_weights(model: keras.Model, weights: Weights) -> None:
    for name, arrays in weights.items():
        model.get_layer(name).set_weights(arrays)


def get_weights(model: keras.Model) -> Weights:
    return {layer.name: layer.get_weights() for layer in model.layers if layer.weights}


def from_stock(architecture: Architecture, stock: Weights) -> Weights:
    """The weights of a `stock_graph`, in the layout that everything else uses."""
    weights = dict(stock)
    for name in architecture.channel_names:
        kernel = np.empty((architecture.widths.sum(), architecture.dimensions), np.float32)
        biases = []
        for window in architecture.windows:
            taps, bias = weights.pop(f"{name}_{window}")
            kernel[architecture.kernel_rows(window)] = taps.transpose(0, 2, 1)
            biases.append(bias)
        weights[name] = [stock[name][0][1:], kernel, np.concatenate(biases)]
    return weights


def _to_stock(architecture: Architecture, weights: Weights) -> Weights:
    stock = dict(weights)
    for name in architecture.channel_names:
        embedding, kernel, bias = weights[name]
        stock[name] = [np.pad(embedding, ((1, 0), (0, 0)))]
        for window in architecture.windows:
            rows = architecture.kernel_rows(window)
            stock[f"{name}_{window}"] = [kernel[rows].transpose(0, 2, 1), bias[rows[-1]]]
    return stock


def _sizes(weights: Weights) -> tuple[int, int]:
    return len(weights["channel_0"][0]), len(weights["logits"][1])


def _stock_window(
    architecture: Architecture, vectors: Any, present: Any, window: int, name: str, precision: str
) -> Any:
    """One convolution and its maximum. Neither layer honours masks, so padding is masked here."""
    padding = (window - 1 if architecture.wide else 0, window - 1)
    penalty = keras.regularizers.L2(architecture.l2) if architecture.l2 else None
    convolve = layers.Conv1D(
        architecture.filters, window, kernel_regularizer=penalty, name=name, dtype=precision
    )
    responses = convolve(ops.pad(vectors, ((0, 0), padding, (0, 0))))
    length = ops.sum(ops.cast(present, "int32"), axis=1, keepdims=True)
    positions = length + window - 1 if architecture.wide else ops.maximum(length - window + 1, 1)
    counted = ops.cumsum(ops.ones_like(responses[:, :, :1], dtype="int32"), axis=1)
    masked = ops.where(ops.less_equal(counted, positions), responses, -1e30)
    best = layers.GlobalMaxPooling1D(dtype=precision)(masked)
    return ops.where(ops.greater(length[:, 0], 0), ops.cast(best, "float32"), 0.0)


def _head(architecture: Architecture, pooled: list[Any], classes: int, seed: int) -> Any:
    """ReLU and tanh are monotonic, so applying them after the maximum changes nothing."""
    features = layers.Concatenate()(pooled) if len(pooled) > 1 else pooled[0]
    features = layers.Activation(architecture.activation)(features)
    if architecture.dropout:
        features = layers.Dropout(architecture.dropout, seed=seed)(features)
    if architecture.hidden:
        features = layers.UnitNormalization()(features)
        features = layers.Dense(architecture.hidden, activation="relu", name="hidden")(features)
    return layers.Dense(classes, name="logits")(features)
