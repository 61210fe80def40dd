"""The sums of a linear model, straight from its float16 weights.

SciPy has no float16 product. With its float32 tables, which take twice the memory, `nbsvm` takes
1.3 to 1.4 times as long to predict (benchmarks/kernels.py).
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from docsort.features.kernels.native import aligned, intrinsic, kernel, prefetch, spread

_LANES = 16  # Classes summed at once.
_LOOK_AHEAD = 24  # Entries.
_REBIAS = np.float32(2.0**112)  # Between the exponents of float16 and float32.


def interleave(planes: list[np.ndarray]) -> np.ndarray:
    """Each feature's rows side by side, as bits, with room to read past the last."""
    features, classes = planes[0].shape
    table = np.zeros((features + _LANES, len(planes), classes), np.float16)
    np.stack(planes, axis=1, out=table[:features])
    return table.view(np.int16)


@kernel
def linear_sums(
    values: np.ndarray, columns: np.ndarray, offsets: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """For a CSR matrix x of values up to 1: x @ plane 0, then x² @ plane 1 if there is one.

    `table` is (features, planes, classes), from `interleave`. Gives (rows, planes, classes).
    """
    _, planes, classes = table.shape
    width = -(-classes // _LANES) * _LANES
    out = np.empty((len(offsets) - 1, planes, classes), np.float32)
    sums = aligned(np.empty(planes * width + 16, np.float32), planes * width)
    for row in range(len(out)):
        sums[:] = 0
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            coming = columns[min(at + np.uint64(_LOOK_AHEAD), np.uint64(len(columns) - 1))]
            for line in range(0, planes * classes + 31, 32):
                prefetch(table, coming * planes * classes + line)
            source, value = columns[at] * planes * classes, values[at]
            plain, squared = value * _REBIAS, value * value * _REBIAS
            for first in range(0, classes, _LANES):
                _add_halves(sums, first, plain, table, source + first)
                if planes == 2:
                    _add_halves(sums, width + first, squared, table, source + classes + first)
        for plane in range(planes):
            for label in range(classes):
                out[row, plane, label] = sums[plane * width + label]
    return out


@kernel
def cell_sums(
    values: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    by_feature: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    by_cell: np.ndarray,
    by_class: np.ndarray,
) -> np.ndarray:
    """`linear_sums` for two planes that are of rank 1, plus what `by_cell` adds.

    `by_feature` is (features, 2) and `by_cell` (cells, 2). A feature's cells begin at its place in
    `starts`, and lie in `classes`. `by_class` multiplies the second plane.
    """
    out = np.empty((len(offsets) - 1, 2, len(by_class)), np.float32)
    for row in range(len(out)):
        sums, squares = out[row, 0], out[row, 1]
        sums[:] = squares[:] = 0
        shared = shared_square = np.float32(0)
        for at in range(offsets[row], offsets[row + 1]):
            feature, value, square = np.uint64(columns[at]), values[at], values[at] * values[at]
            shared += value * by_feature[feature, 0]
            shared_square += square * by_feature[feature, 1]
            for cell in range(
                np.uint64(starts[feature]), np.uint64(starts[feature + np.uint64(1)])
            ):
                sums[classes[cell]] += value * by_cell[cell, 0]
                squares[classes[cell]] += square * by_cell[cell, 1]
        for label in range(len(by_class)):
            sums[label] += shared
            squares[label] += shared_square * by_class[label]
    return out


@kernel
def cell_terms(
    values: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    by_feature: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    by_cell: np.ndarray,
    directions: np.ndarray,
) -> np.ndarray:
    """What each entry adds to the first plane of `cell_sums`, dotted with its row's direction."""
    out = np.empty(len(values), np.float32)
    for row in range(len(directions)):
        total = directions[row].sum()
        for at in range(offsets[row], offsets[row + 1]):
            weight = by_feature[columns[at], 0] * total
            for cell in range(starts[columns[at]], starts[columns[at] + 1]):
                weight += by_cell[cell, 0] * directions[row, classes[cell]]
            out[at] = values[at] * weight
    return out


@intrinsic
def _add_halves(_: Any, out: Any, target: Any, factor: Any, table: Any, source: Any) -> Any:
    """out.flat[target:][:LANES] += factor / REBIAS * the float16s at table.flat[source:].

    numba has no float16. Moving its bits into a float32's places gives its value over REBIAS.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def lanes_at(array: int, kind: Any) -> Any:
            data = context.make_array(signature.args[array])(
                context, builder, arguments[array]
            ).data
            address = builder.gep(data, [arguments[array + 1]])
            return builder.bitcast(address, ir.VectorType(kind, _LANES).as_pointer())

        whole, sums = ir.VectorType(ir.IntType(32), _LANES), lanes_at(0, ir.FloatType())
        bits = builder.sext(builder.load(lanes_at(3, ir.IntType(16)), align=2), whole)
        bits = builder.and_(builder.shl(bits, whole([13] * _LANES)), whole([0x8FFFE000] * _LANES))
        factors = spread(builder, arguments[2], _LANES)
        terms = builder.fmul(factors, builder.bitcast(bits, factors.type))
        builder.store(builder.fadd(builder.load(sums, align=4), terms), sums, align=4)
        return context.get_dummy_value()

    return types.void(out, target, types.float32, table, source), emit
