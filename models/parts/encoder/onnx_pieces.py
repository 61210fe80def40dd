"""WordPiece and SentencePiece's Unigram, in standard ONNX operators."""

from typing import Any, NamedTuple

import numpy as np

from docsort.features.kernels.hashing import SPREAD
from docsort.features.onnx.arrays import add_at, find, join, previous
from docsort.features.onnx.graph import Value
from docsort.models.parts.encoder.onnx_words import START, split_words

_BASE = SPREAD.view(np.int64)
_BY_SPACES = {"type": "WhitespaceSplit"}
_METASPACE = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
_UNKNOWN_PENALTY = 10


class _Matches(NamedTuple):
    """Every place where a piece of the vocabulary occurs."""

    starts: Value
    lengths: Value
    entries: Value  # Positions in `order`.
    order: np.ndarray  # The pieces' ids.


def fits_in_a_graph(definition: dict[str, Any]) -> bool:
    """Whether it is a tokenizer.json of BERT's kind or XLM-RoBERTa's, with no words added."""
    model, splitter = definition["model"], definition.get("pre_tokenizer") or {}
    kinds = model.get("type"), (definition.get("normalizer") or {}).get("type")
    if definition["added_tokens"] or model.get("byte_fallback"):
        return False
    if kinds == ("WordPiece", "BertNormalizer"):
        return splitter == {"type": "BertPreTokenizer"}
    steps = [_BY_SPACES, _METASPACE]
    return kinds == ("Unigram", "Precompiled") and splitter.get("pretokenizers") == steps


def pieces_of(codes: Value, definition: dict[str, Any]) -> Value:
    """The ids that the tokenizer gives a text, if it `fits_in_a_graph`."""
    model, normalizer = definition["model"], definition["normalizer"]
    if model["type"] == "WordPiece":
        return _word_pieces(split_words(codes, normalizer, definition["pre_tokenizer"]), model)
    codes = split_words(codes, normalizer, _BY_SPACES)
    return codes.op.either(codes.length > 0, lambda: [_unigram(codes, model)], lambda: [codes])[0]


def _word_pieces(codes: Value, model: dict[str, Any]) -> Value:
    """The longest piece each time. A word that this cannot finish is one unknown piece."""
    op, prefix, vocabulary = codes.op, model["continuing_subword_prefix"], model["vocab"]
    spellings = {START + x: i for x, i in vocabulary.items() if not x.startswith(prefix)}
    spellings |= {x[len(prefix) :]: i for x, i in vocabulary.items() if x.startswith(prefix)}
    found, size = _matches(codes, spellings), len(spellings)
    ranks = found.lengths * size + found.entries
    longest = op("ScatterElements", codes * 0, found.starts, ranks, reduction="max")
    used = _visited((longest / size).maximum(1))
    opens = codes.equals(ord(START))
    words, too_long = opens.astype(np.int64).cumsum() - 1, model["max_input_chars_per_word"] + 2
    faults = (used & longest.equals(0)).where(too_long, 1)
    failed = add_at(codes.length, words, faults, 0)[words] >= too_long
    ids = op.integers(found.order)[op("Mod", longest, size)]
    return failed.where(vocabulary[model["unk_token"]], ids).compress(opens | (used & ~failed))


def _unigram(codes: Value, model: dict[str, Any]) -> Value:
    """Viterbi's likeliest pieces. A run of unknown characters is one piece."""
    op, unknown = codes.op, model["unk_id"]
    spellings = {piece.replace("▁", START): i for i, (piece, _) in enumerate(model["vocab"])}
    found, width = _matches(codes, spellings), max(map(len, spellings))
    scores = np.array([score for _, score in model["vocab"]])
    # The lattice has a row for each last character, with the longest piece first.
    cells = (found.starts + found.lengths) * width - found.lengths

    def lattice(default: np.ndarray, values: Value) -> Value:
        empty = op("Tile", default, codes.length)
        return op("ScatterElements", empty, cells, values)

    unmatched = np.append(np.full(width - 1, -np.inf), scores.min() - _UNKNOWN_PENALTY)
    gains = lattice(unmatched, op.constant(scores[found.order])[found.entries])

    def advance(totals: Value, row: Value) -> list[Value]:
        """`totals` are the best scores up to each of the last characters."""
        candidates = totals + row.astype(np.float64)
        best = op("ArgMax", candidates, keepdims=1)
        return [join(totals[1:], candidates[best]), best]

    zeros = op.constant(np.zeros(width)).astype(np.float64)
    best = op.scan(advance, zeros, gains.reshape(-1, width)).reshape(-1)
    ids = lattice(np.full(width, unknown), op.integers(found.order)[found.entries])
    backwards = codes.length - 1 - codes.places
    used = _visited((width - best)[backwards])[backwards]
    ids = ids[codes.places * width + best].compress(used)
    return ids.compress(~(ids.equals(unknown) & previous(ids).equals(unknown)))


def _matches(codes: Value, spellings: dict[str, int]) -> _Matches:
    op, letters = codes.op, np.array(list(spellings))
    columns = letters.view(np.int32).reshape(len(letters), -1).T
    listed = np.zeros(len(letters), np.int64)
    for column in columns:
        listed = np.where(column > 0, listed * _BASE + column + 1, listed)
    padded, starts, keys = join(codes, [ord(START)]), codes.places, codes + 1
    spans = [(starts, starts * 0 + 1, keys)]
    for length in range(1, len(columns)):
        coming = padded[starts + length]
        inside = ~coming.equals(ord(START))
        starts, keys = starts.compress(inside), (keys * _BASE + coming + 1).compress(inside)
        spans.append((starts, starts * 0 + (length + 1), keys))
    starts, lengths, keys = (join(*vectors) for vectors in zip(*spans, strict=True))
    order = np.argsort(listed)
    distinct, _, which, _ = op.several(4, "Unique", keys, sorted=0)
    held, entries = find(listed[order], distinct)
    kept = held[which]
    entries = entries[(held.astype(np.int64).cumsum() - 1)[which.compress(kept)]]
    ids = np.array(list(spellings.values()))[order]
    return _Matches(starts.compress(kept), lengths.compress(kept), entries, ids)


def _visited(steps: Value) -> Value:
    """Which places are reached by going on from the first by each one's step.

    Each round doubles the steps.
    """
    op, size = steps.op, steps.length + 1
    targets = join(steps.places + steps, steps.length)

    def double(_: Value, state: Value) -> Value:
        targets, reached = state[:size], state[size:]
        further = op("ScatterElements", reached, targets, reached, reduction="max")
        return join(targets[targets], further)

    rounds = (size > 1 << np.arange(62)).count()
    return op.repeat(rounds, double, join(targets, [1], steps * 0))[size:-1] > 0
