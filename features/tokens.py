"""The one tokeniser."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from docsort.common.errors import InputError
from docsort.features.kernels.hashing import Table, build_table, look_up, number_keys
from docsort.features.kernels.native import in_parallel
from docsort.features.kernels.ragged import Ragged, offsets_of, sections_of_size
from docsort.features.kernels.scanning import STRIDE, Scan, scan
from docsort.features.kernels.signs import HYPERTEXT, WEB_ADDRESS, signs_of_markup
from docsort.features.markup import blank_markup, blank_scripts, break_lines
from docsort.features.replies import blank_replies
from docsort.features.words import Words, code_points

_CHUNK_CHARACTERS = 1 << 21
# Phones and word processors swap these in. A run of one symbol, such as "...", is one token.
_TYPED_FORMS = dict(zip("‘’“”–—…", "''\"\"--.", strict=True))


@dataclass(frozen=True)
class Tokens:
    """Tokenised documents: each row of `ids` indexes `spellings`, which has no repeats.

    `spans`, if asked for, holds each token's (start, end) in its own text, in the order of `ids`.
    """

    spellings: Words
    ids: Ragged
    spans: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def words(self) -> list[str]:
        return self.spellings.strings()

    def to_lists(self) -> list[list[str]]:
        return [[self.words[i] for i in self.ids[row]] for row in range(len(self))]

    def take(self, rows: np.ndarray) -> Tokens:
        if len(rows) == len(self) and (rows == np.arange(len(self))).all():
            return self
        return Tokens(self.spellings, self.ids.take(rows))

    def having(self, holds: Callable[[Words], np.ndarray]) -> np.ndarray:
        """Whether each document has a token, other than punctuation, of which `holds` is true."""
        words = self.spellings
        flags = ~words.punctuation()
        if len(self.ids.values) < len(words):  # Most spellings are those of other documents.
            flags &= self.counts() > 0
            flags[flags] = holds(words.take(np.flatnonzero(flags)))
            return self.ids.having(flags)
        return self.ids.having(flags & holds(words))

    def counts(self) -> np.ndarray:
        """How often each of `words` occurs."""
        return np.bincount(self.ids.values, minlength=len(self.spellings))


@dataclass(frozen=True)
class Tokenizer:
    """Splits text into case-folded, NFKC-normalised words. HTML tags and scripts are dropped.

    A word is a run of letters, digits and combining marks. In scripts written without spaces each
    character is a word.

    >>> Tokenizer()(["Good.<br />CAFÉ"]).to_lists()
    [['good', 'café']]
    """

    stop_words: Sequence[str] = ()
    keep_symbols: bool = False  # Punctuation, currency signs and emoji become tokens.
    keep_addresses: bool = False  # Web addresses are split into words, not dropped.
    keep_scripts: bool = False  # Scripts, styles and HTML comments are words, as in format 1.
    strip_replies: bool = False  # Quoted replies and signatures are dropped.

    def __post_init__(self) -> None:
        if not all(isinstance(word, str) for word in self.stop_words):
            raise InputError("Stop words must be strings.")
        object.__setattr__(self, "stop_words", tuple(self.stop_words))

    def __call__(self, texts: Sequence[str], *, spans: bool = False) -> Tokens:
        if isinstance(texts, str):
            raise InputError("Expected a list of texts, not one string. Pass [text].")
        bounds = offsets_of(map(len, texts))
        sections = [slice(*rows) for rows in sections_of_size(bounds, _CHUNK_CHARACTERS)]
        chunks = in_parallel(lambda rows: self._scan(texts[rows], bounds[rows.start :]), sections)
        spellings = Words.of_lines("".join(line for chunk in chunks for line in chunk.lines))
        words, codes = _number(spellings, _table_of(tuple(self.stop_words)))
        rows, kept_spans = [], [np.empty((0, 2), np.int32)]
        for section, (ids, places, _, line_numbers) in zip(sections, chunks, strict=True):
            own, codes = codes[line_numbers], codes[len(line_numbers) :]
            rows.append(ids.recode(own))
            if spans:
                origins = np.repeat(bounds[section] - bounds[section.start], ids.lengths)
                kept_spans.append((places - origins[:, None])[own[ids.values] >= 0])
        return Tokens(words, Ragged.concatenate(rows), np.concatenate(kept_spans, dtype=np.int32))

    def blanked(self, text: str, addresses: bool = True) -> str:
        """`text` at the same length, with spaces for whatever is dropped before it is split.

        It is quicker if it need not look for `addresses`.
        """
        keep_addresses = self.keep_addresses or not addresses
        if not self.keep_scripts:
            text = blank_scripts(text)
        if not self.strip_replies:
            return blank_markup(text, keep_addresses=keep_addresses)
        return blank_replies(blank_markup(break_lines(text), keep_addresses=keep_addresses))

    def _scan(self, texts: Sequence[str], bounds: np.ndarray) -> Scan:
        """The lines come folded. ASCII ones are apart, since they take a fraction of the time."""
        rows = Ragged(code_points("".join(texts), STRIDE), bounds[: len(texts) + 1] - bounds[0])
        signs = signs_of_markup(rows) & (HYPERTEXT | WEB_ADDRESS * (not self.keep_addresses))
        if marked := np.flatnonzero(signs | self.strip_replies).tolist():
            addresses = (signs[marked] & WEB_ADDRESS).tolist()
            blanked = map(self.blanked, map(texts.__getitem__, marked), addresses, strict=True)
            rows.put(marked, code_points("".join(blanked)))
        found = scan(rows, self.keep_symbols)
        return found._replace(lines=(fold(found.lines[0]), fold(found.lines[1])))


def fold(text: str) -> str:
    """The form in which words are compared."""
    for typeset, typed in _TYPED_FORMS.items():
        text = text.replace(typeset, typed)
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(16)
def _table_of(words: tuple[str, ...]) -> Table:
    return build_table(Words.of(list(map(fold, words))).keys)


def _number(spellings: Words, leave_out: Table) -> tuple[Words, np.ndarray]:
    """The distinct spellings, and each spelling's index among them (-1 if left out)."""
    numbers, firsts = number_keys(spellings.keys)
    kept = look_up(leave_out, spellings.keys[firsts]) < 0
    ranks = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, np.int32(-1))
    return spellings.take(firsts[kept]), ranks[numbers]
