"""Run an encoder in 8 bits on ONNX Runtime, so that no text's vector depends on the others.

Each token's activations have a scale of their own, and only windows of one length share a batch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from docsort.features.kernels.native import in_parallel
from docsort.features.kernels.ragged import Ragged
from docsort.features.onnx.graph import Graph, Value
from docsort.features.vectors import unit_rows
from docsort.models.parts.base import Weights
from docsort.models.parts.encoder.architecture import LARGEST_CODE, SMALLEST_MAGNITUDE, Architecture
from docsort.models.parts.encoder.subwords import Windows

_TOKENS_A_BATCH = 384  # More would not stay in a core's cache.
_MIDDLE = np.uint8(128)
_FINE_STEP = 0.5 / LARGEST_CODE
_VENDOR = "com.microsoft"


@dataclass
class Runtime:
    architecture: Architecture
    weights: Weights  # From `quantize`.
    precise: bool = False  # Whether activations have two bytes. That is half as fast.

    def __reduce__(self) -> tuple[Any, ...]:
        return Runtime, (self.architecture, self.weights, self.precise)

    def vectors(self, windows: Windows, advance: Callable[[int], None] | None = None) -> np.ndarray:
        """(documents, width): the mean of each document's windows, at length 1."""
        return unit_rows(np.add.reduceat(self.pooled(windows.ids, advance), windows.offsets[:-1]))

    def pooled(self, ids: Ragged, advance: Callable[[int], None] | None = None) -> np.ndarray:
        """(windows, width). `advance` is told of the tokens done."""
        pooled, lengths = np.empty((len(ids), self.architecture.width), np.float32), ids.lengths
        batches, session = [], self._session
        for length in np.unique(lengths):
            rows, size = np.flatnonzero(lengths == length), max(_TOKENS_A_BATCH // length, 1)
            batches += np.split(rows, range(size, len(rows), size))

        def run(rows: np.ndarray) -> None:
            batch = ids.take(rows).values.reshape(len(rows), -1)
            states = session.run(None, {"ids": batch})[0]
            kind = self.architecture.pooling
            pooled[rows] = states[:, 0] if kind == "cls" else getattr(states, kind)(axis=1)
            if advance:
                advance(batch.size)

        in_parallel(run, batches)
        return pooled

    @cached_property
    def _session(self) -> Any:
        ids = Graph().input("ids", np.int32, ["windows", "length"])
        dense = partial(_dense, precise=self.precise)
        return _session(token_states(ids, self.architecture, self.weights, dense))


def token_states(
    ids: Value,
    sizes: Architecture,
    weights: Weights,
    layer: Callable[[Value, list[np.ndarray]], Value],
) -> Value:
    """(windows, length, width). It mirrors `graph.sentence_vectors`."""
    op = ids.op

    def dense(x: Value, name: str) -> Value:
        return layer(x, weights[name])

    def norm(x: Value, residual: Value, name: str) -> Value:
        return op("LayerNormalization", x + residual, *weights[name], epsilon=sizes.epsilon)

    def attend(qkv: Value) -> Value:
        depth = sizes.width // sizes.heads
        by_head = op("Transpose", qkv.reshape(0, 0, 3 * sizes.heads, depth), perm=[0, 2, 1, 3])
        query, key, value = op.several(3, "Split", by_head, axis=1, num_outputs=3)
        scores = query @ op("Transpose", key, perm=[0, 1, 3, 2]) * depth**-0.5
        mixed = op("Transpose", op("Softmax", scores) @ value, perm=[0, 2, 1, 3])
        return mixed.reshape(0, 0, sizes.width)

    def activate(x: Value) -> Value:
        if sizes.activation == "relu":
            return op("Relu", x)
        return op("Gelu", x, approximate="tanh" if sizes.activation == "gelu_tanh" else "none")

    codes, scales = weights["pieces"]
    pieces = op("Gather", codes, ids).astype(np.float32) / op("Gather", scales[:, None], ids)
    x = norm(pieces, op.constant(*weights["positions"])[: op("Shape", ids, start=1)], "norm")
    for i in range(sizes.layers):
        x = norm(dense(attend(dense(x, f"{i}_qkv")), f"{i}_attended"), x, f"{i}_attended_norm")
        x = norm(dense(activate(dense(x, f"{i}_expanded")), f"{i}_output"), x, f"{i}_output_norm")
    return x


def _session(output: Value) -> Any:
    """On one thread: callers share the cores by running batches side by side."""
    import onnxruntime

    model = output.op.model({"output": (output, np.float32, None)})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def _dense(x: Value, weights: list[np.ndarray], precise: bool) -> Value:
    """If `precise`, what rounding leaves of `x` is multiplied too, as a second byte."""
    op, (bias, codes, scales) = x.op, weights
    factors = float(LARGEST_CODE) / (op("Abs", x).reduce("Max", 2, keep=True) + SMALLEST_MAGNITUDE)
    scaled = x * factors
    rows = op("QuantizeLinear", scaled, 1.0, _MIDDLE)
    if precise:
        rest = scaled - op("DequantizeLinear", rows, 1.0, _MIDDLE)
        rows = op("Concat", rows, op("QuantizeLinear", rest, _FINE_STEP, _MIDDLE), axis=0)
    product = _product(rows, codes, 1 / scales, _saturates())
    if precise:
        coarse, fine = op.several(2, "Split", product, axis=0, num_outputs=2)
        product = coarse + fine * _FINE_STEP
    return product * op("Reciprocal", factors) + bias


def _product(rows: Value, codes: np.ndarray, steps: np.ndarray, unsigned: bool) -> Value:
    """`rows`, which are bytes about `_MIDDLE`, times `codes * steps`."""
    table, zero = (codes.view(np.uint8) ^ _MIDDLE, _MIDDLE) if unsigned else (codes, np.int8(0))
    zeros = np.full(len(steps), zero)
    return rows.op("MatMulIntegerToFloat", rows, table, 1.0, steps, _MIDDLE, zeros, domain=_VENDOR)


@cache
def _saturates() -> bool:
    """Whether products with signed weights overflow, as on x86 without VNNI."""
    size = 64
    rows, codes = Graph().input("rows", np.uint8, None), np.full((size, size), LARGEST_CODE, "i1")
    session = _session(_product(rows, codes, np.ones(size, np.float32), False))
    (found,) = session.run(None, {"rows": np.full((size, size), 255, np.uint8)})
    return bool((found != size * LARGEST_CODE**2).any())
