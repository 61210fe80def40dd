import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from docsort.features.ndm import ndm_scores, select_by_ndm
from docsort.features.ngrams import NgramSpec, TfidfNgrams
from docsort.features.tokens import Tokenizer
from docsort.features.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def plain(tickets):
    """Texts that every tokeniser splits alike, and an empty one."""
    return [" ".join(words) for words in Tokenizer()([*tickets[0], ""]).to_lists()]


@pytest.mark.parametrize("sublinear", [False, True])
@pytest.mark.parametrize("least", [1, 2])
def test_word_ngrams_equal_scikit_learns(plain, sublinear, least):
    spec = NgramSpec("word", 1, 3, min_documents=least, sublinear=sublinear)
    ngrams, matrix = TfidfNgrams.fit(Tokenizer()(plain[100:]), spec)
    theirs = TfidfVectorizer(
        token_pattern=r"\S+", ngram_range=(1, 3), min_df=least, sublinear_tf=sublinear
    ).fit(plain[100:])
    assert sorted(ngrams.names()) == sorted(theirs.vocabulary_)
    order = [theirs.vocabulary_[name] for name in ngrams.names()]
    new = ngrams.transform(Tokenizer()(plain[:100])).to_matrix(len(ngrams))
    for ours, texts in (matrix, plain[100:]), (new, plain[:100]):
        expected = theirs.transform(texts)[:, order].toarray()
        np.testing.assert_allclose(ours.toarray(), expected, atol=1e-6)


def test_character_ngrams_give_scikit_learns_similarities(plain):
    spec = NgramSpec("character", 3, 5, min_documents=2)
    ours = TfidfNgrams.fit(Tokenizer()(plain), spec)[1]
    theirs = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2, sublinear_tf=True)
    expected = theirs.fit_transform(plain)
    assert ours.shape == expected.shape
    np.testing.assert_allclose(
        (ours @ ours.T).toarray(), (expected @ expected.T).toarray(), atol=1e-5
    )


def test_the_most_frequent_ngrams_are_kept():
    ngrams, _ = TfidfNgrams.fit(Tokenizer()(["a b a b a", "c a b"]), NgramSpec(max_features=3))
    assert set(ngrams.names()) == {"a", "b", "a b"}
    spec = NgramSpec(max_features=3, word_bonus=8)
    assert TfidfNgrams.fit(Tokenizer()(["a b a b a", "c a b"]), spec)[0].names() == ["a", "b", "c"]


def test_ndm_follows_its_formula():
    tokens = Tokenizer()(["both mostly only", "both mostly", "both mostly", "both"])
    members = np.array([[1, 0], [1, 0], [0, 1], [0, 1]], bool)
    scores = ndm_scores(tokens, Vocabulary(["both", "mostly", "only"]), members, zero_rate=0.1)
    np.testing.assert_allclose(scores, [[0, 0.5 / 0.5, 0.5 / 0.1]] * 2)
    assert select_by_ndm(tokens, members, k=1).words == ["only"]
    assert select_by_ndm(tokens, members, k=1, zero_rate=1).words == ["mostly"]
