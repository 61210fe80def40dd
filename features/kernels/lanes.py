"""Short vectors that kernels keep in registers, where numba's own loops would use memory.

LLVM splits them to suit the processor. Lanes never mix, so the results do not depend on it.
"""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import models, register_model

from docsort.features.kernels.native import emit_prefetch, has_feature, intrinsic, spread

LANES = 64 if has_feature("avx512f") else 32  # Four registers of floats.


def lanes_of(itemsize: int) -> int:
    """How many items `load` takes. It takes as many short ones on any processor."""
    return LANES if itemsize >= 4 else 64


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        lane = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, kind.lanes))


def load_vector(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: int) -> Any:
    """In an intrinsic, array.flat[start:][:lanes]. `kind` is the array's type."""
    return builder.load(_address(context, builder, kind, array, start, lanes), align=1)


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, position: Any) -> Any:
    """A vector from array.flat[position:], all of which must exist."""
    lanes = lanes_of(array.dtype.bitwidth // 8)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return load_vector(context, builder, array, arguments[0], arguments[1], lanes)

    return Vector(array.dtype, lanes)(array, position), emit


@intrinsic
def prefetch_vector(_: Any, array: Any, position: Any) -> Any:
    """`prefetch` each cache line of what `load` would take."""
    itemsize = array.dtype.bitwidth // 8

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        for line in range(0, lanes_of(itemsize), 64 // itemsize):
            place = builder.add(arguments[1], arguments[1].type(line))
            emit_prefetch(context, builder, array, arguments[0], place)
        return context.get_dummy_value()

    return types.void(array, position), emit


@intrinsic
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, arguments[0], arguments[1], vector.lanes)
        builder.store(arguments[2], address, align=1)
        return context.get_dummy_value()

    return types.void(array, position, Vector(array.dtype, vector.lanes)), emit


@intrinsic
def filled(_: Any, value: Any, like: Any) -> Any:
    """A vector as long as those of the array `like`."""
    kind = Vector(value, lanes_of(like.dtype.bitwidth // 8))
    return kind(value, like), lambda _, builder, __, given: spread(builder, given[0], kind.lanes)


@intrinsic
def zeros(_: Any, like: Any) -> Any:
    """A vector like those of the array `like`. Adding it is free, since floats are -0."""
    kind = Vector(like.dtype, lanes_of(like.dtype.bitwidth // 8))
    zero = -0.0 if like.dtype in types.real_domain else 0
    return kind(like), lambda context, *_: context.get_value_type(kind)([zero] * kind.lanes)


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return (builder.fadd if left.dtype in types.real_domain else builder.add)(*arguments)

    return left(left, left), emit


@intrinsic
def where_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """np.where(left > right, then, otherwise)."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compare = builder.fcmp_ordered if left.dtype in types.real_domain else builder.icmp_signed
        return builder.select(compare(">", *arguments[:2]), *arguments[2:])

    return then(left, left, then, then), emit
