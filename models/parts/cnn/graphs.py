"""A network as a functional graph of stock Keras layers, on any backend.

Its input is (documents, length) of word id + 1, with 0 on the right. `Conv1D` and the pooling
layers ignore Keras' masks, so small nested graphs keep the padding out of the result. They compute
in floats, because TensorFlow runs int32 arithmetic on the host even when there is a GPU.
"""

from typing import Any

import keras
from keras import layers, ops

from docsort.models.keras_weights import get_weights, set_weights
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.layouts import layer_name, pack, unpack
from docsort.models.parts.cnn.network import Network

# Whatever the user's keras.json says.
_LAYOUT = {"data_format": "channels_last"}


def stock_model(
    network: Network, multilabel: bool | None = None, seed: int = 0, precision: str = "float32"
) -> keras.Model:
    """Word ids to logits or, if told whether it is `multilabel`, to probabilities."""
    ids = keras.Input((None,), dtype="int32", name="ids")
    output = stock_logits(network, ids, seed=seed, precision=precision)
    if multilabel is not None:
        activation = "sigmoid" if multilabel else "softmax"
        output = layers.Activation(activation, name="probabilities", dtype="float32")(output)
    model = keras.Model(ids, output, name="network")
    load_network(model, network)
    return model


def load_network(model: keras.Model, network: Network) -> None:
    set_weights(model, unpack(network.architecture, network.weights))


def network_of(model: keras.Model, architecture: Architecture) -> Network:
    """A copy of a `stock_model`'s weights."""
    return Network(architecture, pack(architecture, get_weights(model)))


def stock_logits(
    network: Network, ids: Any, prefix: str = "", seed: int = 0, precision: str = "float32"
) -> Any:
    """New layers in the shape of `network`, without its weights."""
    shape, pooled = network.architecture, []
    edge = shape.windows[0] - 1
    for channel in shape.channel_names:

        def named(role: str, channel: str = channel) -> dict[str, str]:
            return {"name": prefix + layer_name(shape, channel, role), "dtype": precision}

        vectors = layers.Embedding(network.words + 1, shape.dimensions, **named("embedding"))(ids)
        vectors = _blank_padding(vectors, ids, named("embedding_mask")["name"])
        padding = (edge if shape.wide else 0, edge)
        vectors = layers.ZeroPadding1D(padding, **_LAYOUT, **named("edges"))(vectors)
        for window in shape.windows:
            responses = layers.Conv1D(
                shape.filters,
                window,
                activation=shape.activation,
                kernel_regularizer=keras.regularizers.L2(shape.l2) if shape.l2 else None,
                **_LAYOUT,
                **named(f"conv_{window}"),
            )(vectors)
            responses = _mask_windows(
                shape, window, responses, ids, named(f"mask_{window}")["name"]
            )
            pooled.append(layers.GlobalMaxPooling1D(**_LAYOUT, **named(f"max_{window}"))(responses))
    return head(network, pooled, prefix, seed)


def head(network: Network, pooled: list[Any], prefix: str, seed: int) -> Any:
    """From each filter's activation to the logits."""

    def named(role: str) -> dict[str, str]:
        return {"name": prefix + role, "dtype": "float32"}

    shape = network.architecture
    features = layers.Concatenate(**named("features"))(pooled) if pooled[1:] else pooled[0]
    if shape.dropout:
        features = layers.Dropout(shape.dropout, seed=seed, **named("dropout"))(features)
    if shape.hidden:
        features = layers.UnitNormalization(**named("unit_length"))(features)
        features = layers.Dense(shape.hidden, activation="relu", **named("hidden"))(features)
    return layers.Dense(network.classes, **named("logits"))(features)


def _mask_inputs(values: Any) -> tuple[list[Any], Any]:
    """A nested graph's inputs, and (documents, length, 1) of 1 for a word and 0 for padding."""
    inputs = [
        keras.Input(values.shape[1:], dtype=values.dtype),
        keras.Input((None,), dtype="int32"),
    ]
    return inputs, ops.expand_dims(ops.minimum(ops.cast(inputs[1], "float32"), 1.0), -1)


def _blank_padding(vectors: Any, ids: Any, name: str) -> Any:
    inputs, present = _mask_inputs(vectors)
    blanked = ops.multiply(inputs[0], ops.cast(present, vectors.dtype))
    return keras.Model(inputs, blanked, name=name)([vectors, ids])


def _mask_windows(shape: Architecture, window: int, responses: Any, ids: Any, name: str) -> Any:
    """A window that is not the document's gets the activation's floor; an empty document, 0."""
    inputs, present = _mask_inputs(responses)
    length = ops.sum(present, axis=1, keepdims=True)
    has_words = ops.minimum(length, 1.0)
    place = ops.cumsum(ops.ones_like(inputs[0][:, :, :1], dtype="float32"), axis=1)
    if shape.wide:
        place = place - float(shape.windows[0] - window)
    count = length + (window - 1.0) if shape.wide else ops.maximum(length - (window - 1.0), 1.0)
    counts = ops.logical_and(ops.greater(place, 0.0), ops.less_equal(place, count * has_words))
    floor = ops.cast(has_words * (-1.0 if shape.activation == "tanh" else 0.0), responses.dtype)
    return keras.Model(inputs, ops.where(counts, inputs[0], floor), name=name)([responses, ids])
