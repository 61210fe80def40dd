"""Chosen rows of one matrix times another.

BLAS rounds a row differently in products of different shapes, so a document's scores would depend
on its batch. Here each sum runs in one order, and the rows are read in place with no gather.
benchmarks/kernels.py compares the two.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from docsort.features.kernels.lanes import lanes_of
from docsort.features.kernels.native import (
    has_feature,
    in_parallel,
    intrinsic,
    kernel,
    spread,
    threads_for,
)

_TALL, _WIDE = 6, 64 if has_feature("avx512f") else 16  # A tile of sums that fills the registers.
_BLOCK = 16 * _TALL  # Rows that stay in the cache while every panel passes.
_LINE = 64  # Bytes in a cache line.
_WORTH_A_THREAD = 1 << 25  # Multiplications.


def panels_of(right: np.ndarray) -> np.ndarray:
    """The right-hand matrix in strips of columns, with zeros to fill the last.

    (depth, width) gives (strips, depth, WIDE).
    """
    depth, width = right.shape
    strips = -(-width // _WIDE)
    panels = empty_rows(strips * depth, _WIDE).reshape(strips, depth, _WIDE)
    panels[-1] = 0
    for strip, panel in enumerate(panels):
        columns = right[:, strip * _WIDE : (strip + 1) * _WIDE]
        panel[:, : columns.shape[1]] = columns
    return panels


def empty_rows(rows: int, width: int, dtype: type = np.float32) -> np.ndarray:
    """A matrix that starts a cache line, and past whose end a vector can be loaded."""
    size = np.dtype(dtype).itemsize
    room: np.ndarray = np.empty(rows * width + lanes_of(size) + _LINE // size, dtype)
    return room[-room.ctypes.data % _LINE // size :][: rows * width].reshape(rows, width)


def empty_product(rows: int, panels: np.ndarray) -> np.ndarray:
    """Room for `multiply`, which also writes the columns that fill the last strip.

    A row is an odd number of cache lines, so that one column can use every set of the cache.
    """
    return empty_rows(rows, len(panels) * _WIDE | _LINE // 4)


def multiply(
    left: np.ndarray, rows: np.ndarray, panels: np.ndarray, out: np.ndarray, places: np.ndarray
) -> None:
    """out[places] = left[rows] @ right, for `panels_of(right)` and an `empty_product`."""
    left = np.ascontiguousarray(left, np.float32)
    parts = threads_for(len(rows) * panels.size, _WORTH_A_THREAD)
    cuts = [len(rows) * part // parts for part in range(parts + 1)]

    def run(part: slice) -> None:
        _multiply(left, rows[part], panels, out, places[part], *np.empty((2, _TALL), np.int64))

    in_parallel(run, map(slice, cuts[:-1], cuts[1:], strict=True))


def dense_times_panels(left: np.ndarray, panels: np.ndarray) -> np.ndarray:
    """left @ right, for `panels_of(right)`, and then some spare columns."""
    rows = np.arange(len(left), dtype=np.int32)
    multiply(left, rows, panels, out := empty_product(len(left), panels), rows)
    return out


@kernel
def _multiply(
    left: np.ndarray,
    rows: np.ndarray,
    panels: np.ndarray,
    out: np.ndarray,
    places: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
) -> None:
    """`left` is (any, depth) and `out` (any, strips * WIDE). A short tile repeats its last row.

    `sources` and `targets` are room for where a tile's rows start.
    """
    for block in range(0, len(rows), _BLOCK):
        stop = block + _BLOCK if block + _BLOCK < len(rows) else len(rows)
        for panel in range(len(panels)):
            for first in range(block, stop, _TALL):
                for i in range(_TALL):
                    at = first + i if first + i < stop else stop - 1
                    sources[i] = rows[at] * left.shape[1]
                    targets[i] = places[at] * out.shape[1] + panel * _WIDE
                _tile(left, sources, panels[panel], out, targets)


@intrinsic
def _tile(_: Any, left: Any, sources: Any, panel: Any, out: Any, targets: Any) -> Any:
    """For each i: out.flat[targets[i] :][:WIDE] = left.flat[sources[i] :][:depth] @ panel."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, sources, panel, out, targets = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        vector, index = ir.VectorType(ir.FloatType(), _WIDE), ir.IntType(32)

        def starts(array: Any, offsets: Any) -> list[Any]:
            places = (builder.load(builder.gep(offsets.data, [index(i)])) for i in range(_TALL))
            return [builder.gep(array.data, [place]) for place in places]

        rows = starts(left, sources)
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        strips = builder.bitcast(panel.data, vector.as_pointer())
        with cgutils.for_range(builder, builder.extract_value(panel.shape, 0)) as loop:
            strip = builder.load(builder.gep(strips, [loop.index]), align=4)
            for row, total in zip(rows, sums, strict=True):
                factors = spread(builder, builder.load(builder.gep(row, [loop.index])), _WIDE)
                builder.store(
                    builder.fadd(builder.load(total), builder.fmul(factors, strip)), total
                )
        for target, total in zip(starts(out, targets), sums, strict=True):
            builder.store(
                builder.load(total), builder.bitcast(target, vector.as_pointer()), align=4
            )
        return context.get_dummy_value()

    return types.void(left, sources, panel, out, targets), emit
