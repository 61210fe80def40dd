"""Kernels that list, count and weigh n-grams."""

import numpy as np

from docsort.features.hashing import slots_for
from docsort.features.native import kernel


@kernel
def ngram_keys(
    symbols: np.ndarray, offsets: np.ndarray, shortest: int, longest: int, base: np.uint64
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's n-grams, as the numbers whose digits in `base` are their symbols plus one.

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


@kernel
def tally(
    groups: np.ndarray, offsets: np.ndarray, columns: np.ndarray, group_offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """CSR counts of columns, where a row is a list of groups and a group is a list of columns.

    A row's columns come in order of first appearance. Negative columns are skipped.
    """
    sizes = np.zeros(len(offsets), np.int64)
    for row in range(len(offsets) - 1):
        for group in groups[offsets[row] : offsets[row + 1]]:
            sizes[row] += group_offsets[group + 1] - group_offsets[group]
    counts = np.empty(sizes.sum(), np.float32)
    found = np.empty(sizes.sum(), np.int32)
    found_offsets = np.zeros(len(offsets), np.int64)
    table = np.full(slots_for(2 * sizes.max()), -1, np.int64)  # Positions in `found`.
    size = 0
    for row in range(len(offsets) - 1):
        first, mask = size, slots_for(2 * sizes[row]) - 1
        for group in groups[offsets[row] : offsets[row + 1]]:
            for at in range(group_offsets[group], group_offsets[group + 1]):
                column = columns[at]
                if column < 0:
                    continue
                slot = (column * 2654435761 >> 15) & mask
                while table[slot] >= first and found[table[slot]] != column:
                    slot = (slot + 1) & mask
                if table[slot] >= first:
                    counts[table[slot]] += 1
                else:
                    table[slot], found[size], counts[size] = size, column, 1
                    size += 1
        found_offsets[row + 1] = size
    return counts[:size], found[:size], found_offsets


@kernel
def weigh(
    counts: np.ndarray, columns: np.ndarray, offsets: np.ndarray, idf: np.ndarray, sublinear: bool
) -> None:
    """In place: tf * idf, or (1 + ln tf) * idf, with each row then scaled to length 1."""
    damped = np.log(np.arange(1, 65).astype(np.float32)) + np.float32(1)
    for row in range(len(offsets) - 1):
        squares = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            tf = counts[at]
            if sublinear:
                tf = damped[int(tf) - 1] if tf <= len(damped) else np.float32(1) + np.log(tf)
            counts[at] = tf * idf[columns[at]]
            squares += counts[at] * counts[at]
        counts[offsets[row] : offsets[row + 1]] *= np.float32(1 / np.sqrt(squares))


@kernel
def ngrams_starting(
    symbols: np.ndarray, offsets: np.ndarray, shortest: int, longest: int
) -> np.ndarray:
    """How many of the n-grams of `ngram_keys` start at each symbol."""
    counts = np.empty(len(symbols), np.int64)
    for row in range(len(offsets) - 1):
        run = 0
        for at in range(offsets[row + 1] - 1, offsets[row] - 1, -1):
            run = run + 1 if symbols[at] >= 0 else 0
            counts[at] = max(min(run, longest) - shortest + 1, 0)
    return counts


@kernel
def share_out(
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
    """
    shares = np.zeros(len(groups))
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
                        shares[place + step] += amounts[entry] / (counts[entry] * length)
                length += growth
    return shares
