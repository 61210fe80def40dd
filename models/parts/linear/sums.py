"""The sums of a linear model, straight from its float16 weights.

SciPy has no float16 product. Its float32 tables take twice the memory, and `nbsvm` predicts more
slowly with them (benchmarks/kernels.py).
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from docsort.features.kernels.lanes import Vector, load_vector, store
from docsort.features.kernels.native import intrinsic, kernel, prefetch, spread

_LANES = 8
_MOST_VECTORS = 3  # Of classes that are summed in one pass, in registers.
_LOOK_AHEAD = 64  # Entries.
_REBIAS = np.float32(2.0**112)  # Between the exponents of float16 and float32.


def paired(weights: np.ndarray, squares: np.ndarray | None) -> np.ndarray:
    """(features, classes) of int32: each weight's bits over its square's. It has spare rows."""
    halves = np.zeros((len(weights) + _LANES, weights.shape[1], 2), "<f2")
    halves[: len(weights), :, 1] = weights
    halves[: len(weights), :, 0] = 0 if squares is None else squares
    return halves.view("<i4")[:, :, 0]


def linear_sums(
    values: np.ndarray, columns: np.ndarray, offsets: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """For a CSR matrix x of values up to 1: x @ weights and x² @ squares, as (rows, 2, classes).

    `table` is from `paired`.
    """
    classes = table.shape[1]
    vectors = 1 if classes <= _LANES else _MOST_VECTORS
    out = np.empty((len(offsets) - 1, 2, classes + -classes % (vectors * _LANES)), np.float32)
    _sum_rows(values, columns, offsets, table, (0,) * vectors, out)
    return out[:, :, :classes]


@kernel
def _sum_rows(
    values: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    vectors: tuple[int, ...],
    out: np.ndarray,
) -> None:
    """Only the length of `vectors` matters, which the compiler sees."""
    classes, width, strip = table.shape[1], out.shape[2], len(vectors) * _LANES
    for row in range(len(out)):
        for first in range(0, classes, strip):
            sums = squares = _zeros(vectors)
            for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                ahead = at + np.uint64(_LOOK_AHEAD)
                coming = columns[ahead if ahead < np.uint64(len(columns)) else at] * classes + first
                for vector in range(len(vectors)):  # A little spread out, to reach the row's end.
                    prefetch(table, coming + vector * (_LANES + 2))
                source, factor = columns[at] * classes + first, values[at] * _REBIAS
                sums = _add_halves(sums, factor, table, source, True)
                squares = _add_halves(squares, factor * values[at], table, source, False)
            for vector in range(len(vectors)):
                store(out, 2 * row * width + first + vector * _LANES, sums[vector])
                store(out, (2 * row + 1) * width + first + vector * _LANES, squares[vector])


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
def _zeros(_: Any, vectors: Any) -> Any:
    kind = types.UniTuple(Vector(types.float32, _LANES), len(vectors))
    return kind(vectors), lambda context, *_: context.get_constant_null(kind)


@intrinsic
def _add_halves(_: Any, sums: Any, factor: Any, table: Any, source: Any, upper: Any) -> Any:
    """sums + factor / REBIAS * the `upper` float16s of table.flat[source:], or else the lower.

    numba has no float16. Moving its bits into a float32's places gives its value over REBIAS.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals, factor, array, source, upper = arguments
        factors = spread(builder, factor, _LANES)

        def each(number: int) -> Any:
            return ir.VectorType(ir.IntType(32), _LANES)([number] * _LANES)

        for vector in range(len(sums)):
            start = builder.add(source, source.type(vector * _LANES))
            pairs = load_vector(context, builder, table, array, start, _LANES)
            high = builder.and_(builder.ashr(pairs, each(3)), each(0x8FFFE000))
            low = builder.and_(builder.shl(pairs, each(13)), each(0x0FFFE000))  # Never negative.
            halves = builder.bitcast(builder.select(upper, high, low), factors.type)
            terms = builder.fmul(factors, halves)
            total = builder.fadd(builder.extract_value(totals, vector), terms)
            totals = builder.insert_value(totals, total, vector)
        return totals

    return sums(sums, types.float32, table, types.int64, types.boolean), emit
