from collections import Counter

import numpy as np
import pytest

from docsort.features.kernels.counting import ngram_keys, tally, tally_groups
from docsort.features.kernels.hashing import build_table, look_up
from docsort.features.kernels.ragged import Ragged, offsets_of


def ragged(rows):
    return Ragged(np.array([v for row in rows for v in row], np.int32), offsets_of(map(len, rows)))


@pytest.mark.parametrize("size", [0, 1, 2, 5, 20_000])
def test_a_table_finds_what_a_dict_does(size):
    rng = np.random.default_rng(size)
    keys = rng.integers(1, 3 * size + 2, size, np.uint64) << rng.choice(np.uint64([0, 42]), size)
    positions = {key: position for position, key in enumerate(keys.tolist())}
    wanted = np.concatenate([keys, keys + np.uint64(1), np.uint64([0, 7])])
    expected = [positions.get(key, -1) for key in wanted.tolist()]
    assert look_up(build_table(keys), wanted).tolist() == expected


def test_no_ngram_crosses_a_row_or_an_unknown_symbol():
    keys = ngram_keys(ragged([[0], [], [1, 2, 3, -1, 4, 5], [6]]), 2, 3, np.uint64(10))
    assert [keys[row][keys[row] > 0].tolist() for row in range(4)] == [
        [],
        [],
        [23, 234, 34, 56],
        [],
    ]


def test_groups_of_any_length_are_tallied_in_order_of_appearance():
    rng = np.random.default_rng(0)
    groups = [rng.integers(90, size=size).tolist() for size in (0, 1, 31, 32, 33, 64, 65, 200, 3)]
    rows = [rng.integers(len(groups), size=size).tolist() for size in (0, 1, 5, 0, 100)]
    counts, columns, offsets = tally_groups(tally(ragged(rows), len(groups)), ragged(groups), 90)
    for row, start, stop in zip(rows, offsets, offsets[1:], strict=False):
        expected = Counter(column for group in row for column in groups[group])
        found = zip(columns[start:stop], counts[start:stop], strict=True)
        assert list(found) == list(expected.items())
