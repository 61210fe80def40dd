"""Make a network take less room in a file, in the same trainable layers."""

import numpy as np

from docsort.models.parts.cnn.network import Network

_STEPS_A_DEVIATION = 6


def coarsened(network: Network, words: int | None = None) -> Network:
    """With its first `words`, and its matrices on a grid so coarse that they deflate to a third."""
    weights = {name: list(arrays) for name, arrays in network.weights.items()}
    for name in network.architecture.channel_names:
        weights[name][0] = weights[name][0][:words]
    rounded = {name: list(map(_rounded, arrays)) for name, arrays in weights.items()}
    return Network(network.architecture, rounded)


def _rounded(array: np.ndarray) -> np.ndarray:
    if array.ndim < 2 or not array.std():
        return array
    step = np.exp2(np.floor(np.log2(array.std() / _STEPS_A_DEVIATION)))
    return np.rint(array / step) * step + 0  # Without -0, which is other bytes than 0.
