"""The words that a model knows."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from docsort.features.kernels.hashing import Table, build_table, look_up
from docsort.features.kernels.ragged import Ragged
from docsort.features.tokens import Tokens
from docsort.features.words import Words

UNUSABLE = ""  # A spelling that no vocabulary takes.
SPARE_BITS = (
    6  # With this many more bits than it takes to number them, hashes seldom match by chance.
)
_HASHED = re.compile(r"#(1?[0-9]):([0-9]+)")
_LONGEST_WORD = 100  # Longer runs are encoded data or whole sentences; neither belongs in a model.


class Vocabulary:
    """Words numbered from 0.

    An entry `#BITS:VALUE`, which no token can spell, stands for every word that is not listed and
    whose key starts with those bits.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def fit(cls, tokens: Tokens, max_size: int | None = None, min_count: int = 1) -> Vocabulary:
        """The commonest words of `tokens`, commonest first; ties go by spelling."""
        counts = tokens.counts()
        common = np.flatnonzero(counts >= min_count).tolist()
        by_spelling = np.array(sorted(common, key=tokens.words.__getitem__), np.int64)
        order = by_spelling[np.argsort(-counts[by_spelling], kind="stable")]
        words = map(tokens.words.__getitem__, order.tolist())
        return cls([word for word in words if 0 < len(word) <= _LONGEST_WORD][:max_size])

    @classmethod
    def from_json(cls, words: Any) -> Vocabulary:
        if not isinstance(words, list) or not set(map(type, words)) <= {str}:
            raise ValueError("a vocabulary is not a list of words")
        return cls(words)

    @property
    def hash_bits(self) -> int:
        """0 if no entry is a hash."""
        return len(self._tables[1]).bit_length() - 1

    @property
    def ids_by_hash(self) -> np.ndarray:
        """-1 for a hash that has no entry."""
        return self._tables[1]

    @property
    def hashed_ids(self) -> np.ndarray:
        by_hash = self._tables[1]
        return np.sort(by_hash[by_hash >= 0])

    def look_up(self, words: Words | Sequence[str]) -> np.ndarray:
        """Each word's id, or -1."""
        words = words if isinstance(words, Words) else Words.of(words)
        table, by_hash = self._tables
        ids = look_up(table, words.keys)
        if self.hash_bits:
            by_chance = by_hash[_leading_bits(words, self.hash_bits)]
            return np.where((ids < 0) & (words.codes.lengths > 2), by_chance, ids)
        return ids

    def knows(self, words: Words) -> np.ndarray:
        """A match by hash counts only where chance matches are few."""
        return (
            self.look_up(words) >= 0 if self.sparse else look_up(self._tables[0], words.keys) >= 0
        )

    def encode(self, tokens: Tokens) -> Ragged:
        """Each document's word ids. Unknown words are removed."""
        return tokens.ids.recode(self.look_up(tokens.spellings))

    @cached_property
    def sparse(self) -> bool:
        return len(self.hashed_ids) << SPARE_BITS <= len(self._tables[1])

    @cached_property
    def _tables(self) -> tuple[Table, np.ndarray]:
        """The hash table of the entries, and the id for each short hash."""
        words = Words.of(self.words)
        marked = np.flatnonzero(words.initials == ord("#")).tolist()
        hashed = {i: found for i in marked if (found := _HASHED.fullmatch(self.words[i]))}
        by_hash = np.full(
            1 << max((int(found[1]) for found in hashed.values()), default=0), -1, "i4"
        )
        by_hash[[int(found[2]) % len(by_hash) for found in hashed.values()]] = list(hashed)
        return build_table(words.keys), by_hash


def hashed_names(words: Words, bits: int) -> list[str]:
    return [f"#{bits}:{value}" for value in _leading_bits(words, bits).tolist()]


def is_readable(phrase: str) -> bool:
    return not _HASHED.search(phrase)


def _leading_bits(words: Words, bits: int) -> np.ndarray:
    return (words.keys >> np.uint64(64 - bits)).astype(np.int64)
