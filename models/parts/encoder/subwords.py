"""Texts to an encoder's pieces, in windows that it can read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from docsort.features.documents import Documents
from docsort.features.kernels.ragged import Ragged, offsets_of
from docsort.features.markup import SOFT_HYPHEN
from docsort.features.tokens import Tokenizer
from docsort.models.parts.base import Shape

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

# The dtype and shape of each array of `Windows.padded`.
INPUTS: dict[str, tuple[str, Shape]] = {
    "ids": ("int32", (None, None)),
    "mask": ("float32", (None, None)),
    "shares": ("float32", (None, None)),
}

_TEXTS_AT_ONCE = 1024
WORD = re.compile(r"[^\W\d_]+")
_MARKS = re.compile("^##|[▁Ġ]")  # How vocabularies show whether a piece starts a word.
_SURROGATE = re.compile("[\ud800-\udfff]")
LONG_PIECE = 4  # Bytes of UTF-8: four Latin letters, or two of most other scripts.
SHARE_IN_LONG_PIECES = 1 / 3
PIECES_A_WORD = 1.5


class Windows(NamedTuple):
    """The runs of pieces that are read. Every document has at least one."""

    ids: Ragged  # A row for each window, with the special tokens and the prefix.
    offsets: np.ndarray  # (documents + 1,): where each document's windows start.

    @property
    def tokens(self) -> np.ndarray:
        """How many each document has."""
        return np.diff(self.ids.offsets[self.offsets])

    def take(self, documents: np.ndarray) -> Windows:
        rows = Ragged(np.arange(len(self.ids)), self.offsets).take(documents)
        return Windows(self.ids.take(rows.values), rows.offsets)

    def padded(self) -> dict[str, np.ndarray]:
        """The Keras graph's inputs. `shares` is (documents, windows), and averages the windows."""
        lengths, counts = self.ids.lengths, np.diff(self.offsets)
        mask = np.arange(lengths.max(initial=1)) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int32)
        ids[mask] = self.ids.values
        shares = np.repeat(np.diag(1 / counts.astype(np.float32)), counts, axis=1)
        return {"ids": ids, "mask": mask.astype(np.float32), "shares": shares}


@dataclass(frozen=True)
class Subwords:
    """A long text is cut into windows of one length. Of too many, an even spread is read."""

    definition: str = field(repr=False)  # The contents of tokenizer.json.
    prefix: str = ""
    lower_case: bool = False
    window: int = 128  # Tokens, with the special ones and the prefix.
    most_windows: int = 4
    strip_replies: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tokenizer"}

    def check(self, vocabulary: int, positions: int) -> None:
        """Raises ValueError unless an encoder of these sizes can read every window."""
        if max(self.size - 1, *chain(*self.frame), 0) >= vocabulary:
            raise ValueError("its tokenizer has more pieces than its weights")
        if not (self.room > 0 and self.window <= positions and self.most_windows > 0):
            raise ValueError("its length limit does not fit its prefix and positions")

    @cached_property
    def frame(self) -> tuple[list[int], list[int]]:
        """The ids before and after the pieces of every window."""
        framed = self._tokenizer.encode("a", padding=None, truncation=None).ids
        (inner,), (prefix,) = self._encode(["a"]), self._encode([self.prefix.rstrip()])
        if not inner or len(framed) <= len(inner):
            raise ValueError("its tokenizer adds no special tokens, or cannot read letters")
        start = framed.index(inner[0])
        return framed[:start] + prefix, framed[start + len(inner) :]

    @property
    def room(self) -> int:
        """The pieces of a text that a window holds."""
        return self.window - sum(map(len, self.frame))

    @property
    def words(self) -> Tokenizer:
        """What explanations are given in. It drops the same stretches of a text."""
        return Tokenizer(keep_symbols=True, keep_addresses=True, strip_replies=self.strip_replies)

    def windows(self, documents: Documents) -> Windows:
        return documents.cached(self, lambda: self.cut(documents.texts))

    def cut(self, texts: Sequence[str]) -> Windows:
        (before, after), room = self.frame, self.room
        rows, counts = [], []
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            for pieces in self._encode(self._cleaned(texts[first : first + _TEXTS_AT_ONCE])):
                needed = max(-(-len(pieces) // room), 1)
                size, count = -(-len(pieces) // needed), min(needed, self.most_windows)
                starts = [(len(pieces) - size) * i // max(count - 1, 1) for i in range(count)]
                rows += [before + pieces[start : start + size] + after for start in starts]
                counts.append(count)
        ids = Ragged(np.fromiter(chain.from_iterable(rows), np.int32), offsets_of(map(len, rows)))
        return Windows(ids, offsets_of(counts))

    def readable(self, texts: Sequence[str]) -> np.ndarray:
        """Whether each text is in words that the encoder knows.

        Anything can be spelled out a letter or two at a time, so that does not count: its words
        must be nearly whole, or a good share of its letters must be in long pieces.
        """
        found, cleaned = [], self._cleaned(texts)
        for text, ids in zip(cleaned, self._encode(cleaned), strict=True):
            words = WORD.findall(text)
            letters = len("".join(words).encode())
            sizes = self.letter_bytes(ids)
            held, long = sum(sizes), sum(size for size in sizes if size >= LONG_PIECE)
            whole = np.count_nonzero(sizes) <= PIECES_A_WORD * len(words) and held > letters / 2
            found.append(letters > 1 and (whole or long >= SHARE_IN_LONG_PIECES * letters))
        return np.array(found, bool)

    def letter_bytes(self, ids: list[int]) -> list[int]:
        """How many bytes of each piece are letters."""
        return [len("".join(WORD.findall(piece)).encode()) for piece in self._spellings(ids)]

    @property
    def size(self) -> int:
        return int(self._tokenizer.get_vocab_size())

    def whole_word_shares(self, texts: Sequence[str]) -> np.ndarray:
        """For each text with letters, the share of them that are in words of a single piece."""
        shares = []
        for words in filter(None, map(WORD.findall, self._cleaned(texts))):
            spellings = map(self._spellings, self._encode(words))
            whole = [len(pieces) == 1 and pieces[0].isalpha() for pieces in spellings]
            shares.append(np.average(whole, weights=list(map(len, words))))
        return np.array(shares)

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        import tokenizers

        try:
            return tokenizers.Tokenizer.from_str(self.definition).compile()
        except Exception as error:  # The library has no narrower class for all of them.
            raise ValueError(f"its tokenizer is damaged ({error})") from error

    def _cleaned(self, texts: Sequence[str]) -> list[str]:
        plain = map(self.words.blanked, texts)
        return [_SURROGATE.sub(" ", text).replace(SOFT_HYPHEN, "") for text in plain]

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        """A text's own "[SEP]" is read as characters."""
        encodings = self._tokenizer.encode_batch(
            [text.lower() for text in texts] if self.lower_case else texts,
            add_special_tokens=False,
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        )
        return [encoding.ids for encoding in encodings]

    def _spellings(self, ids: list[int]) -> list[str]:
        """The characters of each piece, and a question mark for the unknown one."""
        special, pieces = self._special_ids, self._tokenizer.decode_tokens(ids)
        return [
            "?" if i in special else _MARKS.sub("", p) for i, p in zip(ids, pieces, strict=True)
        ]

    @cached_property
    def _special_ids(self) -> set[int]:
        return {i for i, token in self._tokenizer.added_tokens.items() if token.special}
