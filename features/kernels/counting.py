"""Kernels that list, count and weigh n-grams."""

import threading

import numpy as np

from docsort.features.kernels.native import kernel
from docsort.features.kernels.ragged import Ragged
from docsort.features.kernels.sparse import SparseRows

_scratch = threading.local()


@kernel
def ngram_keys(
    symbols: np.ndarray, offsets: np.ndarray, shortest: int, longest: int, base: np.uint64
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's n-grams, as the numbers whose digits in `base` are their symbols plus one.

    `symbols` is flat, and `offsets` (rows + 1,); the keys come in the same form.
    Keys wrap at 2^64. No n-gram crosses a negative symbol.
    """
    keys = np.empty(len(symbols) * (longest - shortest + 1), np.uint64)
    key_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for row in range(len(offsets) - 1):
        for start in range(offsets[row], offsets[row + 1]):
            key = np.uint64(0)
            for step in range(min(longest, offsets[row + 1] - start)):
                if symbols[start + step] < 0:
                    break
                key = key * base + np.uint64(symbols[start + step] + 1)
                if step + 1 >= shortest:
                    keys[size] = key
                    size += 1
        key_offsets[row + 1] = size
    return keys[:size], key_offsets


def tally(columns: Ragged, width: int) -> SparseRows:
    """How often each row holds each column, in order of first appearance. -1 is not counted."""
    rows = np.arange(len(columns) + 1)
    identity = SparseRows(np.ones(len(columns), np.float32), rows.astype(np.int32), rows)
    return tally_groups(identity, columns, width)


def tally_groups(groups: SparseRows, columns: Ragged, width: int) -> SparseRows:
    """`tally`, where `groups` is (rows, groups) of counts, and each group lists its `columns`."""
    # Clearing a counter for every column would cost a short text more than all the rest.
    if len(getattr(_scratch, "counters", ())) <= width:
        _scratch.counters = np.zeros(width + 1, np.float32)
    times, held, offsets = groups
    counts, found, found_offsets = _tally(
        times, held, offsets, columns.values, columns.offsets, _scratch.counters
    )
    return SparseRows(counts, found, found_offsets)


@kernel
def _tally(
    times: np.ndarray,
    groups: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    group_offsets: np.ndarray,
    counters: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Column c is counted in `counters[c + 1]`, of (width + 1,). All are 0, before and after."""
    most = 1
    for group in groups[: offsets[-1]]:
        most += group_offsets[group + 1] - group_offsets[group]
    counts, found = np.empty(most, np.float32), np.empty(most, np.int32)
    found_offsets, size = np.zeros(len(offsets), np.int64), np.uint64(0)
    for row in range(len(offsets) - 1):
        first, counters[0] = size, 1
        for entry in range(offsets[row], offsets[row + 1]):
            group, more = groups[entry], times[entry]
            for at in range(np.uint64(group_offsets[group]), np.uint64(group_offsets[group + 1])):
                found[size], counter = columns[at], np.uint64(columns[at] + 1)
                size += np.uint64(counters[counter] == 0)
                counters[counter] += more
        for at in range(first, size):
            counter = np.uint64(found[at] + 1)
            counts[at], counters[counter] = counters[counter], 0
        found_offsets[row + 1] = size
    return counts[:size], found[:size], found_offsets


@kernel
def weigh(
    counts: np.ndarray, columns: np.ndarray, offsets: np.ndarray, idf: np.ndarray, sublinear: bool
) -> None:
    """In place: tf * idf, or (1 + ln tf) * idf, with each row then scaled to length 1.

    The first three are a CSR matrix of (rows, width), and `idf` is (width,).
    """
    damped = np.log(np.arange(64).astype(np.float32)) + np.float32(1)
    for row in range(len(offsets) - 1):
        squares = 0.0
        start, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        for at in range(start, stop):
            tf = counts[at]
            if sublinear:
                tf = damped[np.uint32(tf)] if tf < len(damped) else np.float32(1) + np.log(tf)
            counts[at] = weight = tf * idf[np.uint32(columns[at])]
            squares += weight * weight
        scale = np.float32(1 / np.sqrt(squares))
        for at in range(start, stop):
            counts[at] *= scale


@kernel
def ngrams_starting(
    symbols: np.ndarray, offsets: np.ndarray, shortest: int, longest: int
) -> np.ndarray:
    """How many of the n-grams of `ngram_keys` start at each symbol: (symbols,)."""
    counts = np.empty(len(symbols), np.int64)
    for row in range(len(offsets) - 1):
        run = 0
        for at in range(offsets[row + 1] - 1, offsets[row] - 1, -1):
            run = run + 1 if symbols[at] >= 0 else 0
            counts[at] = max(min(run, longest) - shortest + 1, 0)
    return counts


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
