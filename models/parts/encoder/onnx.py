"""An encoder part in standard ONNX operators. Its weights have 8 bits, and its sums are floats."""

import json
import sys
from functools import cache
from typing import Any

import numpy as np

from docsort.features.markup import SOFT_HYPHEN
from docsort.features.onnx.arrays import gather_runs, previous
from docsort.features.onnx.graph import Value
from docsort.features.onnx.tokens import OnnxText
from docsort.models.parts.base import OnnxPart
from docsort.models.parts.encoder.onnx_pieces import fits_in_a_graph, pieces_of
from docsort.models.parts.encoder.part import EncoderPart, Head, nearness_head
from docsort.models.parts.encoder.runtime import token_states
from docsort.models.parts.encoder.subwords import (
    LONG_PIECE,
    PIECES_A_WORD,
    SHARE_IN_LONG_PIECES,
    WORD,
    Subwords,
)


def encoder_graph(part: EncoderPart, text: OnnxText) -> OnnxPart:
    subwords, sizes = part.featurizer.subwords, part.runtime.architecture
    codes, definition = text.codes(subwords.words), _bare(subwords)
    codes, text.notice = codes.compress(~codes.equals(ord(SOFT_HYPHEN))), part.featurizer.notice
    if fits_in_a_graph(definition) and not subwords.lower_case:
        pieces = pieces_of(codes, definition)
    else:
        compact = json.dumps(definition, ensure_ascii=False, separators=(",", ":"))
        for_clients = {"lower_case": subwords.lower_case, "tokenizer": compact}
        pieces = text.pieces(subwords.words, for_clients)

    def forward() -> list[Value]:
        states = token_states(_windows(subwords, pieces), sizes, part.runtime.weights, _dense)
        if sizes.pooling == "cls":
            pooled = text.op("Gather", states, 0, axis=1)
        else:
            pooled = states.reduce(sizes.pooling.title(), axis=1)
        vector = text.op("LpNormalization", pooled.reduce("Sum", axis=0))
        near = _logits(nearness_head(part.featurizer.centres, sizes.width), vector)
        return [_logits(part.head, vector), near.reduce("Max")]

    return OnnxPart(_readable(subwords, codes, pieces), forward)


def _bare(subwords: Subwords) -> dict[str, Any]:
    """A tokenizer that adds nothing, cuts nothing, and reads a text's own "[SEP]" as characters."""
    definition = json.loads(subwords.definition)
    added = [token for token in definition.get("added_tokens", []) if not token["special"]]
    definition |= dict.fromkeys(["padding", "truncation", "post_processor", "decoder"])
    return definition | {"added_tokens": added}


def _logits(head: Head, vector: Value) -> Value:
    return vector @ head.kernel + head.bias


def _dense(x: Value, weights: list[np.ndarray]) -> Value:
    bias, codes, scales = weights
    return x @ x.op.constant(codes).astype(np.float32) / scales + bias


def _windows(subwords: Subwords, pieces: Value) -> Value:
    """`Subwords.cut`: (windows, length)."""
    op, total = pieces.op, pieces.op("Size", pieces)
    needed = ((total + (subwords.room - 1)) / subwords.room).maximum(1)
    size, count = (total + needed - 1) / needed, needed.minimum(subwords.most_windows)
    starts = (total - size) * op("Range", 0, count, 1) / (count - 1).maximum(1)
    starts = starts.unsqueeze(1)
    before, after = (starts * 0 + np.array(ids, np.int64) for ids in subwords.frame)
    return op("Concat", before, pieces[starts + op("Range", 0, size, 1)], after, axis=1)


def _readable(subwords: Subwords, codes: Value, pieces: Value) -> Value:
    """`Subwords.readable`."""

    def total(values: Value) -> Value:
        return values.astype(np.float32).reduce("Sum")

    widths = gather_runs(_letter_widths(), codes)
    letters, words = total(widths), total((widths > 0) & previous(widths, 0).equals(0))
    sizes = codes.op.integers(np.array(subwords.letter_bytes(list(range(subwords.size)))))[pieces]
    whole = (total(sizes > 0) <= words * PIECES_A_WORD) & (total(sizes) > letters / 2.0)
    long = total(sizes.compress(sizes >= LONG_PIECE))
    return (letters > 1.0) & (whole | (long / letters >= SHARE_IN_LONG_PIECES))


@cache
def _letter_widths() -> np.ndarray:
    """Each code point's bytes in UTF-8 if it is a letter, and otherwise 0."""
    letters = "".join(WORD.findall("".join(map(chr, range(sys.maxunicode + 1)))))
    table = np.zeros(sys.maxunicode + 1, np.uint8)
    table[list(map(ord, letters))] = [len(letter.encode()) for letter in letters]
    return table
