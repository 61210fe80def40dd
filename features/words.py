"""Lists of words as arrays, so that kernels can look them up without holding the GIL."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from docsort.features.kernels.hashing import extend_key
from docsort.features.kernels.native import kernel
from docsort.features.kernels.ragged import Ragged, offsets_of


def _are_punctuation(codes: np.ndarray) -> np.ndarray:
    return np.array([not c.isalnum() and unicodedata.category(c) != "So" for c in map(chr, codes)])


_ASCII_PUNCTUATION = _are_punctuation(np.arange(128))


@dataclass(frozen=True)
class Words:
    """Each row of `codes` is a word with a space at each end. Words are equal if `keys` are."""

    codes: Ragged
    keys: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def of(cls, words: Sequence[str]) -> Words:
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        return cls._hashed(code_points(f" {'  '.join(words)} "), offsets_of(lengths + 2))

    @classmethod
    def of_lines(cls, lines: str) -> Words:
        """Each word is followed by a newline."""
        codes = code_points(" " + lines.replace("\n", "\n "))
        ends = np.flatnonzero(codes == ord("\n"))
        codes[ends] = ord(" ")
        return cls._hashed(codes, np.concatenate([[0], ends + 1]))

    @classmethod
    def _hashed(cls, codes: np.ndarray, offsets: np.ndarray) -> Words:
        codes = codes[: offsets[-1]].view(np.int32)
        _hash_rows(codes, offsets, keys := np.empty(len(offsets) - 1, np.uint64))
        return cls(Ragged(codes, offsets), keys)

    @property
    def initials(self) -> np.ndarray:
        return self.codes.values[self.codes.offsets[:-1] + 1]

    def punctuation(self) -> np.ndarray:
        """Which are symbols, other than emoji."""
        initials = self.initials
        found = _ASCII_PUNCTUATION.take(initials, mode="clip")
        if len(others := np.flatnonzero(initials >= len(_ASCII_PUNCTUATION))):
            distinct, which = np.unique(initials[others], return_inverse=True)
            found[others] = _are_punctuation(distinct)[which]
        return found

    def take(self, rows: np.ndarray) -> Words:
        return Words(self.codes.take(rows), self.keys[rows])

    def strings(self) -> list[str]:
        text = self.codes.values.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        return [text[start + 1 : stop - 1] for start, stop in pairwise(self.codes.offsets.tolist())]


def code_points(text: str, spare: int = 1) -> np.ndarray:
    """With `spare` zeros after them."""
    return np.array([text], f"U{len(text) + spare}").view(np.uint32)


@kernel
def _hash_rows(codes: np.ndarray, offsets: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        key = np.uint64(0)
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            key = extend_key(key, codes[at])
        keys[row] = key if key else np.uint64(1)
