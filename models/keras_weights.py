"""A Keras model's weights, by the names of its layers."""

from typing import TYPE_CHECKING

from docsort.models.parts.base import Weights

if TYPE_CHECKING:
    import keras


def get_weights(model: keras.Model) -> Weights:
    return {layer.name: layer.get_weights() for layer in model.layers if layer.weights}


def set_weights(model: keras.Model, weights: Weights) -> None:
    for name, arrays in weights.items():
        model.get_layer(name).set_weights(arrays)
