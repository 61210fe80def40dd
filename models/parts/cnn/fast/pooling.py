"""Convolution and max over time on unpadded documents, forward and backward.

A window's response is a sum of one term for each of its words, so each distinct word is projected
once (`table = vectors @ kernel.T`) and the rest is look-ups, additions and maxima.
"""

from typing import Any

import numpy as np

from docsort.features.kernels.lanes import (
    LANES,
    add,
    filled,
    lanes_of,
    load,
    store,
    where_greater,
    zeros,
)
from docsort.features.kernels.native import in_parallel, kernel, prefetch, threads_for
from docsort.features.kernels.ragged import Ragged, even_sections
from docsort.features.kernels.sparse import SparseRows
from docsort.models.parts.cnn.architecture import Architecture

_WORTH_A_THREAD = 1 << 21  # Additions.
_LOOK_AHEAD = 32  # Words.
_LINES = LANES // 16  # Of the cache, in a vector.
_NEGLIGIBLE = 1e-12  # Smaller gradients move no weight, and their squares are slow denormals.


def pool(
    architecture: Architecture,
    table: np.ndarray,
    ids: Ragged,
    bias: np.ndarray,
    unit: float = 1.0,
    locate: bool = True,
) -> tuple[np.ndarray, Any]:
    """Each filter's largest response plus bias and, to `locate` it, where that window ends.

    Both are (documents, filters). An empty document gives 0, and -1 for the end. `ids` index
    `table`, which is from `empty_rows` and holds multiples of `unit`, as float32 or int16.
    """
    shape, filters, lanes = architecture, len(bias), lanes_of(table.itemsize)
    # The spare lanes of a vector fall on the filters that come next, or else in a margin.
    size = len(ids), filters + -shape.filters % lanes
    maxima, ends = np.empty(size, table.dtype), np.empty(size if locate else 0, np.int32)
    lowest = np.float32(-np.inf) if table.dtype == np.float32 else np.int16(-(1 << 15))
    settings = np.array(shape.windows), shape.filters, tuple(shape.level_starts[:-1]), shape.wide

    def run(section: tuple[int, int]) -> None:
        rows = slice(*section)
        offsets, places = ids.offsets[rows.start : rows.stop + 1], ends[rows] if locate else None
        _pool(table, ids.values, offsets, *settings, lanes, lowest, maxima[rows], places)

    threads = threads_for(len(ids.values) * table.shape[1], _WORTH_A_THREAD)
    in_parallel(run, even_sections(ids.offsets, threads))
    pooled = maxima[:, :filters] * np.float32(unit)
    pooled += bias
    pooled[ids.lengths == 0] = 0
    return pooled, np.ascontiguousarray(ends[:, :filters]) if locate else None


def table_gradient(
    architecture: Architecture, upstream: np.ndarray, ends: np.ndarray, ids: Ragged, words: int
) -> tuple[SparseRows, SparseRows, np.ndarray]:
    """The loss's gradient for `table`, by word and by column, and for the bias.

    Only the winning windows have one, so it is sparse.
    """
    values, held, offsets = _route(upstream, ends, ids.values, ids.offsets, architecture.widths)
    moved, columns, word_offsets = _transpose(values, held, offsets, words)
    bias = upstream.sum(axis=0, where=ends >= 0)
    return SparseRows(moved, columns, word_offsets), SparseRows(values, held, offsets), bias


@kernel
def _pool(
    table: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    windows: np.ndarray,
    filters: int,
    level_starts: tuple[int, ...],
    wide: bool,
    lanes: int,
    lowest: Any,
    maxima: np.ndarray,
    ends: np.ndarray | None,
) -> None:
    """Takes a vector of filters through every document, so that common words stay in the cache.

    `table` is (words, columns), and `maxima` and `ends` are (documents, filters and a margin).
    Since `level_starts` is a tuple, the loop over it is unrolled.
    """
    stride = table.shape[1]
    for group in range(len(windows)):
        window = windows[group]
        for unit in range(group * filters, (group + 1) * filters, lanes):
            for document in range(len(maxima)):
                first, length = offsets[document], offsets[document + 1] - offsets[document]
                best, where = filled(lowest, table), filled(np.int32(-1), table)
                # A narrow window runs past the last word only in a document that is shorter.
                stop = length + window - 1 if wide else length if length > window else window
                for end in range(0 if wide else window - 1, stop if length else 0):
                    ahead, total = first + end + _LOOK_AHEAD, zeros(table)
                    coming = ids[np.uint64(ahead if ahead < len(ids) else 0)] * stride
                    for level in range(len(level_starts)):
                        if level >= window:
                            break
                        column = level_starts[level] + unit
                        for line in range(_LINES):
                            prefetch(table, coming + column + line * lanes // _LINES)
                        if np.uint64(end - level) < np.uint64(length):
                            row = ids[np.uint64(first + end - level)] * stride
                            total = add(total, load(table, row + column))
                    if ends is not None:
                        where = where_greater(total, best, filled(np.int32(end), table), where)
                    best = where_greater(total, best, total, best)
                store(maxima, document * maxima.shape[1] + unit, best)
                if ends is not None:
                    store(ends, document * maxima.shape[1] + unit, where)


@kernel
def _route(
    upstream: np.ndarray, ends: np.ndarray, ids: np.ndarray, offsets: np.ndarray, widths: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column of the table, the words under its tap in the winning windows.

    `upstream` and `ends` are (documents, filters). Gives a CSR matrix of (columns, words).
    """
    values = np.empty(widths.sum() * len(ends) + 1, np.float32)
    words = np.empty(len(values), np.int32)
    column_offsets = np.zeros(widths.sum() + 1, np.int64)
    size, column = np.uint64(0), 0
    for level in range(len(widths) - 1 if len(ids) else 0):
        for unit in range(widths[level]):
            for document in range(len(ends)):
                at = offsets[document] + ends[document, unit] - level
                inside = (at >= offsets[document]) & (at < offsets[document + 1])
                value = upstream[document, unit]
                values[size], words[size] = value, ids[np.uint64(at * inside)]
                size += np.uint64(inside & (abs(value) > _NEGLIGIBLE))
            column += 1
            column_offsets[column] = size
    return values[:size], words[:size], column_offsets


@kernel
def _transpose(
    values: np.ndarray, columns: np.ndarray, offsets: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A CSR matrix of (rows, `width`) as one of (`width`, rows)."""
    moved, rows = np.empty_like(values), np.empty_like(columns)
    cursors = np.zeros(width + 2, np.int64)
    for column in columns:
        cursors[column + 2] += 1
    cursors = np.cumsum(cursors)
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            target = cursors[columns[at] + 1]
            cursors[columns[at] + 1] += 1
            moved[target], rows[target] = values[at], row
    return moved, rows, cursors[:-1]
