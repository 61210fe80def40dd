"""Convolution and max over time on unpadded documents, forward and backward.

A window's response is a sum of one term for each of its words, so each distinct word is projected
once (`table = vectors @ kernel.T`) and the rest is look-ups, additions and maxima.
"""

import numpy as np

from docsort.features.kernels.lanes import LANES, add, filled, load, store, where_greater
from docsort.features.kernels.native import in_parallel, kernel, prefetch, threads_for
from docsort.features.kernels.ragged import Ragged, even_sections
from docsort.features.kernels.sparse import SparseRows
from docsort.models.parts.cnn.architecture import Architecture

_WORTH_A_THREAD = 1 << 21  # Additions.
_LOOK_AHEAD = 64  # Words.
_NEGLIGIBLE = 1e-12  # Smaller gradients move no weight, and their squares are slow denormals.


def pool(
    architecture: Architecture, table: np.ndarray, ids: Ragged, bias: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each filter's largest response plus bias, and where that window ends: (documents, filters).

    `ids` index `table`, which is from `empty_rows`. An empty document gives 0, and -1 for the end.
    """
    shape, filters = architecture, len(bias)
    # The spare lanes of a vector fall on the filters that come next, or else in a margin.
    width = filters + -shape.filters % LANES
    pooled, ends = np.empty((len(ids), width), np.float32), np.empty((len(ids), width), np.int32)
    settings = np.array(shape.windows), shape.filters, shape.level_starts, shape.wide
    bias = np.concatenate([bias, np.zeros(LANES, np.float32)])

    def run(section: tuple[int, int]) -> None:
        rows = slice(*section)
        offsets = ids.offsets[rows.start : rows.stop + 1]
        _pool(table, ids.values, offsets, *settings, bias, pooled[rows], ends[rows])

    threads = threads_for(len(ids.values) * table.shape[1], _WORTH_A_THREAD)
    in_parallel(run, even_sections(ids.offsets, threads))
    return np.ascontiguousarray(pooled[:, :filters]), np.ascontiguousarray(ends[:, :filters])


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
    level_starts: np.ndarray,
    wide: bool,
    bias: np.ndarray,
    pooled: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Takes a vector of filters through every document, so that common words stay in the cache.

    `table` is (words, columns), and `pooled` and `ends` are (documents, filters and a margin).
    """
    stride, start, stop = table.shape[1], offsets[0], offsets[-1]
    ahead, zeros = min(_LOOK_AHEAD, stop - start), filled(np.float32(0))
    for group in range(len(windows)):
        window = windows[group]
        for unit in range(group * filters, (group + 1) * filters, LANES):
            for document in range(len(pooled)):
                first, length = offsets[document], offsets[document + 1] - offsets[document]
                best, where = filled(np.float32(-np.inf)), filled(np.int32(-1))
                # A narrow window runs past the last word only in a document that is shorter.
                last = length + window - 1 if wide else max(length, window)
                for end in range(last if length else 0):
                    coming, column = first + min(end, length - 1) + ahead, unit
                    if coming >= stop:
                        coming, column = coming - (stop - start), unit + LANES
                    column += ids[np.uint64(coming)] * stride
                    total = zeros
                    for level in range(window - 1, -1, -1):
                        level_start = level_starts[np.uint64(level)]
                        for line in range(0, LANES, 16):
                            prefetch(table, column + level_start + line)
                        if np.uint64(end - level) < np.uint64(length):
                            row = ids[np.uint64(first + end - level)] * stride
                            total = add(total, load(table, row + level_start + unit))
                    if wide or end >= window - 1:
                        where = where_greater(total, best, filled(np.int32(end)), where)
                        best = where_greater(total, best, total, best)
                place = document * pooled.shape[1] + unit
                store(pooled, place, add(best, load(bias, unit)) if length else zeros)
                store(ends, place, where)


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
