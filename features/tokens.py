"""The one tokeniser."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from docsort.data.errors import InputError
from docsort.features.markup import blank_markup
from docsort.features.native import in_parallel
from docsort.features.ragged import Ragged, offsets_of, sections_of_size
from docsort.features.scanning import scan

_CHUNK_CHARACTERS = 1 << 21


@dataclass(frozen=True)
class Tokens:
    """Tokenised documents: each row of `ids` indexes `words`, which has no repeats.

    `spans`, if asked for, holds each token's (start, end) in its own text, in the order of `ids`.
    """

    words: list[str]
    ids: Ragged
    spans: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def to_lists(self) -> list[list[str]]:
        return [[self.words[i] for i in self.ids[row]] for row in range(len(self))]

    def take(self, rows: np.ndarray) -> "Tokens":
        return Tokens(self.words, self.ids.take(rows))

    def counts(self) -> np.ndarray:
        """How often each of `words` occurs."""
        return np.bincount(self.ids.values, minlength=len(self.words))


@dataclass(frozen=True)
class Tokenizer:
    """Splits text into case-folded, NFKC-normalised words. HTML tags are dropped.

    A word is a run of letters, digits and combining marks. In scripts written without spaces each
    character is a word.

    >>> Tokenizer()(["Good.<br />CAFÉ"]).to_lists()
    [['good', 'café']]
    """

    stop_words: Sequence[str] = ()
    keep_symbols: bool = False  # Punctuation, currency signs and emoji become tokens.
    keep_addresses: bool = False  # Web addresses are split into words, not dropped.

    def __call__(self, texts: Sequence[str], *, spans: bool = False) -> Tokens:
        if isinstance(texts, str):
            raise InputError("Expected a list of texts, not one string. Pass [text].")
        sections = sections_of_size(offsets_of(map(len, texts)), _CHUNK_CHARACTERS)
        chunks = in_parallel(self._scan, [texts[start:stop] for start, stop in sections])
        words, codes = _number(chain.from_iterable(chunk[0] for chunk in chunks), self.stop_words)
        rows, kept_spans = [], []
        for (_, ids, places), start in zip(
            chunks, offsets_of(len(chunk[0]) for chunk in chunks), strict=False
        ):
            rows.append(ids.recode(codes[start:]))
            if spans:
                kept_spans.append(places[codes[start:][ids.values] >= 0])
        return Tokens(words, Ragged.concatenate(rows), np.vstack(kept_spans) if spans else None)

    def _scan(self, texts: Sequence[str]) -> tuple[list[str], Ragged, np.ndarray]:
        texts = [blank_markup(text, keep_addresses=self.keep_addresses) for text in texts]
        spellings, ids, spans = scan(texts, self.keep_symbols)
        return fold(spellings).split("\n")[:-1], ids, spans


def fold(text: str) -> str:
    """The form in which words are compared."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def _number(spellings: Iterable[str], leave_out: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct spellings, and each spelling's index among them (-1 if left out)."""
    first_seen = dict.fromkeys(map(fold, leave_out), -1)
    left_out = len(first_seen)
    firsts = np.fromiter(map(first_seen.setdefault, spellings, count()), np.int32)
    ranks = np.cumsum(firsts == np.arange(len(firsts)), dtype=np.int32) - 1
    return list(first_seen)[left_out:], np.where(firsts < 0, firsts, ranks[firsts])
