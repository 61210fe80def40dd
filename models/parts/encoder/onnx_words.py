"""The normaliser and pre-tokenizer of a tokenizer.json, in standard ONNX operators.

Those of BERT and SentencePiece take a character at a time, so the graph has a table of what the
library itself makes of each.
"""

import json
import sys
import unicodedata
from functools import cache
from typing import Any

import numpy as np

from docsort.features.onnx.arrays import add_at, following, gather_runs, join, rewritten, search
from docsort.features.onnx.folding import composites
from docsort.features.onnx.graph import Value

START = "\t"  # It begins each word.

_FENCE = "q0"  # Between the characters that are tried. Nothing changes it or joins it.
_SURROGATES = range(0xD800, 0xE000)
_SHORT_CLUSTER = 5  # Bytes of UTF-8.
_BASE, _EXTENDS, _APART = range(3)  # A character's role in a grapheme cluster.


def split_words(codes: Value, normalizer: dict[str, Any], splitter: dict[str, Any]) -> Value:
    """The code points of the normalised words, with `START` before each."""
    table, forms = _rewritings(json.dumps([normalizer, splitter]))
    codes = join([ord(START)], codes)
    if normalizer["type"] == "Precompiled":
        codes = _short_clusters_joined(codes, gather_runs(table, codes) > 0)
    codes = join([ord(START)], rewritten(codes, gather_runs(table, codes), forms))
    idle = codes.equals(ord(START)) & following(codes, ord(START)).equals(ord(START))
    return codes.compress(~idle)


def _short_clusters_joined(codes: Value, changing: Value) -> Value:
    """A short cluster is cut to its first character if that changes, or its first two if they join.

    That is how the library departs from NFKC.
    """
    roles = gather_runs(_roles(), codes)
    heads, changing = ~roles.equals(_EXTENDS), changing & roles.equals(_BASE)
    clusters = heads.astype(np.int64).cumsum() - 1
    widths = search(np.array([0, 0x80, 0x800, 0x10000]), codes)
    short = add_at(codes.length, clusters, widths, 0)[clusters] <= _SHORT_CLUSTER
    wholes = composites(codes, following(codes, 0))
    joins = heads & short & ~changing & (wholes > 0) & ~following(heads.astype(np.int64)).equals(1)
    cut = (joins | (short & changing)).compress(heads)[clusters]
    return joins.where(wholes, codes).compress(heads | ~cut)


@cache
def _roles() -> np.ndarray:
    """The space stands apart too: it becomes `START`, but not through the normaliser."""
    categories = np.array([unicodedata.category(chr(code)) for code in range(0x10000)])
    table = np.isin(categories, ["Mn", "Mc", "Me"]) * _EXTENDS
    table[np.isin(categories, ["Cc", "Cf", "Zl", "Zp"])] = table[ord(" ")] = _APART
    table[[0x200C, 0x200D, 0xFF9E, 0xFF9F]] = _EXTENDS  # Joiners, and half-width voicing marks.
    return table


@cache
def _rewritings(steps: str) -> tuple[np.ndarray, list[str]]:
    """For `rewritten`: each code point's entry, and the forms."""
    from tokenizers import Tokenizer

    normalizer, splitter = json.loads(steps)
    by_byte = {f"<0x{byte:02X}>": byte for byte in range(256)}
    # The library shows neither step's result, but this model's ids are its bytes.
    model: dict[str, Any] = {"type": "BPE", "vocab": by_byte, "merges": []}
    model |= {"byte_fallback": True, "end_of_word_suffix": START}
    definition = {"version": "1.0", "normalizer": normalizer, "pre_tokenizer": splitter}
    speller = Tokenizer.from_str(json.dumps(definition | {"model": model})).compile()
    table, entries = np.zeros(sys.maxunicode + 1, np.int32), {"\0": 0}
    for first in range(0, len(table), len(_SURROGATES)):
        if first not in _SURROGATES:
            block = list(map(chr, range(first, first + len(_SURROGATES))))
            spelled = bytes(speller.encode(_FENCE.join(["", *block, ""])).ids).decode()
            table[first : first + len(block)] = [
                entries.setdefault(form.replace(character, "\0"), len(entries))
                for character, form in zip(block, spelled.split(_FENCE)[1:-1], strict=True)
            ]
    return table, list(entries)[1:]
