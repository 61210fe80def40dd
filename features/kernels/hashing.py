"""An open-addressing table from non-zero 64-bit keys to their positions, for kernels."""

import numpy as np

from docsort.features.kernels.native import aligned, inlined, kernel, prefetch

# Odd and with well-spread bits (2^64 over the golden ratio): multiplying by it loses nothing.
SPREAD = np.uint64(0x9E3779B97F4A7C15)
_LOOK_AHEAD = 48
_FIRST_BITS = 17  # Half a megabyte of slots.
_BUCKET = 4  # Rows in a cache line.


@inlined
def extend_key(key: np.uint64, code: int) -> np.uint64:
    """The hash of a word, from that of all but its last code point."""
    return ((key ^ (key >> np.uint64(32))) + np.uint64(code)) * SPREAD


@inlined
def _home_slot(key: np.uint64, slots: int) -> int:
    """Where the search for `key` starts, in a table whose size is a power of two."""
    mixed = (key ^ (key >> np.uint64(32))) * SPREAD
    return int(np.int64(mixed >> np.uint64(32))) & (slots - _BUCKET)


@inlined
def _find_slot(table: np.ndarray, key: np.uint64) -> int:
    """The row of `table` that holds `key`, or the empty row where it belongs.

    It reads a whole bucket without branching, since which row matches cannot be predicted.
    """
    first = _home_slot(key, len(table))
    while True:
        passed, searching = 0, True
        for step in range(_BUCKET):
            held = table[np.uint64(first + step), 0]
            searching &= (held != key) & (held != 0)
            passed += searching
        if not searching:
            return first + passed
        first = (first + _BUCKET) & (len(table) - 1)


@inlined
def _look_ahead(table: np.ndarray, keys: np.ndarray, position: int) -> None:
    coming = keys[np.uint64(min(position + _LOOK_AHEAD, len(keys) - 1))]
    prefetch(table, 2 * _home_slot(coming, len(table)))


def build_table(keys: np.ndarray) -> np.ndarray:
    """Rows of (key, position + 1). NumPy's own memory is in huge pages, which look-ups gain by."""
    rows = max(2 << len(keys).bit_length(), _BUCKET)
    return _fill(aligned(np.zeros(2 * rows + 8, np.uint64), 2 * rows).reshape(rows, 2), keys)


@kernel
def _fill(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    for position in range(len(keys)):
        _look_ahead(table, keys, position)
        slot = _find_slot(table, keys[position])
        table[slot, 0], table[slot, 1] = keys[position], position + 1
    return table


def number_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each hash's number in order of first appearance, and where each number first appears."""
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
    seen, done, distinct = np.empty(len(keys) + 1, np.uint64), 0, 0
    bits = min(len(keys).bit_length() + 2, _FIRST_BITS)
    while done < len(keys):
        slots = np.zeros(1 << bits, np.uint32)
        done, distinct = _number(keys, done, distinct, slots, 64 - bits, seen, numbers, firsts)
        bits += 2
    return numbers, firsts[:distinct]


@kernel
def _number(
    keys: np.ndarray,
    done: int,
    distinct: int,
    slots: np.ndarray,
    shift: int,
    seen: np.ndarray,
    numbers: np.ndarray,
    firsts: np.ndarray,
) -> tuple[int, int]:
    """Go on from `done` keys until the empty table `slots` is half full of numbers plus one.

    Common words come early, so nearly every search ends at its first slot.
    """
    mask, earlier, distinct = np.uint64(len(slots) - 1), distinct, 0
    for step in range(done - earlier, len(keys)):
        if 2 * distinct >= len(slots):
            return step, distinct
        at = np.uint64(firsts[distinct] if step < done else step)  # The known ones go in first.
        key = keys[at]
        slot = key * SPREAD >> np.uint64(shift)
        while slots[slot] and seen[slots[slot]] != key:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            firsts[distinct] = at
            distinct += 1
            slots[slot], seen[distinct] = distinct, key
        numbers[at] = slots[slot] - 1
    return len(keys), distinct


@kernel
def look_up(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's position, or -1."""
    positions = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        _look_ahead(table, keys, i)
        positions[i] = np.int64(table[_find_slot(table, keys[i]), 1]) - 1
    return positions
