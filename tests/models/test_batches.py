import numpy as np
import pytest

from docsort.features.kernels.ragged import Ragged, offsets_of
from docsort.models.parts.cnn.batches import Batches
from docsort.models.parts.cnn.spec import Schedule
from docsort.models.targets import Targets


@pytest.mark.parametrize("padded", [False, True])
def test_an_epoch_holds_every_document_once_and_whole(padded):
    lengths = [0, 1, 3, 17, 17, 40, 200_000]
    ids = Ragged(np.repeat(np.arange(7, dtype=np.int32), lengths), offsets_of(lengths))
    found = {}
    batches = Batches(
        ids, Targets.of(np.eye(7, dtype=bool)), np.arange(7), Schedule("rmsprop", 1, 3), padded
    )
    for inputs, targets, _ in batches.dataset(lambda: batches.epoch(np.random.default_rng(0))):
        if padded:
            assert np.prod(inputs.shape) <= 262_144  # The long document travels alone.
            documents = [row[row > 0] - 1 for row in inputs.numpy()]
        else:
            documents = np.split(inputs[0].numpy(), inputs[1].numpy()[1:-1])
        for row, document in zip(targets.numpy().argmax(axis=1), documents, strict=True):
            assert row not in found
            found[row] = (document == row).sum()
    assert [found[row] for row in range(7)] == lengths


def test_word_dropout_takes_other_words_in_each_epoch():
    ids, rng = Ragged(np.arange(1000, dtype=np.int32), offsets_of([1000])), np.random.default_rng(0)
    schedule = Schedule("rmsprop", 1, word_dropout=0.2)
    batches = Batches(ids, Targets.of(np.ones((1, 1), bool)), np.arange(1), schedule, False)
    first, second = (set(next(batches.epoch(rng)).inputs[0]) for _ in range(2))
    assert (len(first), len(first & second)) == pytest.approx((800, 640), abs=45)
