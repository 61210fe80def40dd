"""TF-IDF of word and character n-grams."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Literal

import numpy as np

from docsort.common.errors import InputError
from docsort.features.kernels.counting import (
    attribute,
    ngram_keys,
    tally,
    tally_groups,
    weigh,
)
from docsort.features.kernels.hashing import SPREAD, Table, build_table, look_up
from docsort.features.kernels.native import in_parallel
from docsort.features.kernels.ragged import Ragged, sections_of_size
from docsort.features.kernels.sparse import SparseRows
from docsort.features.tokens import Tokens
from docsort.features.vocabulary import Vocabulary
from docsort.features.words import Words

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# Three word ids fit exactly in one key. Character n-grams overflow it, which makes it a hash.
_WORD_BITS = 21
MOST_WORDS = (1 << _WORD_BITS) - 1
_SECTION_TOKENS = 1 << 20


@dataclass(frozen=True)
class NgramSpec:
    """Which n-grams to use. Character n-grams lie inside one word, with a space at each end."""

    unit: Literal["word", "character"] = "word"
    shortest: int = 1
    longest: int = 2
    max_features: int | None = None  # Keep this many of the most frequent.
    word_bonus: int = 1  # In that choice, a single word's frequency counts this many times.
    min_documents: int = 1
    rare_words: bool = False  # Whether single words are kept even below `min_documents`.
    sublinear: bool = True  # 1 + ln(tf) in place of tf.

    def __post_init__(self) -> None:
        most = {"word": 3, "character": 8}.get(self.unit, 0)
        if not 1 <= self.shortest <= self.longest <= most:
            raise InputError(f"Expected 1 to 3 words or 1 to 8 characters, got {self}.")

    def minimum(self, keys: np.ndarray) -> np.ndarray:
        """In how many documents each of these n-grams must occur."""
        return np.where(self.rare_words & (keys <= MOST_WORDS), 1, self.min_documents)

    def keys(self, symbols: Ragged, shortest: int | None = None) -> Ragged:
        base = np.uint64(1 << _WORD_BITS) if self.unit == "word" else SPREAD
        shortest = min(shortest or self.shortest, self.longest)
        return ngram_keys(symbols, shortest, self.longest, base)


@dataclass
class TfidfNgrams:
    """Fitted n-grams: column `i` has the key `keys[i]` and the weight `idf[i]`.

    >>> from docsort.features.tokens import Tokenizer
    >>> tokens = Tokenizer()(["not good", "good"])
    >>> ngrams, matrix = TfidfNgrams.fit(tokens, NgramSpec("word", 1, 2))
    >>> ngrams.names(), matrix.shape
    (['good', 'not', 'not good'], (2, 3))
    """

    spec: NgramSpec
    vocabulary: Vocabulary
    keys: np.ndarray
    idf: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def fit(
        cls, tokens: Tokens, spec: NgramSpec, distinct: np.ndarray | None = None
    ) -> tuple[TfidfNgrams, csr_matrix]:
        """Learn the n-grams and their IDF. Also gives the TF-IDF matrix of `tokens`.

        If `distinct` rows are given, only they count towards `min_documents`.
        """
        vocabulary = Vocabulary([])
        if spec.unit == "word":
            least = 1 if spec.rare_words else spec.min_documents
            vocabulary = Vocabulary.fit(
                tokens, min(spec.max_features or MOST_WORDS, MOST_WORDS), least
            )
        keys, frequencies = _frequencies(tokens, spec, vocabulary)
        if len(keys) > (spec.max_features or np.inf):
            frequencies = frequencies * np.where(keys <= MOST_WORDS, spec.word_bonus, 1)
        keys = keys[np.argsort(-frequencies, kind="stable")[: spec.max_features]]
        counts = cls(spec, vocabulary, keys, np.empty(0))._count(tokens).to_matrix(len(keys))
        idf, documents = inverse_document_frequency(counts)
        if distinct is not None and len(distinct) < len(tokens):
            copies = np.delete(np.arange(len(tokens)), distinct)
            documents -= inverse_document_frequency(counts[copies])[1]
        kept = documents >= spec.minimum(keys)
        matrix = weigh_matrix(counts if kept.all() else counts[:, kept], idf[kept], spec.sublinear)
        return cls(spec, vocabulary, keys[kept], idf[kept]), matrix

    def transform(self, tokens: Tokens) -> SparseRows:
        """Each document's TF-IDF row, of length 1 (or 0 if it has no known n-gram)."""
        rows = self._count(tokens)
        weigh(rows, self.idf, self.spec.sublinear)
        return rows

    def attribute(self, tokens: Tokens, rows: SparseRows) -> np.ndarray:
        """Divide each entry of `rows` among the tokens that made it, and sum for each token."""
        ids, words = tokens.ids, self.spec.unit == "word"
        if words:
            symbols = Ragged(self.vocabulary.look_up(tokens.spellings)[ids.values], ids.offsets)
            groups = np.arange(len(ids.values), dtype=np.int32)
            starts = np.arange(len(groups) + 1) * (self.spec.longest - self.spec.shortest + 1)
            columns = Ragged(self._columns(symbols).values, starts)
        else:
            groups, columns = ids.values, self._columns(tokens.spellings.codes)
        return attribute(
            groups=groups,
            offsets=ids.offsets,
            columns=columns.values,
            group_offsets=columns.offsets,
            first_length=self.spec.shortest if words else 1,
            growth=int(words),
            amounts=rows.values,
            amount_columns=rows.columns,
            amount_offsets=rows.offsets,
            width=len(self),
        )

    def names(self, columns: np.ndarray | slice = slice(None)) -> list[str]:
        """The words of these columns. Character n-grams are hashed, and have no names."""
        if self.spec.unit != "word":
            raise InputError("Only word n-grams have names.")
        words, digits = self.vocabulary.words, self._digits(columns).tolist()
        return [" ".join(words[digit - 1] for digit in row if digit) for row in digits]

    def select(self, columns: np.ndarray) -> TfidfNgrams:
        """With only these columns, and only their words unless others would then match a hash."""
        keys, vocabulary = self.keys[columns], self.vocabulary
        if self.spec.unit == "word" and not vocabulary.hash_bits:
            digits = self._digits(columns)
            used = np.bincount(digits.ravel(), minlength=len(vocabulary) + 1)[1:] > 0
            renumbered = np.append(0, used.cumsum()).astype(np.uint64)[digits]
            keys = (renumbered << self._shifts).sum(axis=1)
            vocabulary = Vocabulary(list(compress(vocabulary.words, used)))
        return TfidfNgrams(self.spec, vocabulary, keys, self.idf[columns])

    def word_columns(self, ids: np.ndarray) -> np.ndarray:
        """The column of each of these words of the vocabulary, or -1."""
        return look_up(self._table, ids.astype(np.uint64) + np.uint64(1))

    def knows(self, words: Words) -> np.ndarray:
        """Whether each word is known or, for characters, shares four in a row with a known one."""
        known = self.vocabulary.knows(words)
        if self.spec.unit == "word":
            return known
        return known | (self._columns(words.codes, shortest=4).without_negatives().lengths > 0)

    @cached_property
    def _table(self) -> Table:
        return build_table(self.keys)

    @property
    def _shifts(self) -> np.ndarray:
        return np.arange(self.spec.longest, dtype=np.uint64)[::-1] * np.uint64(_WORD_BITS)

    def _digits(self, columns: np.ndarray | slice) -> np.ndarray:
        """(columns, longest): each word's id plus one, with zeros on the left."""
        return ((self.keys[columns, None] >> self._shifts) & np.uint64(MOST_WORDS)).astype(np.int64)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_table"}

    def _columns(self, symbols: Ragged, shortest: int | None = None) -> Ragged:
        """The column of each n-gram in each row, or -1."""
        keys = self.spec.keys(symbols, shortest)
        return Ragged(look_up(self._table, keys.values), keys.offsets)

    def _count(self, tokens: Tokens) -> SparseRows:
        if self.spec.unit == "word":
            word_ids = self.vocabulary.look_up(tokens.spellings)
        else:
            by_word = self._columns(tokens.spellings.codes).without_negatives()

        def count(section: tuple[int, int]) -> SparseRows:
            ids = tokens.ids.section(*section)
            if self.spec.unit == "character":
                return tally_groups(tally(ids, len(by_word)), by_word, len(self))
            columns = self._columns(Ragged(word_ids.take(ids.values), ids.offsets))
            return tally(columns.without_negatives(), len(self))

        sections = sections_of_size(tokens.ids.offsets, _SECTION_TOKENS)
        return SparseRows.concatenate(in_parallel(count, sections))


