"""The tokeniser in ONNX operators gives what the compiled one does."""

import unicodedata

import numpy as np
import onnxruntime
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from docsort.features.onnx import arrays
from docsort.features.onnx.folding import characters
from docsort.features.onnx.graph import Graph
from docsort.features.onnx.tokens import OnnxText
from docsort.features.tokens import Tokenizer
from docsort.features.words import code_points

# Letters that fold or compose, marks of several classes, jamo, symbols and invisible characters.
AWKWARD = (
    "aeoAEİıßẞΣσςΑǰﬁ™½²①ｶﾊｳかは今ㅋㅠ가각\u1100\u1161\u11a8\uff9e\uff9f\u3099\u0301\u0308\u0323\u0302"
    "\u0327\u031b\u0304\u0338\u0bc6\u0bbe\u0cc6\u0cc2\u0cd5कि\u093c\u0e33น\u0e49\u0f73\u0f71"
    " \n.…-–’=!´😀\ufe0f\u200d\u00ad\ud800ﷺ"
)


def session_of(op, **outputs):
    model = op.model({name: (value, np.int64, None) for name, value in outputs.items()})
    return onnxruntime.InferenceSession(model.SerializeToString())


@pytest.fixture(
    scope="module",
    params=[Tokenizer(["A", "ss"], keep_addresses=True), Tokenizer((), True, True)],
    ids=["words", "symbols"],
)
def check(request):
    tokenizer, text = request.param, OnnxText(Graph())
    tokens = text.tokens(tokenizer)
    words = tokens.words.astype(np.int64)
    session = session_of(text.op, codes=tokens.codes, keys=tokens.keys, words=words)

    def compare(text):
        expected = tokenizer([text])
        given = code_points(tokenizer.blanked(text)).astype(np.int32)
        codes, keys, words = session.run(None, {"text": given})
        found = "".join(chr(code) if code >= 0 else "\n" for code in codes.tolist())
        assert found.split("\n")[:-1] == [f" {word} " for word in expected.to_lists()[0]]
        assert (keys.view(np.uint64) == expected.spellings.keys[expected.ids.values]).all()
        assert (words != expected.spellings.punctuation()[expected.ids.values]).all()

    return compare


@settings(max_examples=300)
@given(st.text(st.sampled_from(AWKWARD), max_size=30))
@example("")
@example("\u0301 ...\u0301. ｶﾞｽ Việt İstanbul ΟΔΟΣ " + "x" * 1000)
def test_tokens_match_on_awkward_texts(check, text):
    check(text)


def test_tokens_match_on_every_character(check):
    changing = [c for c in characters() if not "\u4e00" < c < "\ud000" and c < "\U00020000"]
    check(" ".join(f"{c} a{c}" for c in changing))
    check(unicodedata.normalize("NFKD", " ".join(changing)))


@pytest.mark.parametrize("size", [0, 1, 14, 15, 16, 17, 255, 256, 257, 5000])
def test_search_is_searchsorted(size):
    rng, op = np.random.default_rng(size), Graph()
    keys = np.sort(rng.integers(-(1 << 63), 1 << 63, size) >> rng.choice([0, *[50] * 9], size))
    queries = np.concatenate([keys - 1, keys, keys + 1, [0]])
    session = session_of(op, found=arrays.search(keys, op.input("queries", np.int64, ["n"])))
    (found,) = session.run(None, {"queries": queries})
    assert found.tolist() == np.searchsorted(keys, queries, "right").tolist()
