"""An encoder's tokenizer in ONNX operators gives the pieces that the library does."""

import base64
import json
import unicodedata
from itertools import product

import numpy as np
import onnxruntime
import pytest
import tiny_encoder
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from docsort.features.onnx.graph import Graph
from docsort.models.parts.encoder.onnx_pieces import fits_in_a_graph, pieces_of

LETTERS, MARKS = "aAbeéİ２ﬁ今가😀", "\u0301\u0323"
ALPHABET = f"{LETTERS}{MARKS}aaabbb  \n\u00a0\0\u200b\U000f0000#.▁"


def charsmap(replacements):
    """SentencePiece's table: a double-array trie, here with a block of 256 units for each node."""
    units, blocks, texts = np.zeros(1 << 14, "<u4"), {b"": 256}, b""
    units[0] = 256 << 10
    for key, text in ((key.encode(), text.encode()) for key, text in replacements.items()):
        for size in range(1, len(key) + 1):
            block = blocks.setdefault(key[:size], 256 * (len(blocks) + 1))
            place = blocks[key[: size - 1]] ^ key[size - 1]
            units[place] |= (place ^ block) << 10 | (size == len(key)) << 8 | key[size - 1]
        units[block], texts = 1 << 31 | len(texts), texts + text + b"\0"
    return base64.b64encode(units.nbytes.to_bytes(4, "little") + units.tobytes() + texts).decode()


def word_piece():
    pieces = ["".join(x) for size in (1, 2, 3) for x in product("abe", repeat=size)][::2]
    more = ["##b", "##e", "#", "今", "ᄀ", "##ᅡ", "i"]
    pieces = [*tiny_encoder.SPECIAL, *pieces, *(f"##{x}" for x in pieces[:9]), *more]
    definition = tiny_encoder.tokenizer(dict.fromkeys(pieces))
    return definition | {"added_tokens": [], "post_processor": None}


def unigram():
    pairs = [a + b for a in "aAbe" for b in MARKS]
    table = {x: unicodedata.normalize("NFKC", x) for x in [*pairs, "２", "ﬁ"]}
    table = {k: v for k, v in table.items() if k != v} | dict.fromkeys("\n\u00a0\u200b▁", " ")
    pieces = ["".join(x) for size in (1, 2, 3) for x in product("ab", repeat=size)]
    pieces = ["▁", *pieces, *(f"▁{x}" for x in pieces[::2]), "é", "ẹ", "2", "fi", "今가", "\u0301"]
    scores = -np.random.default_rng(0).integers(2, 7, len(pieces)) / 2  # With many ties.
    metaspace = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
    steps = [{"type": "WhitespaceSplit"}, metaspace]
    vocabulary = [["<unk>", 0.0], *zip(pieces, scores.tolist(), strict=True)]
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Precompiled", "precompiled_charsmap": charsmap(table)},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "model": {"type": "Unigram", "unk_id": 0, "vocab": vocabulary},
    }


@pytest.fixture(scope="module", params=[word_piece, unigram])
def both(request):
    definition, op = request.param(), Graph()
    assert fits_in_a_graph(definition)
    pieces = pieces_of(op.input("text", np.int64, ["length"]), definition)
    model = op.model({"pieces": (pieces, np.int64, None)}).SerializeToString()
    return onnxruntime.InferenceSession(model), Tokenizer.from_str(json.dumps(definition)).compile()


@settings(max_examples=400)
@given(st.text(st.sampled_from(ALPHABET), max_size=25))
@example("")
@example(f"{'a' * 100} {'a' * 101} e\u0323\u0301 ２\u0301 a\0b <unk>😀")
def test_pieces_match(both, text):
    session, tokenizer = both
    (found,) = session.run(None, {"text": np.array(list(map(ord, text)), np.int64)})
    assert found.tolist() == tokenizer.encode(text).ids


@pytest.mark.parametrize(
    "change",
    [
        {"added_tokens": [{"id": 4, "content": "a b"}]},
        {"normalizer": None},
        {"pre_tokenizer": {"type": "Whitespace"}},
        {"model": {"type": "BPE"}},
    ],
)
def test_other_tokenizers_are_left_to_the_clients(change):
    assert not fits_in_a_graph(word_piece() | change)
    assert not fits_in_a_graph(unigram() | change)