def count_words(tokens: Tokens, vocabulary: Vocabulary) -> csr_matrix:
    """How often each document (rows) holds each word of `vocabulary` (columns)."""
    return tally(vocabulary.encode(tokens), len(vocabulary)).to_matrix(len(vocabulary))


def inverse_document_frequency(counts: csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each column's ln((1 + N) / (1 + df)) + 1, and its df."""
    documents = np.zeros(counts.shape[1], np.int64)
    np.add.at(documents, counts.indices, 1)
    return (np.log((1 + counts.shape[0]) / (1 + documents)) + 1).astype(np.float32), documents


def weigh_matrix(counts: csr_matrix, idf: np.ndarray, sublinear: bool) -> csr_matrix:
    """Turn counts into TF-IDF rows of length 1, in place."""
    weigh(SparseRows(counts.data, counts.indices, counts.indptr.astype(np.int64)), idf, sublinear)
    return counts


def _frequencies(
    tokens: Tokens, spec: NgramSpec, vocabulary: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys of the n-grams that may be common enough, and how often they occur."""
    if spec.unit == "word":
        ids = vocabulary.look_up(tokens.spellings)[tokens.ids.values]
        every = spec.keys(Ragged(ids, tokens.ids.offsets)).values
        every.sort()
        starts = np.flatnonzero(np.concatenate([[len(every) > 0], every[1:] != every[:-1]]))
        keys, frequencies = every[starts], np.diff(starts, append=len(every))
    else:
        by_word = spec.keys(tokens.spellings.codes)
        keys, inverse = np.unique(by_word.values, return_inverse=True)
        frequencies = np.bincount(inverse, np.repeat(tokens.counts(), by_word.lengths), len(keys))
    common = (keys > 0) & (frequencies >= spec.minimum(keys))
    return keys[common], frequencies[common]
