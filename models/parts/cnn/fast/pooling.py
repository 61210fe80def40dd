"""Convolution and max over time on unpadded documents, forward and backward.

A window's response is a sum of one term for each of its words, so each distinct word is projected
once (`table = vectors @ kernel.T`) and the rest is look-ups, additions and maxima.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from docsort.features.kernels.lanes import (
    LANES,
    add,
    filled,
    lanes_of,
    load,
    prefetch_vector,
    store,
    where_greater,
    zeros,
)
from docsort.features.kernels.native import in_parallel, kernel, threads_for
from docsort.features.kernels.ragged import Ragged, even_sections
from docsort.features.kernels.sparse import SparseRows
from docsort.models.parts.cnn.architecture import Architecture

_WORTH_A_THREAD = 1 << 21  # Additions.
_LOOK_AHEAD = 32  # Words.
_NEGLIGIBLE = 1e-12  # Smaller gradients move no weight, and their squares are slow denormals.


class Terms(NamedTuple):
    """Where each word's terms are, for each of `strips_of` an architecture.

    A strip's vector for a word at a level starts at `starts[strip] + word * strides[strip] +
    levels[level]` in `values`, which are multiples of `unit`, as float32 or int16.
    """

    values: np.ndarray
    starts: np.ndarray
    strides: np.ndarray
    levels: tuple[int, ...]
    unit: float = 1.0

    @classmethod
    def of(cls, architecture: Architecture, table: np.ndarray) -> Terms:
        """`table` is from `empty_rows`, with a column for each row of the kernel."""
        starts = strips_of(architecture, LANES)[1]
        strides, levels = np.full(len(starts), table.shape[1]), architecture.level_starts[:-1]
        return cls(table.ravel(), starts, strides, tuple(levels.tolist()))


@cache
def strips_of(architecture: Architecture, lanes: int) -> tuple[np.ndarray, np.ndarray]:
    """The window and the first filter of each vector of filters.

    A window's last vector has spare lanes, which fall on the filters that come next, or a margin.
    """
    groups, firsts = np.mgrid[: len(architecture.windows), : architecture.filters : lanes].reshape(
        2, -1
    )
    return np.take(architecture.windows, groups), groups * architecture.filters + firsts


def pool(
    architecture: Architecture, terms: Terms, ids: Ragged, bias: np.ndarray, locate: bool = True
) -> tuple[np.ndarray, Any]:
    """Each filter's largest response plus bias and, to `locate` it, where that window ends.

    Both are (documents, filters). An empty document gives 0, and -1 for the end.
    """
    dtype, filters, lanes = terms.values.dtype, len(bias), lanes_of(terms.values.itemsize)
    size = len(ids), filters + -architecture.filters % lanes
    maxima, ends = np.empty(size, dtype), np.empty(size if locate else 0, np.int32)
    lowest = np.float32(-np.inf) if dtype == np.float32 else np.int16(-(1 << 15))
    settings = *strips_of(architecture, lanes), architecture.wide, lowest

    def run(section: tuple[int, int]) -> None:
        rows = slice(*section)
        offsets, places = ids.offsets[rows.start : rows.stop + 1], ends[rows] if locate else None
        _pool(*terms[:-1], ids.values, offsets, *settings, maxima[rows], places)

    threads = threads_for(len(ids.values) * architecture.level_starts[-1], _WORTH_A_THREAD)
    in_parallel(run, even_sections(ids.offsets, threads))
    pooled = maxima[:, :filters] * np.float32(terms.unit)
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
    terms: np.ndarray,
    starts: np.ndarray,
    strides: np.ndarray,
    levels: tuple[int, ...],
    ids: np.ndarray,
    offsets: np.ndarray,
    windows: np.ndarray,
    units: np.ndarray,
    wide: bool,
    lowest: Any,
    maxima: np.ndarray,
    ends: np.ndarray | None,
) -> None:
    """Takes a strip through every document, so that common words stay in the cache.

    `maxima` and `ends` are (documents, filters and a margin). Since `levels` is a tuple, the loop
    over it is unrolled.
    """
    for strip in range(len(windows)):
        window, start, stride = windows[strip], starts[strip], strides[strip]
        for document in range(len(maxima)):
            first, length = offsets[document], offsets[document + 1] - offsets[document]
            best, where = filled(lowest, terms), filled(np.int32(-1), terms)
            # A narrow window runs past the last word only in a document that is shorter.
            stop = length + window - 1 if wide else length if length > window else window
            for end in range(0 if wide else window - 1, stop if length else 0):
                ahead, total = first + end + _LOOK_AHEAD, zeros(terms)
                coming = start + ids[np.uint64(ahead if ahead < len(ids) else 0)] * stride
                for level in range(len(levels)):
                    if level >= window:
                        break
                    prefetch_vector(terms, coming + levels[level])
                    if np.uint64(end - level) < np.uint64(length):
                        row = start + ids[np.uint64(first + end - level)] * stride
                        total = add(total, load(terms, row + levels[level]))
                if ends is not None:
                    where = where_greater(total, best, filled(np.int32(end), terms), where)
                best = where_greater(total, best, total, best)
            store(maxima, document * maxima.shape[1] + units[strip], best)
            if ends is not None:
                store(ends, document * maxima.shape[1] + units[strip], where)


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
