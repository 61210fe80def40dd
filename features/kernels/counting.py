"""Kernels that list, count and weigh n-grams."""

import threading
from functools import partial

import numpy as np

from docsort.features.kernels.lanes import LANES, filled, load, store
from docsort.features.kernels.native import kernel, prefetch
from docsort.features.kernels.ragged import Ragged
from docsort.features.kernels.sparse import SparseRows

_LOOK_AHEAD = 64  # Entries.
_scratch = threading.local()


def ngram_keys(symbols: Ragged, shortest: int, longest: int, base: np.uint64) -> Ragged:
    """Each row's n-grams, as the numbers whose digits in `base` are their symbols plus one.

    Each symbol starts one of every length, which is 0 if it would cross a negative symbol or the
    row's end. Keys wrap at 2^64.
    """
    size, lengths = len(symbols.values), longest - shortest + 1
    keys, growing = np.empty(size * lengths, np.uint64), np.empty(size, np.uint64)
    _list_keys(symbols.values, symbols.offsets, shortest, longest, base, growing, keys)
    return Ragged(keys, symbols.offsets * lengths)


@kernel
def _list_keys(
    symbols: np.ndarray,
    offsets: np.ndarray,
    shortest: int,
    longest: int,
    base: np.uint64,
    growing: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Lengthens all the n-grams by a symbol at a time, which the processor does several at once."""
    for step in range(longest):
        for start in range(len(symbols) - step):
            digit = np.uint64(symbols[np.uint64(start + step)] + 1)
            before = growing[start] if step else np.uint64(0)
            whole = (digit != 0) & ((before != 0) | (step == 0))
            growing[start] = before * base + digit if whole else np.uint64(0)
        for row in range(1, len(offsets)):
            if 0 < step <= offsets[row]:
                growing[offsets[row] - step] = 0
        for start in range(len(symbols) if step + 1 >= shortest else 0):
            keys[np.uint64(start * (longest - shortest + 1) + step + 1 - shortest)] = growing[start]


def tally(columns: Ragged, width: int) -> SparseRows:
    """How often each row holds each column, in order of first appearance. None is negative."""
    rows = np.arange(len(columns) + 1)
    identity = SparseRows(np.ones(len(columns), np.float32), rows[:-1].astype(np.int32), rows)
    return tally_groups(identity, columns, width)


def tally_groups(groups: SparseRows, columns: Ragged, width: int) -> SparseRows:
    """`tally`, where `groups` is (rows, groups) of counts, and each group lists its `columns`."""
    # Clearing a counter for every column would cost a short text more than all the rest.
    if len(getattr(_scratch, "counters", ())) <= width:
        _scratch.counters = np.zeros(width + 1, np.int32)
    room = columns.lengths.take(groups.columns).sum() + LANES
    counts, found = np.empty(room, np.float32), np.empty(room, np.int32)
    offsets = np.zeros(len(groups.offsets), np.int64)
    _tally(*groups, columns.values, columns.offsets, _scratch.counters, counts, found, offsets)
    return SparseRows(counts[: offsets[-1]], found[: offsets[-1]], offsets)


@kernel
def _tally(
    times: np.ndarray,
    groups: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    group_offsets: np.ndarray,
    counters: np.ndarray,
    counts: np.ndarray,
    found: np.ndarray,
    found_offsets: np.ndarray,
) -> None:
    """`counters` is (width,) and all 0, before and after.

    Neither a group's length nor a repeat can be predicted, so a row takes four passes that do not
    branch on them: list its columns a vector at a time, count them, drop repeats, and collect.
    """
    size = np.uint64(0)
    for row in range(len(offsets) - 1):
        first, listed = size, np.int64(size)
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            group, more = np.uint64(groups[entry]), times[entry]
            at, stop = group_offsets[group], group_offsets[group + np.uint64(1)]
            listed += stop - at
            while at < stop and at + LANES <= len(columns):
                store(found, listed - (stop - at), load(columns, at))
                store(counts, listed - (stop - at), filled(more, counts))
                at += LANES
            while at < stop:
                found[listed - (stop - at)], counts[listed - (stop - at)] = columns[at], more
                at += 1
        for place in range(first, np.uint64(listed)):
            prefetch(counters, found[place + np.uint64(LANES)])
            column = found[place]
            before = counters[np.uint32(column)]
            counters[np.uint32(column)] = before + np.int32(counts[place])
            found[place] = -1 if before else column
        for place in range(first, np.uint64(listed)):
            found[size] = column = found[place]
            size += np.uint64(column >= 0)
        for place in range(first, size):
            counter = np.uint32(found[place])
            counts[place], counters[counter] = counters[counter], 0
        found_offsets[row + 1] = size


def weigh(rows: SparseRows, idf: np.ndarray, sublinear: bool) -> None:
    """In place, counts to tf * idf or (1 + ln tf) * idf, with each row then scaled to length 1."""
    tf = np.arange(int(rows.values.max(initial=0)) + 1)
    _weigh(
        *rows,
        idf,
        np.log(tf.clip(1)).astype(np.float32) + 1 if sublinear else tf.astype(np.float32),
    )


@partial(kernel, fastmath={"reassoc"})  # A row's order of sums then depends on its length alone.
def _weigh(
    values: np.ndarray, columns: np.ndarray, offsets: np.ndarray, idf: np.ndarray, tf: np.ndarray
) -> None:
    for row in range(len(offsets) - 1):
        start, size, squares = offsets[row], offsets[row + 1] - offsets[row], 0.0
        for step in range(size):
            at = np.uint64(start + step)
            if start + step + _LOOK_AHEAD < len(columns):
                prefetch(idf, columns[at + np.uint64(_LOOK_AHEAD)])
            values[at] = tf[np.uint32(values[at])] * idf[np.uint32(columns[at])]
        for step in range(size):
            squares += values[np.uint64(start + step)] * values[np.uint64(start + step)]
        scale = np.float32(1 / np.sqrt(squares))
        for step in range(size):
            values[np.uint64(start + step)] *= scale


@kernel
def attribute(
    groups: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    group_offsets: np.ndarray,
    first_length: int,
    growth: int,
    amounts: np.ndarray,
    amount_columns: np.ndarray,
    amount_offsets: np.ndarray,
    width: int,
) -> np.ndarray:
    """The reverse of `tally`: hand each entry's amount back to the groups that it came from.

    A group's k-th column is shared by `first_length + k * growth` groups, from that one on.
    `groups` is (tokens,), as is the result; the amounts are a CSR matrix of (rows, `width`).
    """
    values = np.zeros(len(groups))
    entries = np.empty(width, np.int32)
    counts = np.zeros(len(amounts), np.float32)
    for row in range(len(offsets) - 1):
        for entry in range(amount_offsets[row], amount_offsets[row + 1]):
            entries[amount_columns[entry]] = entry
        for group in groups[offsets[row] : offsets[row + 1]]:
            for at in range(group_offsets[group], group_offsets[group + 1]):
                if columns[at] >= 0:
                    counts[entries[columns[at]]] += 1
        for place in range(offsets[row], offsets[row + 1]):
            length = first_length
            for at in range(group_offsets[groups[place]], group_offsets[groups[place] + 1]):
                if columns[at] >= 0:
                    entry = entries[columns[at]]
                    for step in range(length):
                        values[place + step] += amounts[entry] / (counts[entry] * length)
                length += growth
    return values
