"""Short vectors that kernels keep in registers, where numba's own loops would use memory.

LLVM splits them to suit the processor. Lanes never mix, so the results do not depend on it.
"""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import models, register_model

from docsort.features.kernels.native import has_feature, intrinsic, spread

# Four registers of floats with AVX-512, and two with AVX2.
LANES = 64 if has_feature("avx512f") else 16


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        lane = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, LANES))


def load_vector(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: int) -> Any:
    """In an intrinsic, array.flat[start:][:lanes]. `kind` is the array's type."""
    return builder.load(_address(context, builder, kind, array, start, lanes), align=1)


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, position: Any) -> Any:
    """array.flat[position:][:LANES], all of which must exist."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return load_vector(context, builder, array, *arguments, LANES)

    return Vector(array.dtype)(array, position), emit


@intrinsic
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, *arguments[:2], LANES)
        builder.store(arguments[2], address, align=1)
        return context.get_dummy_value()

    return types.void(array, position, Vector(array.dtype)), emit


@intrinsic
def filled(_: Any, value: Any) -> Any:
    return Vector(value)(value), lambda _, builder, __, given: spread(builder, given[0], LANES)


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    return left(left, left), lambda _, builder, __, given: builder.fadd(*given)


@intrinsic
def where_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """np.where(left > right, then, otherwise), where the first two are floats."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return then(left, left, then, then), emit
