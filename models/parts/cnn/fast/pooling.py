"""Convolution and max over time on unpadded documents, forward and backward.

A window's response is a sum of one term for each of its words, so each distinct word is projected
once (`table = vectors @ kernel.T`) and the rest is look-ups, additions and maxima.
"""

import numpy as np

from docsort.features.kernels.native import aligned, in_parallel, kernel, prefetch, threads_for
from docsort.features.kernels.ragged import Ragged, even_sections
from docsort.features.kernels.sparse import SparseRows
from docsort.models.parts.cnn.architecture import Architecture

_WORTH_A_THREAD = 1 << 21  # Additions.
_NEGLIGIBLE = 1e-12  # Smaller gradients move no weight, and their squares are slow denormals.


def pool(
    architecture: Architecture, table: np.ndarray, ids: Ragged, bias: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each filter's largest response plus bias, and where that window ends: (documents, filters).

    `ids` index `table`. An empty document gives 0, and -1 for the end.
    """
    pooled = np.zeros((len(ids), len(bias)), np.float32)
    ends = np.full(pooled.shape, -1, np.int32)
    widths, wide = architecture.widths, architecture.wide

    def run(section: tuple[int, int]) -> None:
        rows = slice(*section)
        offsets = ids.offsets[rows.start :]
        _pool(table, ids.values, offsets, widths, wide, bias, pooled[rows], ends[rows])

    threads = threads_for(len(ids.values) * table.shape[1], _WORTH_A_THREAD)
    in_parallel(run, even_sections(ids.offsets, threads))
    return pooled, ends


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
    widths: np.ndarray,
    wide: bool,
    bias: np.ndarray,
    pooled: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Reads each word's row once: `sums[k]` carries the windows that end k words from now.

    `table` is (words, columns), `bias` (filters,), and `pooled` and `ends` (documents, filters).
    """
    levels, columns = len(widths) - 1, table.shape[1]
    size = (levels + 1) * widths[0]
    sums = aligned(np.empty(size + 16, np.float32), size).reshape(levels + 1, widths[0])
    nothing = np.zeros(columns, np.float32)
    for document in range(len(pooled)):
        first, length = offsets[document], offsets[document + 1] - offsets[document]
        if length == 0:
            continue
        sums[:] = 0
        pooled[document] = -np.inf
        for end in range(length + levels - 1 if wide else max(length, levels)):
            row = table[ids[first + end]] if end < length else nothing
            coming = ids[min(first + end + 2, len(ids) - 1)] * np.int64(columns)
            start = 0
            for level in range(levels):
                stop = start + widths[level]
                for line in range(start, stop, 16):
                    prefetch(table, coming + line)
                new, old, terms = sums[level], sums[level + 1], row[start:stop]
                for i in range(len(terms)):
                    new[i] = old[i] + terms[i]
                start = stop
            # The filters for which a window may end here. A narrow window runs past the last word
            # only in a document that is shorter than the window.
            low = 0 if wide else widths[min(end + 1, levels)]
            high = widths[0 if end < length else end - length + 1 if wide else end]
            response = sums[0, low:high]
            best, where = pooled[document, low:high], ends[document, low:high]
            for i in range(len(response)):
                better = response[i] > best[i]
                where[i] += (np.int32(end) - where[i]) * np.int32(better)
                best[i] = max(response[i], best[i])
        pooled[document] += bias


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
