"""Build an ONNX graph by writing array expressions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto, ValueInfoProto

Shape = Sequence[int | str] | None  # A name is a size that varies.

_MOST_SHARED = 1 << 16  # Bytes. Equal constants up to this size are stored once.
_END = np.iinfo(np.int64).max


def _binary(kind: str, reflected: bool = False) -> Callable[[Value, Any], Value]:
    return lambda a, b: a.op(kind, b, a) if reflected else a.op(kind, a, b)


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of a graph. Beside it, a Python int is an int64 and a float a float32."""

    op: Graph
    name: str

    __array_ufunc__ = None  # An array on the left leaves the operation to this class.
    __add__, __radd__ = _binary("Add"), _binary("Add", True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", True)  # Integers truncate.
    __lt__, __le__ = _binary("Less"), _binary("LessOrEqual")
    __gt__, __ge__ = _binary("Greater"), _binary("GreaterOrEqual")
    __and__, __or__, __matmul__ = _binary("And"), _binary("Or"), _binary("MatMul")
    equals, maximum, minimum = _binary("Equal"), _binary("Max"), _binary("Min")

    def __invert__(self) -> Value:
        return self.op("Not", self)

    def __getitem__(self, rows: Any) -> Value:
        """By position, or by a slice whose bounds are ints or have the shape (1,)."""
        if not isinstance(rows, slice):
            return self.op("Gather", self, rows)
        bounds = 0 if rows.start is None else rows.start, _END if rows.stop is None else rows.stop
        return self.op("Slice", self, *(x if isinstance(x, Value) else [x] for x in bounds))

    @property
    def length(self) -> Value:
        """With the shape (1,)."""
        return self.op("Shape", self, end=1)

    @property
    def places(self) -> Value:
        """0, 1, and so on, for a vector."""
        return self.op("Range", 0, self.op("Size", self), 1)

    def astype(self, dtype: Any) -> Value:
        return self.op("Cast", self, to=_element_type(dtype))

    def reshape(self, *shape: int) -> Value:
        return self.op("Reshape", self, np.array(shape, np.int64))

    def unsqueeze(self, axis: int) -> Value:
        return self.op("Unsqueeze", self, [axis])

    def compress(self, flags: Value) -> Value:
        return self.op("Compress", self, flags, axis=0)

    def where(self, if_true: Any, if_false: Any) -> Value:
        return self.op("Where", self, if_true, if_false)

    def cumsum(self) -> Value:
        return self.op("CumSum", self, 0)

    def reduce(self, kind: str, axis: int = 0, keep: bool = False) -> Value:
        """`kind` is Sum, Mean, Max or Prod. Older runtimes misread a negative axis if empty."""
        return self.op(f"Reduce{kind}", self, [axis], keepdims=int(keep))

    def count(self, axis: int = 0) -> Value:
        return self.astype(np.int64).reduce("Sum", axis)

    def any(self) -> Value:
        return self.count() > 0


class Graph:
    """Calling it adds a node. An input that is not a `Value` becomes a constant."""

    def __init__(self, opset: int = 20) -> None:
        self._opset, self._numbers = opset, count()
        self._nodes: list[Any] = []
        self._inputs: list[ValueInfoProto] = []
        self._constants: dict[Any, tuple[Value, np.ndarray]] = {}

    def __call__(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        return self.several(1, kind, *inputs, **attributes)[0]

    def several(self, outputs: int, kind: str, *inputs: Any, **attributes: Any) -> list[Value]:
        from onnx import helper

        names = ["" if x is None else self.constant(x).name for x in inputs]
        values = [self._new() for _ in range(outputs)]
        self._nodes.append(helper.make_node(kind, names, [x.name for x in values], **attributes))
        return values

    def input(self, name: str, dtype: Any, shape: Shape) -> Value:
        self._inputs.append(_described(name, dtype, shape))
        return Value(self, name)

    def constant(self, value: Any) -> Value:
        if isinstance(value, Value):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        contents = (
            object() if array.nbytes > _MOST_SHARED or array.dtype == object else array.tobytes()
        )
        key = array.dtype, array.shape, contents
        return self._constants.setdefault(key, (self._new(), array))[0]

    def integers(self, array: np.ndarray) -> Value:
        """A constant of int64, which the file holds in the fewest bytes."""
        bounds = array.min(initial=0), array.max(initial=0)
        for dtype in np.int8, np.uint8, np.int16, np.uint16, np.int32:
            if np.iinfo(dtype).min <= bounds[0] and bounds[1] <= np.iinfo(dtype).max:
                return self.constant(array.astype(dtype)).astype(np.int64)
        return self.constant(array.astype(np.int64))

    def floats(self, array: np.ndarray) -> Value:
        """A constant of float32, which the file holds as codes if it has few distinct values."""
        levels = np.unique(array)
        if len(levels) > min(array.size // 4, 1 << 16):
            return self.constant(array)
        return self.constant(levels)[self.integers(np.searchsorted(levels, array))]

    def either(
        self,
        condition: Value,
        if_true: Callable[[], Sequence[Any]],
        if_false: Callable[[], Sequence[Any]],
    ) -> list[Value]:
        """Only one of the two is run."""
        first, second = self._nested(if_true), self._nested(if_false)
        return self.several(
            len(first.output), "If", condition, then_branch=first, else_branch=second
        )

    def repeat(self, times: Any, step: Callable[[Value, Value], Value], start: Value) -> Value:
        """Replace `start` by `step(i, start)`, for i from 0."""
        from onnx import helper

        number, going, state = self._new(), self._new(), self._new()
        body = self._nested(lambda: [going, step(number, state)])
        body.input.extend(
            [
                _described(number.name, np.int64, []),
                _described(going.name, bool, []),
                helper.make_empty_tensor_value_info(state.name),
            ]
        )
        return self("Loop", times, True, start, body=body)

    def scan(
        self, step: Callable[[Value, Value], Sequence[Value]], start: Value, rows: Value
    ) -> Value:
        """`step(state, row)` gives the next state and a result. These are the results."""
        from onnx import helper

        state, row = self._new(), self._new()
        body = self._nested(lambda: step(state, row))
        body.input.extend(helper.make_empty_tensor_value_info(x.name) for x in (state, row))
        return self.several(2, "Scan", start, rows, body=body, num_scan_inputs=1)[1]

    def model(self, outputs: Mapping[str, tuple[Value, Any, Shape]]) -> ModelProto:
        """Each output has its value, dtype and shape."""
        from onnx import helper, numpy_helper

        naming = [helper.make_node("Identity", [x[0].name], [name]) for name, x in outputs.items()]
        described = [_described(name, dtype, shape) for name, (_, dtype, shape) in outputs.items()]
        nodes = self._nodes + naming
        opsets = [helper.make_opsetid("", self._opset)]
        opsets += [helper.make_opsetid(name, 1) for name in {x.domain for x in nodes} - {""}]
        model = helper.make_model(
            helper.make_graph(nodes, "docsort", self._inputs, described),
            producer_name="docsort",
            ir_version=helper.find_min_ir_version_for(opsets[:1]),
            opset_imports=opsets,
        )
        model.graph.initializer.extend(
            numpy_helper.from_array(array, value.name) for value, array in self._constants.values()
        )
        return model

    def _new(self) -> Value:
        return Value(self, f"v{next(self._numbers)}")

    def _nested(self, build: Callable[[], Sequence[Any]]) -> GraphProto:
        from onnx import helper

        outer, self._nodes = self._nodes, []
        results = [self("Identity", result) for result in build()]
        inner, self._nodes = self._nodes, outer
        outputs = [helper.make_empty_tensor_value_info(result.name) for result in results]
        return helper.make_graph(inner, self._new().name, [], outputs)


def _element_type(dtype: Any) -> int:
    from onnx import helper

    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _described(name: str, dtype: Any, shape: Shape) -> ValueInfoProto:
    from onnx import helper

    return helper.make_tensor_value_info(name, _element_type(dtype), shape)
