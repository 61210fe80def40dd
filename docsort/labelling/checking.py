"""How well the quick model does, and which answers it doubts."""

import numpy as np

from docsort.features.copies import copy_keys
from docsort.labelling.engine import Engine
from docsort.labelling.work import Work
from docsort.models.metrics import exactly_right, wilson_interval

_FEWEST_TEST_ROWS = 10
_SHARES = 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1
_FOLDS = 4


def learning_curve(engine: Engine, work: Work) -> list[dict[str, float]]:
    """Accuracy after ever more of the answers, always on the same rows that were drawn at random.

    No model here learns from those rows, or from copies of them.
    """
    rows, test = engine.known(engine.to_learn(work))[::-1], engine.test_rows(work)
    if len(test) < _FEWEST_TEST_ROWS:
        return []
    keys = copy_keys(engine.vectors.pile.take(rows))
    usable = ~np.isin(keys, keys[np.isin(rows, test)])
    points = []
    for size in (round(share * len(rows)) for share in _SHARES):
        if guesser := engine.fit(work, rows[:size][usable[:size]]):
            right = exactly_right(work.indicators(test), guesser.decide(engine.vectors[test]))
            accuracy = float(right.mean())
            low, high = wilson_interval(accuracy, len(test))
            points.append(
                {"labels": size, "rows": len(test), "accuracy": accuracy, "low": low, "high": high}
            )
    return points


def by_doubt(engine: Engine, work: Work) -> list[int]:
    """The labelled rows. First come those that a model which has not seen them disagrees with."""
    rows, doubts = engine.known(engine.to_learn(work)), dict.fromkeys(work.labelled[::-1], 0.0)
    for fold in range(_FOLDS):
        held = rows[rows % _FOLDS == fold].tolist()
        if held and (guesser := engine.fit(work, rows[rows % _FOLDS != fold])):
            found, given = guesser.probabilities(engine.vectors[held]), work.indicators(held)
            gaps = np.abs(found - given) if work.multilabel else found - found[given][:, None]
            doubts |= zip(held, gaps.max(axis=1), strict=True)
    return sorted(doubts, key=lambda row: -doubts[row])
