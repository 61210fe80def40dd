import numpy as np
import pytest

from docsort.data.splits import folds, group_ids, hold_out
from docsort.models.parts.cnn.batches import Batches


def sorted_by_class(*sizes):
    """Rows sorted by class."""
    return np.repeat(np.eye(len(sizes), dtype=bool), sizes, axis=0)


def test_a_split_is_stratified_and_seeded():
    indicators, rows = sorted_by_class(100, 50, 10), np.arange(160)
    held = hold_out(indicators, rows, 0.2, seed=1)
    assert indicators[held].sum(axis=0).tolist() == [20, 10, 2]
    assert (held == hold_out(indicators, rows, 0.2, seed=1)).all()
    assert (held != hold_out(indicators, rows, 0.2, seed=2)).any()


@pytest.mark.parametrize("share", [0.2, 0.5, 0.95])
def test_every_class_keeps_a_training_row(share):
    indicators = sorted_by_class(1, 2, 30)
    assert indicators[~hold_out(indicators, np.arange(33), share, 0)].any(axis=0).all()
    assert all(
        indicators[~fold].any(axis=0).all() for fold in folds(indicators, np.arange(33), 5, 0)
    )


def test_copies_and_groups_chain_together():
    ids = group_ids(["Hi  there", "hi there\n", "b", "c", "d"], ["x", "y", "y", "z", "w"])
    assert ids[0] == ids[1] == ids[2]
    assert len(set(ids)) == 3


def test_related_rows_stay_on_one_side():
    indicators, ids = sorted_by_class(60, 60), np.arange(120) % 40
    every = folds(indicators, ids, 5, 0)
    assert (np.sum(every, axis=0) == 1).all()
    for held in [hold_out(indicators, ids, 0.25, 0), *every]:
        assert held.any()
        assert not set(ids[held]) & set(ids[~held])


@pytest.mark.parametrize("padded", [False, True])
def test_an_epoch_holds_every_document_once_and_whole(padded):
    lengths = [0, 1, 3, 17, 17, 40, 200_000]
    ids, offsets = np.repeat(np.arange(7, dtype=np.int32), lengths), np.cumsum([0, *lengths])
    found = {}
    batches = Batches(ids, offsets, np.eye(7, dtype=bool), 3, padded)
    for inputs, targets in batches.epochs(np.arange(7), np.random.default_rng(0)):
        if padded:
            assert np.prod(inputs.shape) <= 262_144  # The long document travels alone.
            documents = [row[row > 0] - 1 for row in inputs.numpy()]
        else:
            documents = np.split(inputs[0].numpy(), inputs[1].numpy()[1:-1])
        for row, document in zip(targets.numpy().argmax(axis=1), documents, strict=True):
            assert row not in found
            found[row] = (document == row).sum()
    assert [found[row] for row in range(7)] == lengths
