import numpy as np
import pytest

from docsort.features.kernels.sparse import SparseRows
from docsort.features.ngrams import NgramSpec, TfidfNgrams
from docsort.features.tokens import Tokenizer
from docsort.models.parts.linear.minifloats import LARGEST, LEVELS, decode, encode
from docsort.models.parts.linear.one_vs_rest import OneVsRest
from docsort.models.parts.linear.part import pack_keys, unpack_keys
from docsort.models.parts.linear.pruned import PrunedModel
from docsort.models.parts.linear.pruning import Pruner
from docsort.models.parts.linear.spec import LinearSpec
from docsort.models.targets import encode_labels


@pytest.fixture(scope="module", params=[2, 5, 60, 150], ids="{} classes".format)
def fitted(request, tickets):
    """The layouts differ: one column, whole rows, lists of cells, and classes in two bytes."""
    ngrams, matrix = TfidfNgrams.fit(Tokenizer()(tickets[0]), NgramSpec())
    labels = np.argsort(np.argsort(tickets[1])) * request.param // 300
    spec, targets = LinearSpec(Tokenizer(), NgramSpec()), encode_labels(labels.tolist())[1]
    solver = OneVsRest(spec, matrix, targets, np.ones(len(ngrams)))
    return Pruner(solver.fit(np.arange(300), 1.0, None, lambda _: None)[0], ngrams.idf), matrix


def test_a_byte_is_the_nearest_of_its_levels():
    values = np.random.default_rng(0).uniform(-LARGEST, LARGEST, 1000) / np.geomspace(1, 1e3, 1000)
    values = values[np.abs(values) > 0.005]
    nearest = LEVELS[np.abs(values[:, None] - LEVELS).argmin(axis=1)]
    assert (decode(encode(values)) == nearest).all()
    assert decode(encode(np.array([0, 1e-9, -1e9]))).tolist() == [0, 0, -LARGEST]


def test_keys_come_back_in_any_order():
    keys = np.array([5, 2**64 - 1, 3, 2**40], np.uint64)
    assert (unpack_keys(pack_keys(keys)) == keys).all()


def test_the_default_keeps_the_answers(fitted):
    pruner, matrix = fitted
    features, pruned = pruner.pruned()
    before = pruner.model.forward(SparseRows.of(matrix))[0]
    after = pruned.forward(SparseRows.of(matrix[:, features]))[0]
    assert (before.argmax(axis=1) == after.argmax(axis=1)).mean() > 0.99
    assert np.abs(before - after).mean() < 0.02


def test_its_cells_give_what_its_whole_tables_do(fitted):
    pruner, matrix = fitted
    features, pruned = pruner.pruned(1500)
    assert 750 < len(pruned.cell_classes) <= 1500
    rows, dense = SparseRows.of(matrix[:, features]), pruned.dense()
    np.testing.assert_allclose(pruned.forward(rows)[0], dense.forward(rows)[0], atol=1e-4)
    directions = np.random.default_rng(0).normal(size=(300, len(pruned.bias))).astype("f")
    expected = dense.terms(rows, directions)
    np.testing.assert_allclose(pruned.terms(rows, directions), expected, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize(("array", "value"), [(5, -1), (5, 100), (6, -1), (6, None)])
def test_a_cell_outside_the_tables_is_refused(fitted, array, value):
    features, pruned = fitted[0].pruned(1500)
    sizes, weights = (len(features), len(pruned.bias)), [own.copy() for own in pruned.weights]
    assert PrunedModel.from_weights(weights, *sizes).cell_classes is weights[6]
    weights[array][0] = len(pruned.class_squares) if value is None else value
    with pytest.raises(ValueError, match="do not match"):
        PrunedModel.from_weights(weights, *sizes)
