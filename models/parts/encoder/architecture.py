"""The sizes of a BERT-shaped encoder, and the names and shapes of its weights."""

from dataclasses import astuple, dataclass

import numpy as np

from docsort.models.parts.base import Weights

ACTIVATIONS = ("gelu", "gelu_tanh", "relu")
POOLINGS = ("mean", "cls", "max")
LARGEST_CODE = 127
SMALLEST_MAGNITUDE = 1e-7  # Added to a row's largest magnitude before dividing by that.


@dataclass(frozen=True)
class Architecture:
    vocabulary: int
    positions: int
    layers: int
    width: int
    heads: int
    intermediate: int
    epsilon: float
    activation: str
    pooling: str

    def __post_init__(self) -> None:
        sizes = astuple(self)[:6]
        if not all(isinstance(size, int) and size > 0 for size in sizes) or self.width % self.heads:
            raise ValueError("its sizes are not valid")
        if self.activation not in ACTIVATIONS:
            raise ValueError(f"its activation is {self.activation}, not GELU or ReLU")
        if self.pooling not in POOLINGS:
            raise ValueError(f"its pooling is {self.pooling}, not one of {', '.join(POOLINGS)}")

    def shapes(self, quantized: bool = False) -> dict[str, list[tuple[int, ...]]]:
        """For each layer, in the order of Keras' `get_weights`."""

        def dense(inputs: int, units: int) -> list[tuple[int, ...]]:
            kernel, column = (inputs, units), (units,)
            return [column, kernel, column] if quantized else [kernel, column]

        width = self.width
        norm: list[tuple[int, ...]] = [(width,), (width,)]
        shapes: dict[str, list[tuple[int, ...]]] = {
            "pieces": [(self.vocabulary, width), (self.vocabulary,)][: 1 + quantized],
            "positions": [(self.positions, width)],
            "norm": norm,
        }
        for i in range(self.layers):
            shapes |= {
                f"{i}_qkv": dense(width, 3 * width),
                f"{i}_attended": dense(width, width),
                f"{i}_attended_norm": norm,
                f"{i}_expanded": dense(width, self.intermediate),
                f"{i}_output": dense(self.intermediate, width),
                f"{i}_output_norm": norm,
            }
        return shapes


def quantize(weights: Weights) -> Weights:
    """Float weights as Keras' int8 layers hold them: a value is its code over its scale.

    A dense layer has a scale for each column, and the table of pieces one for each row.
    """
    quantized = dict(weights)
    for name, (first, *rest) in weights.items():
        if name == "pieces":
            quantized[name] = _codes_and_scales(first, axis=1)
        elif first.ndim == 2 and rest:
            quantized[name] = [*rest, *_codes_and_scales(first, axis=0)]
    return quantized


def _codes_and_scales(table: np.ndarray, axis: int) -> list[np.ndarray]:
    largest = np.maximum(table.max(axis, keepdims=True), -table.min(axis, keepdims=True))
    scales = LARGEST_CODE / (largest + SMALLEST_MAGNITUDE)
    scaled = table * scales
    return [np.rint(scaled, out=scaled).astype(np.int8), scales.ravel()]
