"""Rows of unequal length in two flat arrays."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from docsort.features.kernels.native import kernel


@dataclass(frozen=True)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`. Offsets are int64 and start at 0."""

    values: np.ndarray
    offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    @classmethod
    def concatenate(cls, parts: Sequence[Ragged]) -> Ragged:
        if len(parts) == 1:
            return parts[0]
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(lengths))

    def section(self, start: int, stop: int) -> Ragged:
        """Rows `start` to `stop`, without copying their values."""
        offsets = self.offsets[start : stop + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: np.ndarray) -> Ragged:
        starts = self.offsets[rows]
        offsets = offsets_of(self.offsets[rows + 1] - starts)
        _take(self.values, starts, offsets, taken := np.empty(offsets[-1], self.values.dtype))
        return Ragged(taken, offsets)

    def put(self, rows: list[int], values: np.ndarray) -> None:
        """Overwrite `rows` with `values`, which holds them end to end."""
        done = 0
        for start, stop in self.offsets[np.add.outer(rows, (0, 1))].tolist():
            self.values[start:stop] = values[done : done + stop - start]
            done += stop - start

    def recode(self, codes: np.ndarray) -> Ragged:
        """Replace each value `v` by `codes[v]`, and leave out those whose code is negative."""
        kept, offsets = np.empty(len(self.values), np.int32), np.zeros(len(self.offsets), np.int64)
        _recode(self.values, self.offsets, codes, kept, offsets)
        return Ragged(kept[: offsets[-1]], offsets)

    def without_negatives(self) -> Ragged:
        return self.recode(np.empty(0, np.int32))

    def having(self, flags: np.ndarray) -> np.ndarray:
        """For each row, whether `flags[v]` is set for any of its values `v`."""
        return self.count(flags, most=1) > 0

    def count(self, flags: np.ndarray, most: int = sys.maxsize) -> np.ndarray:
        """For each row, for how many of its values `v` `flags[v]` is set, up to `most`."""
        _count(self.values, self.offsets, flags, most, counts := np.empty(len(self), np.int64))
        return counts


def offsets_of(lengths: np.ndarray | Iterable[int]) -> np.ndarray:
    lengths = lengths if isinstance(lengths, np.ndarray) else np.fromiter(lengths, np.int64)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def even_sections(offsets: np.ndarray, count: int) -> list[tuple[int, int]]:
    """Cut the rows into at most `count` (start, stop) runs with about equally many values."""
    rows = len(offsets) - 1
    if count <= 1 or rows == 0:
        return [(0, rows)]
    cuts = np.searchsorted(offsets, np.arange(1, count) * (offsets[-1] / count))
    return list(pairwise(sorted({0, *cuts.tolist(), rows})))


def sections_of_size(offsets: np.ndarray, size: int) -> list[tuple[int, int]]:
    """Cut the rows into runs of about `size` values. A row is never divided."""
    return even_sections(offsets, -(-int(offsets[-1]) // size))


@kernel
def _take(values: np.ndarray, starts: np.ndarray, offsets: np.ndarray, taken: np.ndarray) -> None:
    for row in range(len(starts)):
        at, source = np.uint64(offsets[row]), np.uint64(starts[row])
        while at < np.uint64(offsets[row + 1]):
            taken[at] = values[source]
            at, source = at + np.uint64(1), source + np.uint64(1)


@kernel
def _recode(
    values: np.ndarray,
    offsets: np.ndarray,
    codes: np.ndarray,
    kept: np.ndarray,
    kept_offsets: np.ndarray,
) -> None:
    """With no `codes`, each value is its own."""
    size = np.uint64(0)
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            kept[size] = code = codes[np.uint32(values[at])] if len(codes) else values[at]
            size += np.uint64(code >= 0)
        kept_offsets[row + 1] = size


@kernel
def _count(
    values: np.ndarray, offsets: np.ndarray, flags: np.ndarray, most: int, counts: np.ndarray
) -> None:
    for row in range(len(counts)):
        at, count = np.uint64(offsets[row]), 0
        while at < np.uint64(offsets[row + 1]) and count < most:
            count += flags[np.uint32(values[at])]
            at += np.uint64(1)
        counts[row] = count
