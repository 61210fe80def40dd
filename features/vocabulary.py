"""The words that a model knows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from docsort.features.kernels.hashing import build_table, look_up
from docsort.features.kernels.ragged import Ragged
from docsort.features.tokens import Tokens
from docsort.features.words import Words

_LONGEST_WORD = 100  # Longer runs are encoded data or whole sentences; neither belongs in a model.


class Vocabulary:
    """Words numbered from 0."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def fit(cls, tokens: Tokens, max_size: int | None = None, min_count: int = 1) -> "Vocabulary":
        """The commonest words of `tokens`, commonest first; ties go by spelling."""
        counts = tokens.counts()
        common = np.flatnonzero(counts >= min_count).tolist()
        by_spelling = np.array(sorted(common, key=tokens.words.__getitem__), np.int64)
        order = by_spelling[np.argsort(-counts[by_spelling], kind="stable")]
        words = map(tokens.words.__getitem__, order.tolist())
        return cls([word for word in words if len(word) <= _LONGEST_WORD][:max_size])

    @classmethod
    def from_json(cls, words: Any) -> "Vocabulary":
        if not isinstance(words, list) or not set(map(type, words)) <= {str}:
            raise ValueError("a vocabulary is not a list of words")
        return cls(words)

    @cached_property
    def _table(self) -> np.ndarray:
        return build_table(Words.of(self.words).keys)

    def look_up(self, words: Words | Sequence[str]) -> np.ndarray:
        """Each word's id, or -1."""
        return look_up(self._table, (words if isinstance(words, Words) else Words.of(words)).keys)

    def knows(self, words: Words) -> np.ndarray:
        return self.look_up(words) >= 0

    def encode(self, tokens: Tokens) -> Ragged:
        """Each document's word ids. Unknown words are removed."""
        return tokens.ids.recode(self.look_up(tokens.spellings))
