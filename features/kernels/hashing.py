"""An open-addressing table from non-zero 64-bit keys to their positions, for kernels."""

from typing import NamedTuple

import numpy as np

from docsort.features.kernels.native import inlined, kernel, prefetch

# Odd and with well-spread bits (2^64 over the golden ratio): multiplying by it loses nothing.
SPREAD = np.uint64(0x9E3779B97F4A7C15)
_LOOK_AHEAD = 64  # Keys.
_FIRST_BITS = 17  # Half a megabyte of slots.
_SLOTS_A_KEY = 6  # At least. With fewer, more searches go on to a key that was not prefetched.
_PASSED = np.uint32(1 << 31)  # In a slot: some key went on to the next.
_NUMBER = ~_PASSED


class Table(NamedTuple):
    """Keys are apart from their slots, so the common ones, which come first, share cache lines."""

    slots: np.ndarray  # Each is an index of `keys`, and perhaps PASSED. The size is a power of 2.
    keys: np.ndarray  # After a 0 for the empty slots.
    shift: np.uint64  # From a hash to its first slot.


@inlined
def extend_key(key: np.uint64, code: int) -> np.uint64:
    """The hash of a word, from that of all but its last code point."""
    return ((key ^ (key >> np.uint64(32))) + np.uint64(code)) * SPREAD


def build_table(keys: np.ndarray) -> Table:
    bits = (_SLOTS_A_KEY * len(keys) + 1).bit_length()
    table = Table(np.zeros(1 << bits, np.uint32), np.insert(keys, 0, 0), np.uint64(64 - bits))
    _fill(*table)
    return table


@kernel
def _fill(slots: np.ndarray, keys: np.ndarray, shift: np.uint64) -> None:
    for number in range(1, len(keys)):
        slot = keys[number] * SPREAD >> shift
        while slots[slot] and keys[slots[slot] & _NUMBER] != keys[number]:
            slots[slot] |= _PASSED
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        slots[slot] = slots[slot] & _PASSED | number


def look_up(table: Table, keys: np.ndarray) -> np.ndarray:
    """Each key's position, or -1."""
    _look_up(*table, keys, positions := np.empty(len(keys), np.int32))
    return positions


@kernel
def _look_up(
    slots: np.ndarray, known: np.ndarray, shift: np.uint64, keys: np.ndarray, found: np.ndarray
) -> None:
    """Whether a key is there cannot be predicted, so only a slot that was passed takes a branch."""
    near, far = np.uint64(_LOOK_AHEAD), np.uint64(2 * _LOOK_AHEAD)
    for at in range(np.uint64(len(keys))):
        if at + far < np.uint64(len(keys)):
            prefetch(slots, keys[at + far] * SPREAD >> shift)
            prefetch(known, slots[keys[at + near] * SPREAD >> shift] & _NUMBER)
        key, slot = keys[at], keys[at] * SPREAD >> shift
        while slots[slot] * np.uint32(known[slots[slot] & _NUMBER] != key) >= _PASSED:
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        number = slots[slot] & _NUMBER
        found[at] = np.int32(number) * (known[number] == key) - 1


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
