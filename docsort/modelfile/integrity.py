"""Tell whether a file's graph and weights are those that docsort wrote."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from docsort.models.parts.base import Config, Weights

_ONLY_FOR_TRAINING = ("trainable", "rate", "seed")


def outline(model: Config) -> Config:
    """What decides a serialised functional model's output: its layers, settings and wiring."""
    config = model["config"]
    if "layers" not in config:
        return {
            name: value
            for name, value in config.items()
            if name not in _ONLY_FOR_TRAINING and not (name == "dtype" or _is_initializer(name))
        }
    layers = {
        layer["config"]["name"]: {
            "class": layer["class_name"],
            "inputs": list(_sources(layer.get("inbound_nodes"))),
            "settings": outline(layer),
        }
        for layer in config["layers"]
    }
    return {"layers": layers, "outputs": [x for x in _flat(config.get("output_layers")) if x]}


def outline_of(model: Any) -> Config:
    """The `outline` of a live Keras model."""
    import keras

    return outline(json.loads(json.dumps(keras.saving.serialize_keras_object(model))))


def differences(expected: Config, found: Config) -> list[str]:
    """The layers that were added, removed or changed.

    A setting that only one outline has does not count, since Keras' versions add and drop some.
    """
    ours, theirs = expected["layers"], found.get("layers", {})
    names = [
        name
        for name in ours | theirs
        if not (name in ours and name in theirs and _same_layer(ours[name], theirs[name]))
    ]
    return names or ([] if expected["outputs"] == found["outputs"] else ["the outputs"])


def checksum(weights: Weights) -> int:
    """Training changes it. It is a plain sum, which a large model loads quicker with than a CRC."""
    total = 0
    for array in (array for arrays in weights.values() for array in arrays):
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        whole = len(data) // 8 * 8
        total += int(data[:whole].view("<u8").sum()) + int.from_bytes(data[whole:].tobytes())
    return total % 2**64


def _same_layer(ours: Config, theirs: Config) -> bool:
    if (ours["class"], ours["inputs"]) != (theirs["class"], theirs["inputs"]):
        return False
    one, other = ours["settings"], theirs["settings"]
    if "layers" in one:
        return not differences(one, other)
    return all(_plain(one[name]) == _plain(other[name]) for name in one.keys() & other.keys())


def _is_initializer(name: str) -> bool:
    return name.endswith("_initializer")


def _plain(value: Any) -> Any:
    """A nested Keras object, such as a regularizer, is told by its class."""
    return value.get("class_name", value) if isinstance(value, dict) else value


def _sources(nodes: Any) -> Iterator[list[Any]]:
    """The layer, and which of its outputs, for each tensor that a layer is called on."""
    if isinstance(nodes, dict) and "keras_history" in nodes:
        yield nodes["keras_history"][::2]
    elif isinstance(nodes, dict | list):
        for item in nodes.values() if isinstance(nodes, dict) else nodes:
            yield from _sources(item)


def _flat(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _flat(item)
    else:
        yield value
