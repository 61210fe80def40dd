"""A network's weights as the stock layers hold them, and packed for the kernels.

Stock embeddings have a first row for padding. Packed, a channel is one entry of three arrays: its
embedding, the kernel that `Architecture` describes, and every filter's bias.
"""

import numpy as np

from docsort.models.parts.base import Weights
from docsort.models.parts.cnn.architecture import Architecture


def layer_name(architecture: Architecture, channel: str, role: str) -> str:
    return f"{channel}_{role}" if architecture.channels > 1 else role


def stock_shapes(
    architecture: Architecture, words: int, classes: int
) -> dict[str, list[tuple[int, ...]]]:
    shapes = architecture.shapes(words, classes)
    size, filters = architecture.dimensions, architecture.filters
    for channel in architecture.channel_names:
        del shapes[channel]
        shapes[layer_name(architecture, channel, "embedding")] = [(words + 1, size)]
        for window in architecture.windows:
            name = layer_name(architecture, channel, f"conv_{window}")
            shapes[name] = [(window, size, filters), (filters,)]
    return shapes


def pack(architecture: Architecture, stock: Weights) -> Weights:
    weights = {name: [np.asarray(a, np.float32) for a in arrays] for name, arrays in stock.items()}
    for channel in architecture.channel_names:
        (embedding,) = weights.pop(layer_name(architecture, channel, "embedding"))
        kernel = np.empty((architecture.widths.sum(), architecture.dimensions), np.float32)
        biases = []
        for window in architecture.windows:
            taps, bias = weights.pop(layer_name(architecture, channel, f"conv_{window}"))
            kernel[architecture.kernel_rows(window)] = taps.transpose(0, 2, 1)
            biases.append(bias)
        weights[channel] = [embedding[1:], kernel, np.concatenate(biases)]
    return weights


def unpack(architecture: Architecture, weights: Weights) -> Weights:
    stock = dict(weights)
    for channel in architecture.channel_names:
        embedding, kernel, bias = stock.pop(channel)
        name = layer_name(architecture, channel, "embedding")
        stock[name] = [np.pad(embedding, ((1, 0), (0, 0)))]
        for window in architecture.windows:
            rows = architecture.kernel_rows(window)
            name = layer_name(architecture, channel, f"conv_{window}")
            stock[name] = [kernel[rows].transpose(0, 2, 1), bias[rows[-1]]]
    return stock
