import gzip
import hashlib
import io
import struct
import sys
import tempfile
import zipfile

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors, fasttext

from docsort import InputError, TextClassifier
from docsort.features.context import context_vectors
from docsort.features.lsa import column_factors, lsa_vectors
from docsort.features.ngrams import NgramSpec, TfidfNgrams
from docsort.features.pretrained import pretrained_vectors
from docsort.features.tokens import Tokenizer
from docsort.features.vocabulary import Vocabulary

WORDS = Vocabulary(["paris", "café", "absent"])
GLOVE = "Paris 1 2\ncafé 3 4\nother 5 6\n".encode()


@pytest.mark.parametrize("wide", [True, False])
def test_the_factors_capture_what_an_exact_svd_does(tickets, wide):
    matrix = TfidfNgrams.fit(Tokenizer()(tickets[0]), NgramSpec(longest=1))[1]
    matrix = matrix if wide else matrix.T.tocsr()
    exact = np.linalg.svd(matrix.toarray(), compute_uv=False)[:30]
    np.testing.assert_allclose(np.linalg.norm(column_factors(matrix, 30), axis=0), exact, rtol=0.02)


def test_lsa_rows_have_length_one_even_beyond_the_rank():
    tokens = Tokenizer()(["cat dog", "cat dog", "tax law"])
    vectors = lsa_vectors(tokens, Vocabulary(["cat", "dog", "tax", "unseen"]), 300)
    expected = [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]]
    assert vectors.shape == (4, 300)
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=1e-5)


def test_words_with_the_same_neighbours_get_the_same_context_vector():
    tokens = Tokenizer()(["my cat purrs", "my dog purrs", "pay tax now"])
    vocabulary = Vocabulary.fit(tokens)
    vectors = context_vectors(vocabulary.encode(tokens), len(vocabulary), 8)
    cat, dog, tax = vectors[vocabulary.look_up(["cat", "dog", "tax"])]
    assert (cat @ dog, cat @ tax) == pytest.approx((1, 0), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("word2vec.vec", b"3 2\n" + GLOVE),
        ("windows.txt", b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b" \r\n")),
        ("glove.txt.gz", gzip.compress(GLOVE)),
    ],
)
def test_text_vector_files(write, name, content, notes):
    loaded = pretrained_vectors(write(name, content), WORDS)
    assert loaded.vectors[:2].tolist() == [[1, 2], [3, 4]]
    assert loaded.found.tolist() == [True, True, False]
    assert 0 < np.abs(loaded.vectors[2]).max() <= 0.05
    assert "covers 2 of 3 words" in notes.text


def test_zipped_binary_and_fasttext_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.writestr("v.vec", GLOVE)
    keyed = KeyedVectors(2)
    keyed.add_vectors(["PARIS", "paris", "café"], [[9, 9], [1, 2], [3, 4]])
    keyed.save_word2vec_format(str(tmp_path / "v.bin"), binary=True)
    for name in "v.zip", "v.bin":
        assert pretrained_vectors(tmp_path / name, WORDS).vectors[:2].tolist() == [[1, 2], [3, 4]]
    model = FastText([["paris", "café"]], vector_size=4, min_count=1, bucket=50, workers=1)
    fasttext.save_facebook_model(model, str(tmp_path / "subwords.bin"))
    loaded = pretrained_vectors(tmp_path / "subwords.bin", WORDS)
    np.testing.assert_allclose(loaded.vectors, model.wv[WORDS.words], atol=1e-6)


def test_only_binary_files_need_gensim(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    assert pretrained_vectors(write("v.txt.gz", gzip.compress(GLOVE)), WORDS).found.sum() == 2
    with pytest.raises(InputError, match=r"pip install \./third_party/gensim"):
        pretrained_vectors(write("v.bin", b"1 2\nparis " + struct.pack("<2f", 1, 2)), WORDS)


def test_words_with_spaces_or_cut_utf8_are_counted(write, notes):
    loaded = pretrained_vectors(write("v.txt", GLOVE + b"new york 7 8\ncaf\xc3 9 9\n"), WORDS)
    assert (loaded.skipped, loaded.found.sum()) == (2, 2)
    assert "Skipped 2 words" in notes.text


@pytest.mark.parametrize(
    "content", [b"", b"text,label\nhello,a\n", b"a 1 2\nparis 1\n", b"paris nan 1"]
)
def test_other_files_are_refused(write, content):
    with pytest.raises(InputError, match="Cannot read word vectors"):
        pretrained_vectors(write("v.txt", content), WORDS)


def test_a_network_takes_its_size_from_the_file_and_warns_of_low_coverage(write, tickets, notes):
    path = write("v.txt", "refund 1 2 3\n")
    fitted = TextClassifier("kim-cnn", vectors=path, windows=[2, 7], epochs=1).fit(*tickets)
    architecture = fitted.classifier_.parts[0].network.architecture
    assert (architecture.dimensions, architecture.windows) == (3, (7, 2))
    assert any(r.levelname == "WARNING" and "covers 1 of" in r.message for r in notes.records)


@pytest.fixture(scope="module")
def subword_file():
    file = io.BytesIO()
    model = FastText([["paris", "café"]], vector_size=4, min_count=1, bucket=50, workers=1)
    fasttext.save_facebook_model(model, file)
    return file.getvalue()


def test_a_supervised_fasttext_model_is_refused_with_the_next_step(write, subword_file):
    with_labels = subword_file[:72] + struct.pack("<i", 1) + subword_file[76:]
    with pytest.raises(InputError, match=r"supervised fastText model\. Pass the \.vec file"):
        pretrained_vectors(write("v.bin", with_labels), WORDS)


@pytest.mark.parametrize("size", [30, 94, 500, 900], ids=["header", "words", "matrix", "its end"])
def test_a_fasttext_file_that_is_cut_short_is_refused(write, subword_file, size):
    with pytest.raises(InputError, match="Cannot read word vectors"):
        pretrained_vectors(write("v.bin", subword_file[:size]), WORDS)


@pytest.fixture
def published(write, tmp_path, monkeypatch):
    """The file that gensim downloads for "word2vec", from a local folder."""
    from gensim import downloader

    name, content = "word2vec-google-news-300", gzip.compress(GLOVE)
    entry = {"file_name": f"{name}.gz", "parts": 1, "checksum": hashlib.md5(content).hexdigest()}
    write(f"site/{name}/__init__.py", "# gensim's loader.")
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setattr(downloader, "info", lambda: {"corpora": {}, "models": {name: entry}})
    monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", (tmp_path / "site").as_uri())
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "cache"))
    return write(f"site/{name}/{name}.gz", content)


def test_a_name_is_fetched_through_gensim(published):
    assert pretrained_vectors("word2vec", WORDS).found.sum() == 2


def test_a_failed_download_gives_its_cause_and_leaves_nothing(published, tmp_path):
    published.write_bytes(b"something else")
    with pytest.raises(InputError, match=r"Cannot download word2vec.*Checksum"):
        pretrained_vectors("word2vec", WORDS)
    published.unlink()
    with pytest.raises(InputError, match=r"Cannot download word2vec.*No such file"):
        pretrained_vectors("word2vec", WORDS)
    assert not list((tmp_path / "temporary").iterdir())
