"""An open-addressing table from non-zero 64-bit keys to their positions, for kernels."""

import numpy as np

from docsort.features.native import inlined, kernel, prefetch

# Odd and with well-spread bits (2^64 over the golden ratio): multiplying by it loses nothing.
SPREAD = np.uint64(0x9E3779B97F4A7C15)
_LOOK_AHEAD = 16


@inlined
def home_slot(key: np.uint64, slots: int) -> int:
    """Where the search for `key` starts, in a table whose size is a power of two."""
    mixed = (key ^ (key >> np.uint64(32))) * SPREAD
    return int(np.int64(mixed >> np.uint64(32))) & (slots - 1)


@inlined
def find_slot(table: np.ndarray, key: np.uint64) -> int:
    """The row of `table` that holds `key`, or the empty row where it belongs."""
    slot = home_slot(key, len(table))
    while table[slot, 0] != key and table[slot, 0] != 0:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inlined
def slots_for(count: int) -> int:
    """A power of two that leaves a table of `count` keys at least half empty."""
    slots = 16
    while slots < 2 * count:
        slots *= 2
    return slots


@kernel
def build_table(keys: np.ndarray, capacity: int) -> np.ndarray:
    """Rows of (key, position + 1), with room for `capacity` keys."""
    table = np.zeros((slots_for(capacity), 2), np.uint64)
    for position in range(len(keys)):
        if position + _LOOK_AHEAD < len(keys):
            prefetch(table, 2 * home_slot(keys[position + _LOOK_AHEAD], len(table)))
        slot = find_slot(table, keys[position])
        table[slot, 0] = keys[position]
        table[slot, 1] = position + 1
    return table


@kernel
def look_up(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's position, or -1."""
    positions = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        if i + _LOOK_AHEAD < len(keys):
            prefetch(table, 2 * home_slot(keys[i + _LOOK_AHEAD], len(table)))
        positions[i] = np.int64(table[find_slot(table, keys[i]), 1]) - 1
    return positions
