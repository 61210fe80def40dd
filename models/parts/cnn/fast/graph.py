"""A network as a functional graph over the CPU kernels."""

from dataclasses import asdict

import keras

from docsort.models.keras_weights import set_weights
from docsort.models.parts.cnn.fast.layer import WindowPool
from docsort.models.parts.cnn.graphs import head
from docsort.models.parts.cnn.network import Network


def fast_model(network: Network, seed: int = 0) -> keras.Model:
    """`[ids, offsets]`, documents laid end to end, to logits.

    ReLU and tanh are monotonic, so applying them after the maximum changes nothing.
    """
    shape = network.architecture
    ids = [keras.Input((), dtype="int32", name="ids"), keras.Input((), dtype="int64", name="ends")]
    pooled = []
    for name in shape.channel_names:
        maxima = WindowPool(asdict(shape), network.words, name=name, dtype="float32")(ids)
        pooled.append(keras.layers.Activation(shape.activation, dtype="float32")(maxima))
    model = keras.Model(ids, head(network, pooled, "", seed))
    set_weights(model, network.weights)
    return model
