"""A BERT-shaped encoder in stock Keras layers and operations, for any backend."""

from typing import Any

import keras
from keras import layers, ops

from docsort.models.parts.encoder.architecture import Architecture
from docsort.models.parts.encoder.subwords import INPUTS

_EXCLUDED = -1e9


def sentence_vectors(
    sizes: Architecture, inputs: dict[str, Any], prefix: str = "", quantized: bool = False
) -> Any:
    """(documents, width) at length 1, from the tensors of `Windows.padded`.

    Each layer with weights is named `prefix` and then its name in `Architecture.shapes`.
    """
    policy, depth = "int8_from_float32" if quantized else "float32", sizes.width // sizes.heads
    blank: dict[str, Any] = {"kernel_initializer": "zeros", "dtype": policy}
    if quantized:  # Only the weights. Rounded activations would differ from any other runtime's.
        blank["quantization_config"] = keras.quantizers.Int8QuantizationConfig(None, None)

    def dense(x: Any, units: int, name: str) -> Any:
        return layers.Dense(units, name=prefix + name, **blank)(x)

    def norm(x: Any, residual: Any, name: str) -> Any:
        layer = layers.LayerNormalization(
            epsilon=sizes.epsilon, name=prefix + name, dtype="float32"
        )
        return layer(x + residual)

    def embed(ids: Any, rows: int, name: str, dtype: str) -> Any:
        layer = layers.Embedding(rows, sizes.width, "zeros", name=prefix + name, dtype=dtype)
        layer.trainable = False
        return layer(ids)

    def attend(qkv: Any) -> Any:
        by_head = layers.Reshape((-1, 3 * sizes.heads, depth), dtype="float32")(qkv)
        query, key, value = ops.split(ops.transpose(by_head, (0, 2, 1, 3)), 3, axis=1)
        scores = ops.einsum("bhqd,bhkd->bhqk", query, key) * depth**-0.5 + by_key
        mixed = ops.transpose(ops.matmul(ops.softmax(scores), value), (0, 2, 1, 3))
        return layers.Reshape((-1, sizes.width), dtype="float32")(mixed)

    def activate(x: Any) -> Any:
        if sizes.activation == "relu":
            return ops.relu(x)
        return ops.gelu(x, approximate=sizes.activation == "gelu_tanh")

    mask = inputs["mask"]
    penalty = (1.0 - mask) * _EXCLUDED
    by_key = ops.expand_dims(ops.expand_dims(penalty, 1), 1)
    places = ops.cast(ops.cumsum(mask, axis=1) - 1.0, "int32")
    pieces = embed(inputs["ids"], sizes.vocabulary, "pieces", policy)
    x = norm(pieces, embed(places, sizes.positions, "positions", "float32"), "norm")
    for i in range(sizes.layers):
        attended = attend(dense(x, 3 * sizes.width, f"{i}_qkv"))
        x = norm(dense(attended, sizes.width, f"{i}_attended"), x, f"{i}_attended_norm")
        expanded = activate(dense(x, sizes.intermediate, f"{i}_expanded"))
        x = norm(dense(expanded, sizes.width, f"{i}_output"), x, f"{i}_output_norm")
    if sizes.pooling == "cls":
        pooled = ops.take(x, 0, axis=1)
    elif sizes.pooling == "max":
        pooled = ops.max(x + ops.expand_dims(penalty, 2), axis=1)
    else:
        pooled = ops.einsum("bt,btd->bd", mask / ops.sum(mask, axis=1, keepdims=True), x)
    return layers.UnitNormalization(dtype="float32")(ops.matmul(inputs["shares"], pooled))


def symbolic_inputs() -> dict[str, Any]:
    return {name: keras.Input(batch_shape=s, dtype=t, name=name) for name, (t, s) in INPUTS.items()}
