"""The tokeniser and the vocabularies, on the code points of one text."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from docsort.features.kernels import scanning
from docsort.features.kernels.hashing import SPREAD
from docsort.features.onnx.arrays import following, gather_runs, join, look_up, previous, ranges
from docsort.features.onnx.folding import characters, folded
from docsort.features.onnx.graph import Graph, Value
from docsort.features.tokens import Tokenizer, fold
from docsort.features.vocabulary import Vocabulary
from docsort.features.words import Words

_SPACE, _BREAK = ord(" "), -1
_LONGEST_HASHED = 1024  # Each character of the longest word is a pass over all the words.


@dataclass(frozen=True)
class OnnxTokens:
    codes: Value  # Each token with a space at each end, and then -1.
    starts: Value  # Where each starts in `codes`.
    lengths: Value  # With the two spaces.
    keys: Value  # As in `Words`, but signed.
    words: Value  # Whether each is other than punctuation.

    def compress(self, kept: Value) -> OnnxTokens:
        lengths = self.lengths.compress(kept)
        codes = self.codes[ranges(self.starts.compress(kept), lengths + 1)[0]]
        starts = (lengths + 1).cumsum() - lengths - 1
        return OnnxTokens(
            codes, starts, lengths, self.keys.compress(kept), self.words.compress(kept)
        )


class OnnxText:
    """What a graph's parts read, as `Documents` is for a model's.

    It keeps what a client must do to a text to make the graph's inputs.
    """

    def __init__(self, op: Graph) -> None:
        self.op = op
        self.texts: dict[str, Tokenizer] = {}  # Each of these inputs is its `blanked` text.
        self.subwords: dict[str, Any] | None = None  # What makes any input "pieces".
        self.notice: str | None = None  # Of weights that are under a licence of their own.
        self._computed: dict[Hashable, Any] = {}

    def cached[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key not in self._computed:
            self._computed[key] = compute()
        return self._computed[key]

    def codes(self, tokenizer: Tokenizer) -> Value:
        name = self._name(tokenizer)
        return self.cached(name, lambda: self._input(name))

    def pieces(self, tokenizer: Tokenizer, subwords: dict[str, Any]) -> Value:
        self.subwords = {"text": self._name(tokenizer)} | subwords
        return self._input("pieces")

    def tokens(self, tokenizer: Tokenizer) -> OnnxTokens:
        return self.cached(tokenizer, lambda: _tokens(self.codes(tokenizer), tokenizer))

    def look_up(self, tokenizer: Tokenizer, vocabulary: Vocabulary) -> tuple[Value, Value]:
        """What `Vocabulary.look_up` and `Vocabulary.knows` give for each token."""
        tokens = self.tokens(tokenizer)
        return self.cached((tokenizer, vocabulary), lambda: _look_up(tokens, vocabulary))

    def _name(self, tokenizer: Tokenizer) -> str:
        """Parts that drop the same stretches of a text share an input."""
        blanking = replace(tokenizer, stop_words=(), keep_symbols=False)
        if blanking not in self.texts.values():
            self.texts[f"text_{len(self.texts) + 1}" if self.texts else "text"] = blanking
        return next(name for name, held in self.texts.items() if held == blanking)

    def _input(self, name: str) -> Value:
        return self.op.input(name, np.int32, [f"{name}_length"]).astype(np.int64)


def _tokens(codes: Value, tokenizer: Tokenizer) -> OnnxTokens:
    codes = folded(_scanned(codes, tokenizer.keep_symbols))
    ends = codes.places.compress(codes < 0)
    starts = previous(ends) + 1
    words = gather_runs(_starts_a_word(), codes[starts + 1]) > 0
    tokens = OnnxTokens(codes, starts, ends - starts, _keys(codes, starts, ends - starts), words)
    if not tokenizer.stop_words:
        return tokens
    stop_words = Vocabulary(list(map(fold, tokenizer.stop_words)))
    return tokens.compress(_listed(tokens, stop_words) < 0)


def _scanned(codes: Value, keep_symbols: bool) -> Value:
    """`scanning.scan`, laid out as `OnnxTokens.codes`. A base is any character but a mark."""
    codes = join([_SPACE], codes)
    kinds = gather_runs(scanning.KINDS, codes)
    codes, kinds = (x.compress(kinds < scanning.INVISIBLE) for x in (codes, kinds))
    is_base = kinds < scanning.MARK
    owners = is_base.astype(np.int64).cumsum() - 1
    bases, kinds = codes.compress(is_base), kinds.compress(is_base)
    read = kinds >= (scanning.SYMBOL if keep_symbols else scanning.UNSPACED)
    joined = kinds.equals(scanning.LETTER) & previous(kinds).equals(scanning.LETTER)
    repeated = kinds.equals(scanning.SYMBOL) & previous(bases).equals(bases)
    opens = (read & ~joined & ~repeated).astype(np.int64)
    kept = read[owners] & ~(is_base & repeated[owners])
    codes, numbers = codes.compress(kept), opens.cumsum()[owners].compress(kept)
    places = codes.places + numbers * 3 - 2
    op, size = codes.op, codes.length + opens.reduce("Sum") * 3
    spaced = op("ScatterElements", op("Expand", _SPACE, size), places, codes)
    breaks = places.compress(~following(numbers).equals(numbers)) + 2
    return op("ScatterElements", spaced, breaks, op("Expand", _BREAK, breaks.length))


def _keys(codes: Value, starts: Value, lengths: Value) -> Value:
    """`hashing.extend_key` for every token at once. Signed products wrap as unsigned ones do."""
    op, last = codes.op, starts + lengths

    def extend(step: Value, keys: Value) -> Value:
        mixed = op("BitwiseXor", keys, _leading_bits(keys, 32))
        found = codes[(starts + step).minimum(last)]
        return (found < 0).where(keys, (mixed + found) * SPREAD.view(np.int64))

    longest = join([0], lengths).reduce("Max").minimum(_LONGEST_HASHED)
    return op.repeat(longest, extend, starts * 0)


def _leading_bits(keys: Value, bits: int) -> Value:
    unsigned = keys.op("BitShift", keys.astype(np.uint64), np.uint64(64 - bits), direction="RIGHT")
    return unsigned.astype(np.int64)


def _look_up(tokens: OnnxTokens, vocabulary: Vocabulary) -> tuple[Value, Value]:
    ids = _listed(tokens, vocabulary)
    if not vocabulary.hash_bits:
        return ids, ids >= 0
    hashes = np.flatnonzero(vocabulary.ids_by_hash >= 0)
    leading = _leading_bits(tokens.keys, vocabulary.hash_bits)
    either = (ids < 0).where(look_up(hashes, vocabulary.ids_by_hash[hashes], leading, -1), ids)
    return either, (either if vocabulary.sparse else ids) >= 0


def _listed(tokens: OnnxTokens, vocabulary: Vocabulary) -> Value:
    ids = np.delete(np.arange(len(vocabulary)), vocabulary.hashed_ids)
    return look_up(Words.of(vocabulary.words).keys.view(np.int64)[ids], ids, tokens.keys, -1)


@cache
def _starts_a_word() -> np.ndarray:
    table = np.zeros(len(scanning.KINDS), bool)
    table[scanning.KINDS > scanning.GAP] = ~Words.of(characters()).punctuation()
    return table
