"""95% intervals for the headline scores."""

import numpy as np

from docsort.evaluation.scoring import Evaluation
from docsort.models.metrics import wilson_interval

_FEWEST_ROWS_OF_A_CLASS = 5
_MOST_SMALL_CLASSES = 0.1  # As a share of all.


def intervals(evaluation: Evaluation, ids: np.ndarray) -> dict[str, list[float] | None]:
    """Wilson's interval, for as many independent rows as would give each score its variance.

    That variance is the delta method's, with the rows that share one of `ids` drawn together. For
    the accuracy of unrelated rows, this is Wilson's interval as it stands. Macro F1 has none where
    many classes have few rows: it then moves with the number of rows, by more than its variance.
    """
    by_class, accuracy = evaluation.by_class, float(evaluation.right.mean())
    totals = by_class.support + by_class.given
    rows, classes = np.nonzero(evaluation.truth | evaluation.predicted)
    hits = evaluation.truth[rows, classes] & evaluation.predicted[rows, classes]

    def influence_on_f1(f1: np.ndarray | float, scale: np.ndarray | int) -> np.ndarray:
        return np.bincount(rows, (2 * hits - f1 * (1 + hits)) / scale, len(ids))

    macro_scales = totals[classes] * np.count_nonzero(totals)
    influences = {
        "accuracy": (accuracy, (evaluation.right - accuracy) / len(ids)),
        "macro_f1": (by_class.macro_f1, influence_on_f1(by_class.f1[classes], macro_scales)),
        "micro_f1": (by_class.micro_f1, influence_on_f1(by_class.micro_f1, totals.sum())),
    }
    found: dict[str, list[float] | None] = {}
    for name, (score, influence) in influences.items():
        variance = np.square(np.bincount(ids, influence)).sum()
        worth = score * (1 - score) / variance if variance > 1e-20 else len(np.unique(ids))
        found[name] = list(wilson_interval(score, float(min(worth, len(ids)))))
    if np.mean(by_class.support < _FEWEST_ROWS_OF_A_CLASS) > _MOST_SMALL_CLASSES:
        found["macro_f1"] = None
    return found
