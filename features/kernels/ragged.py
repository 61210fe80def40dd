"""Rows of unequal length in two flat arrays."""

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
    def concatenate(cls, parts: Sequence["Ragged"]) -> "Ragged":
        if len(parts) == 1:
            return parts[0]
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(lengths))

    def section(self, start: int, stop: int) -> "Ragged":
        """Rows `start` to `stop`, without copying their values."""
        offsets = self.offsets[start : stop + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: np.ndarray) -> "Ragged":
        starts = self.offsets[rows]
        offsets = offsets_of(self.offsets[rows + 1] - starts)
        return Ragged(_take(self.values, starts, offsets), offsets)

    def recode(self, codes: np.ndarray) -> "Ragged":
        """Replace each value `v` by `codes[v]`, and leave out those whose code is negative."""
        return Ragged(*_recode(self.values, self.offsets, codes))

    def without_negatives(self) -> "Ragged":
        return Ragged(*_recode(self.values, self.offsets, None))

    def having(self, flags: np.ndarray) -> np.ndarray:
        """For each row, whether `flags[v]` is set for any of its values `v`."""
        return _having(self.values, self.offsets, flags)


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
def _take(values: np.ndarray, starts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    taken = np.empty(offsets[-1], values.dtype)
    for row in range(len(starts)):
        for step in range(offsets[row + 1] - offsets[row]):
            taken[offsets[row] + step] = values[starts[row] + step]
    return taken


@kernel
def _recode(
    values: np.ndarray, offsets: np.ndarray, codes: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    kept = np.empty(len(values), np.int32)
    kept_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for row in range(len(offsets) - 1):
        for position in range(offsets[row], offsets[row + 1]):
            code = values[position] if codes is None else codes[values[position]]
            kept[size] = code
            size += code >= 0
        kept_offsets[row + 1] = size
    return kept[:size], kept_offsets


@kernel
def _having(values: np.ndarray, offsets: np.ndarray, flags: np.ndarray) -> np.ndarray:
    found = np.zeros(len(offsets) - 1, np.bool_)
    for row in range(len(found)):
        for position in range(offsets[row], offsets[row + 1]):
            if flags[values[position]]:
                found[row] = True
                break
    return found
