import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import add_dummy_feature, normalize
from sklearn.svm import LinearSVC

from docsort.features.kernels.sparse import SparseRows
from docsort.features.ngrams import NgramSpec, TfidfNgrams
from docsort.features.tokens import Tokenizer
from docsort.models.parts.linear import one_vs_rest
from docsort.models.parts.linear.one_vs_rest import OneVsRest
from docsort.models.parts.linear.spec import LinearSpec
from docsort.models.parts.linear.sums import linear_sums, paired
from docsort.models.targets import encode_labels


@pytest.fixture(scope="module")
def matrix(tickets):
    return TfidfNgrams.fit(Tokenizer()(tickets[0]), NgramSpec())[1]


def margins(matrix, labels, loss, naive_bayes=False, balanced=False, weights=None):
    spec = LinearSpec(Tokenizer(), NgramSpec(), loss, naive_bayes, tolerance=1e-5)
    classes, targets = encode_labels(labels)
    targets = targets.weighted(classes, "balanced" if balanced else None, weights)
    solver = OneVsRest(spec, matrix, targets, np.ones(matrix.shape[1]))
    model = solver.fit(np.arange(len(labels)), 2.0, None, lambda _: None)[0]
    return model.forward(SparseRows.of(matrix))[0]


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("flip", [False, True])
def test_two_classes_equal_scikit_learns_whichever_comes_first(matrix, tickets, flip, balanced):
    labels = [(label == "bug") ^ flip for label in tickets[1]]
    with_bias, weights = add_dummy_feature(matrix), "balanced" if balanced else None
    theirs = LogisticRegression(alpha=0.5, tol=1e-6, fit_intercept=False, class_weight=weights)
    expected = theirs.fit(with_bias, labels).decision_function(with_bias)
    ours = margins(matrix, labels, "logistic", balanced=balanced)
    np.testing.assert_allclose(ours[:, 1] - ours[:, 0], expected, atol=5e-3)


def test_several_classes_equal_scikit_learns_svm(matrix, tickets):
    expected = LinearSVC(C=2, tol=1e-6).fit(matrix, tickets[1]).decision_function(matrix)
    np.testing.assert_allclose(margins(matrix, tickets[1], "svm"), expected, atol=5e-3)


def test_naive_bayes_scaling_is_an_svm_on_rescaled_rows(matrix, tickets):
    inside, dense = np.array(tickets[1]) == "account", matrix.toarray()
    p, q = dense[inside].sum(axis=0) + 0.02, dense[~inside].sum(axis=0) + 0.02
    scaled = normalize(dense * np.sqrt(np.abs(np.log((p / p.sum()) / (q / q.sum())))))
    expected = LinearSVC(C=2, tol=1e-6).fit(scaled, inside).decision_function(scaled)
    np.testing.assert_allclose(margins(matrix, tickets[1], "svm", True)[:, 0], expected, atol=5e-3)


@pytest.mark.parametrize("classes", [1, 8, 9, 24, 25, 50])
def test_the_sums_equal_scipys_for_any_number_of_classes(matrix, classes):
    tables = np.random.default_rng(0).normal(size=(2, matrix.shape[1], classes)).astype("f2")
    tables[1] **= 2
    found = linear_sums(*SparseRows.of(matrix), paired(*tables))
    for plane, table in enumerate(tables):
        expected = matrix.power(plane + 1) @ table.astype(float)
        np.testing.assert_allclose(found[:, plane], expected, atol=1e-5)


@pytest.mark.parametrize("loss", ["svm", "logistic"])
def test_a_row_of_weight_two_counts_as_two_rows(matrix, tickets, loss):
    """Half of the rows are left out to match, since weights are scaled to a mean of 1."""
    labels, weights = np.array(tickets[1]), np.tile([2, 1e-9], 150)
    twice = np.repeat(np.arange(0, 300, 2), 2)
    weighted = margins(matrix, labels.tolist(), loss, True, weights=weights)[twice]
    repeated = margins(matrix[twice], labels[twice].tolist(), loss, True)
    np.testing.assert_allclose(weighted, repeated, atol=1e-2)


def test_hard_negatives_give_the_answers_of_all_the_rows(monkeypatch):
    rng = np.random.default_rng(0)
    own = rng.integers(600, size=(150, 5))
    labels = np.repeat(np.arange(150), 5)
    words = [[*rng.choice(own[label], 3), *rng.integers(600, size=6)] for label in labels]
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    matrix = TfidfNgrams.fit(Tokenizer()(texts), NgramSpec())[1]
    every = margins(matrix, labels.tolist(), "svm", True)
    monkeypatch.setattr(one_vs_rest, "_MANY_CLASSES", 100)
    mined = margins(matrix, labels.tolist(), "svm", True)
    assert (mined != every).any()
    assert (mined.argmax(axis=1) == every.argmax(axis=1)).all()
    assert np.corrcoef(mined.ravel(), every.ravel())[0, 1] > 0.95
