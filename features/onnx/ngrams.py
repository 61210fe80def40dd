"""`TfidfNgrams` on the tokens of one text."""

from typing import NamedTuple

import numpy as np

from docsort.features.kernels.hashing import SPREAD
from docsort.features.ngrams import MOST_WORDS, TfidfNgrams
from docsort.features.onnx.arrays import find, join
from docsort.features.onnx.graph import Value
from docsort.features.onnx.tokens import OnnxText
from docsort.features.tokens import Tokenizer

_TELLING_CHARACTERS = 4  # As in `TfidfNgrams.knows`.


class OnnxRow(NamedTuple):
    """A text's TF-IDF row."""

    values: Value
    columns: Value  # They number the n-grams in `column_order`.
    known: Value  # Whether the text has a word that the n-grams know.


def column_order(ngrams: TfidfNgrams) -> np.ndarray:
    """The graph has its columns in the order of their keys, which saves storing their numbers."""
    return np.argsort(ngrams.keys.view(np.int64))


def tfidf_row(text: OnnxText, tokenizer: Tokenizer, ngrams: TfidfNgrams) -> OnnxRow:
    op, spec, tokens, order = text.op, ngrams.spec, text.tokens(tokenizer), column_order(ngrams)
    ids, knows = text.look_up(tokenizer, ngrams.vocabulary)
    symbols, base = (ids, MOST_WORDS + 1) if spec.unit == "word" else (tokens.codes, SPREAD)
    by_length = _ngrams(symbols, spec.longest, np.uint64(base).view(np.int64))[spec.shortest - 1 :]
    every = join(*(keys.compress(whole) for keys, whole in by_length))
    distinct, _, which, counts = op.several(4, "Unique", every, sorted=0)
    found, columns = find(ngrams.keys.view(np.int64)[order], distinct)
    counts = counts.compress(found).astype(np.float32)
    idf = op.floats(ngrams.idf[order])[columns]
    values = (op("Log", counts) + 1.0 if spec.sublinear else counts) * idf
    known = (knows & tokens.words).any()
    if spec.unit == "character":
        in_word = tokens.words[op("CumSum", (symbols < 0).astype(np.int64), 0, exclusive=1)]
        least = min(_TELLING_CHARACTERS, spec.longest)
        telling = [
            (in_word[: whole.length] & (length >= least)).compress(whole)
            for length, (_, whole) in enumerate(by_length, spec.shortest)
        ]
        known |= (found[which] & join(*telling)).any()
    return OnnxRow(values / op("Sqrt", (values * values).reduce("Sum")), columns, known)


def _ngrams(symbols: Value, longest: int, base: np.int64) -> list[tuple[Value, Value]]:
    """`counting.ngram_keys`: for each length, the key at each start and whether it is one."""
    digits, present = symbols + 1, symbols >= 0
    found = [(digits, present)]
    for step in range(1, longest):
        keys, whole = found[-1]
        found.append((keys[:-1] * base + digits[step:], whole[:-1] & present[step:]))
    return found
