"""A network in standard ONNX operators, of opset 15 and later."""

import numpy as np

from docsort.features.onnx.arrays import join
from docsort.features.onnx.graph import Value
from docsort.features.onnx.tokens import OnnxText
from docsort.features.tokens import Tokenizer
from docsort.features.vocabulary import Vocabulary
from docsort.models.parts.base import OnnxPart
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.layouts import layer_name, unpack
from docsort.models.parts.cnn.network import Network


def cnn_graph(
    text: OnnxText, tokenizer: Tokenizer, vocabulary: Vocabulary, network: Network
) -> OnnxPart:
    ids, knows = text.look_up(tokenizer, vocabulary)
    row = join(ids.compress(ids >= 0) + 1, [0]).unsqueeze(0)
    known = (knows & text.tokens(tokenizer).words).any()
    return OnnxPart(known, lambda: [network_logits(network, row)[0]])


def network_logits(network: Network, ids: Value) -> Value:
    """It mirrors `graphs.stock_logits`, and takes the same (documents, length) of id + 1."""
    op, shape = ids.op, network.architecture
    weights, pooled = unpack(shape, network.weights), []
    lengths = (ids > 0).astype(np.float32).reduce("Sum", 1, keep=True).unsqueeze(2)
    for channel in shape.channel_names:
        (embedding,) = weights[layer_name(shape, channel, "embedding")]
        vectors = op("Transpose", op.floats(embedding)[ids], perm=[0, 2, 1])
        for window in shape.windows:
            kernel, bias = weights[layer_name(shape, channel, f"conv_{window}")]
            pads = [window - 1 if shape.wide else 0, window - 1]
            responses = op("Conv", vectors, op.floats(kernel.T), bias, pads=pads)
            pooled.append(_highest(shape, window, responses, lengths))
    features = op("Concat", *pooled, axis=1)
    features = op("Tanh" if shape.activation == "tanh" else "Relu", features)
    features = op("Flatten", features * lengths.minimum(1.0))
    if shape.hidden:
        length = op("Sqrt", (features * features).reduce("Sum", 1, keep=True)).maximum(1e-7)
        features = op("Relu", op("Gemm", features / length, *weights["hidden"]))
    kernel, bias = weights["logits"]
    return op("Gemm", features, op.floats(kernel), bias)


def _highest(shape: Architecture, window: int, responses: Value, lengths: Value) -> Value:
    """(documents, filters, 1), over the windows that are each document's own."""
    op, overhang = responses.op, float(window - 1)
    own = (lengths + overhang if shape.wide else lengths - overhang).maximum(1.0)
    places = op("Range", 0, op("Shape", responses)[2], 1).astype(np.float32)
    return op("GlobalMaxPool", (places < own).where(responses, -np.inf))
