import numpy as np
import pytest

from docsort.data.splits import folds, group_ids, hold_out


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
    ids = group_ids(["hi", "hi", "b", "c", "d"], ["x", "y", "y", None, None])
    assert ids[0] == ids[1] == ids[2]
    assert len(set(ids)) == 3


def test_related_rows_stay_on_one_side():
    indicators, ids = sorted_by_class(60, 60), np.arange(120) % 40
    every = folds(indicators, ids, 5, 0)
    assert (np.sum(every, axis=0) == 1).all()
    for held in [hold_out(indicators, ids, 0.25, 0), *every]:
        assert held.any()
        assert not set(ids[held]) & set(ids[~held])
