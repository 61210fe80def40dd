import hashlib
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docsort import InputError, load
from docsort.features.kernels import scanning
from docsort.features.rules import tokenising_rules
from docsort.features.stop_words import ENGLISH_STOP_WORDS
from docsort.features.tokens import Tokenizer
from docsort.features.vocabulary import Vocabulary


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Яя CAFÉ cafe\u0301", ["яя", "café", "café"]),
        ("STRASSE straße ｗｉｄｅ", ["strasse", "strasse", "wide"]),
        ("आधुनिक मानक हिन्दी", ["आधुनिक", "मानक", "हिन्दी"]),
        ("今天是个阴天", list("今天是个阴天")),
        ("cost < 5 and size > 3", ["cost", "5", "and", "size", "3"]),
        ("a<b and c>d", ["a", "b", "and", "c", "d"]),
        ("good.<br />Bad", ["good", "bad"]),
        ("a<br>b<br>c <p <br>>", ["a", "b", "c", "p"]),
        ('<a href="x.html">caf&eacute;s</a> &amp; bars', ["cafés", "bars"]),
        ("a<SCRIPT src=x>if (b<c) d</script>e<style>\n.f{}</style>g<!-- <p>h -->", ["a", "e", "g"]),
        ("<!DOCTYPE html>add a <script> tag", ["add", "a", "tag"]),
        ("a,b", ["a", "b"]),
        ("see https://example.com/a?b=1 now", ["see", "now"]),
        ("co\u00adoperate one\x00two", ["cooperate", "one", "two"]),
        ("\ud800 lone", ["lone"]),
        (" \t\x07\n", []),
    ],
)
@pytest.mark.parametrize("copies", [1, 1000])  # Only many texts are screened for markup.
def test_words(text, words, copies):
    assert Tokenizer()([text] * copies).to_lists() == [words] * copies


def test_format_1_models_still_read_scripts():
    model = load(Path(__file__).parents[1] / "fixtures" / "format_1_single.keras")
    plain, script = model.predict_proba(["my parcel", "<script>my parcel</script>"])
    assert plain.max() > 0.9
    assert (plain == script).all()


def test_options():
    assert Tokenizer(ENGLISH_STOP_WORDS)(["It is NOT the end"]).to_lists() == [["not", "end"]]
    everything = Tokenizer(keep_symbols=True, keep_addresses=True)
    assert everything(["£5!!! 👍 www.a.org"]).to_lists() == [
        ["£", "5", "!", "👍", "www", ".", "a", ".", "org"]
    ]


def test_typeset_punctuation_is_the_same_as_typed():
    typeset, typed = Tokenizer(keep_symbols=True)(["“It’s — ok…”", '"It\'s -- ok..."']).to_lists()
    assert typeset == typed


def test_spans_point_into_the_original_text():
    texts = ["The <b>Straße</b> is 👍 caf&eacute;", "", "今天"]
    tokens = Tokenizer(["the"])(texts, spans=True)
    spelled = [texts[0][a:b] for a, b in tokens.spans[:3]]
    assert spelled == ["Straße", "is", "caf&eacute;"]
    assert tokens.spans[3:].tolist() == [[0, 1], [1, 2]]


@given(st.lists(st.text()), st.booleans())
def test_a_text_gives_the_same_words_in_any_batch(texts, keep_symbols):
    tokenizer = Tokenizer(keep_symbols=keep_symbols)
    assert tokenizer(texts).to_lists() == [tokenizer([text]).to_lists()[0] for text in texts]


def test_many_distinct_words_across_chunks_stay_apart():
    texts = [" ".join(f"w{i}x{j}" for j in range(1000)) + " same" for i in range(400)]
    tokens = Tokenizer()(texts)
    assert len(tokens.words) == 400_001
    assert tokens.to_lists() == [text.split() for text in texts]


def test_one_string_is_not_a_list_of_texts():
    with pytest.raises(InputError, match="list"):
        Tokenizer()("one string")


def test_a_vocabulary_ranks_by_count_then_spelling_and_drops_unknown_words():
    vocabulary = Vocabulary.fit(Tokenizer()(["b a c c", "d"]), max_size=3)
    assert vocabulary.words == ["c", "a", "b"]
    assert vocabulary.encode(Tokenizer()(["b d zzz c"]))[0].tolist() == [2, 0]


def kind_in_this_python(character):
    unspaced = "CJK|IDEOGRAPHIC|HIRAGANA|KATAKANA|HALFWIDTH KATAKANA|THAI|LAO|KHMER|MYANMAR"
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if name.startswith("VARIATION SELECTOR") or (category == "Cf" and character != "\u200b"):
        return scanning.INVISIBLE
    if category[0] == "M" or name.endswith("VOICED SOUND MARK"):
        return scanning.MARK
    if category[0] == "L" and re.match(unspaced, name):
        return scanning.UNSPACED
    if category[0] in "LN":
        return scanning.LETTER
    return scanning.SYMBOL if category[0] in "PS" else scanning.GAP


def test_the_table_of_kinds_is_unicode_14():
    """Saved models depend on it. This Python's Unicode is later, and only adds characters."""
    kinds = scanning.KINDS.tobytes()
    assert hashlib.sha256(kinds).hexdigest().startswith("1698c1df47d27bc2")
    listed = {code: kind for code, kind in enumerate(kinds) if kind != scanning.GAP}
    assert listed == {code: kind_in_this_python(chr(code)) for code in listed}


def test_characters_newer_than_unicode_14_are_gaps_in_any_python():
    melting_face, shaking_face, kawi_letter = (
        "\U0001fae0",
        "\U0001fae8",
        "\U00011f04",
    )  # 14, 15, 15.
    text = f"a{kawi_letter}b {melting_face} {shaking_face}"
    assert Tokenizer(keep_symbols=True)([text]).to_lists() == [["a", "b", melting_face]]
    assert re.findall(tokenising_rules(Tokenizer(), Vocabulary([]))["token"], text) == ["a", "b"]
