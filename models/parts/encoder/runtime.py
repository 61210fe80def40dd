"""Run an encoder in 8 bits on ONNX Runtime, so that no text's vector depends on the others.

Each token's activations have a scale of their own, and only windows of one length share a batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from docsort.features.kernels.native import in_parallel
from docsort.features.kernels.ragged import Ragged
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
        graph = _Graph()
        states = _token_states(graph, self.architecture, self.weights, self.precise)
        return graph.session(states)


class _Graph:
    """An ONNX graph under construction. Its input is the int32 matrix "ids"."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __call__(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and give its output's name. An input is such a name, or else a constant."""
        return self.several(1, kind, inputs, **attributes)[0]

    def several(self, count: int, kind: str, inputs: Sequence[Any], **attributes: Any) -> list[str]:
        from onnx import helper

        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        outputs = [f"{kind}_{len(self._nodes)}_{i}" for i in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def session(self, output: str) -> Any:
        """On one thread: callers share the cores by running batches side by side."""
        import onnxruntime
        from onnx import TensorProto, helper

        ids = helper.make_tensor_value_info("ids", TensorProto.INT32, ["windows", "length"])
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        model = helper.make_model(
            helper.make_graph(self._nodes, "encoder", [ids], [result], self._constants),
            ir_version=9,
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_VENDOR, 1)],
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
        onnxruntime.disable_telemetry_events()
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def _constant(self, value: Any) -> str:
        from onnx import numpy_helper

        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return str(self._constants[-1].name)


def _token_states(op: _Graph, sizes: Architecture, weights: Weights, precise: bool) -> str:
    """(windows, length, width). It mirrors `graph.sentence_vectors`."""

    def dense(x: str, name: str) -> str:
        return _dense(op, x, weights[name], precise)

    def norm(x: str, residual: str, name: str) -> str:
        total = op("Add", x, residual)
        return op("LayerNormalization", total, *weights[name], epsilon=sizes.epsilon)

    def attend(qkv: str) -> str:
        depth = sizes.width // sizes.heads
        by_head = op("Reshape", qkv, [0, 0, 3 * sizes.heads, depth])
        by_head = op("Transpose", by_head, perm=[0, 2, 1, 3])
        query, key, value = op.several(3, "Split", [by_head], axis=1, num_outputs=3)
        scores = op("FusedMatMul", query, key, transB=1, alpha=depth**-0.5, domain=_VENDOR)
        mixed = op("Transpose", op("MatMul", op("Softmax", scores), value), perm=[0, 2, 1, 3])
        return op("Reshape", mixed, [0, 0, sizes.width])

    def activate(x: str) -> str:
        if sizes.activation == "relu":
            return op("Relu", x)
        return op("Gelu", x, approximate="tanh" if sizes.activation == "gelu_tanh" else "none")

    codes, scales = weights["pieces"]
    pieces = op("CastLike", op("Gather", codes, "ids"), 1.0)
    pieces = op("Div", pieces, op("Gather", scales[:, None], "ids"))
    positions = op("Slice", *weights["positions"], [0], op("Shape", "ids", start=1))
    x = norm(pieces, positions, "norm")
    for i in range(sizes.layers):
        x = norm(dense(attend(dense(x, f"{i}_qkv")), f"{i}_attended"), x, f"{i}_attended_norm")
        x = norm(dense(activate(dense(x, f"{i}_expanded")), f"{i}_output"), x, f"{i}_output_norm")
    return x


def _dense(op: _Graph, x: str, weights: list[np.ndarray], precise: bool) -> str:
    """If `precise`, what rounding leaves of `x` is multiplied too, as a second byte."""
    bias, codes, scales = weights
    largest = op("Add", op("ReduceMax", op("Abs", x), [-1]), SMALLEST_MAGNITUDE)
    factors = op("Div", float(LARGEST_CODE), largest)
    scaled = op("Mul", x, factors)
    rows = op("QuantizeLinear", scaled, 1.0, _MIDDLE)
    if precise:
        rest = op("Sub", scaled, op("DequantizeLinear", rows, 1.0, _MIDDLE))
        rows = op("Concat", rows, op("QuantizeLinear", rest, _FINE_STEP, _MIDDLE), axis=0)
    product = _product(op, rows, codes, 1 / scales, _saturates())
    if precise:
        coarse, fine = op.several(2, "Split", [product], axis=0, num_outputs=2)
        product = op("Add", coarse, op("Mul", fine, _FINE_STEP))
    return op("Add", op("Mul", product, op("Reciprocal", factors)), bias)


def _product(op: _Graph, rows: str, codes: np.ndarray, steps: np.ndarray, unsigned: bool) -> str:
    """`rows`, which are bytes about `_MIDDLE`, times `codes * steps`."""
    table, zero = (codes.view(np.uint8) ^ _MIDDLE, _MIDDLE) if unsigned else (codes, np.int8(0))
    zeros = np.full(len(steps), zero)
    return op("MatMulIntegerToFloat", rows, table, 1.0, steps, _MIDDLE, zeros, domain=_VENDOR)


@cache
def _saturates() -> bool:
    """Whether products with signed weights overflow, as on x86 without VNNI."""
    op, size = _Graph(), 64
    codes = np.full((size, size), LARGEST_CODE, np.int8)
    product = _product(op, op("CastLike", "ids", _MIDDLE), codes, np.ones(size, np.float32), False)
    found = op.session(product).run(None, {"ids": np.full((size, size), 255, np.int32)})[0]
    return bool((found != size * LARGEST_CODE**2).any())
