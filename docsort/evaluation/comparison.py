"""Several models on the same rows."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import bdtr

from docsort.common.errors import InputError
from docsort.evaluation.scoring import Evaluation
from docsort.evaluation.trials import Trial
from docsort.models.targets import match_labels

_SIGNIFICANCE = 0.05


def compare(trials: dict[str, Trial]) -> dict[str, Any]:
    """Each model's figures, and McNemar's exact test on each pair, with Bonferroni's correction."""
    new = on_rows_new_to_all(trials)
    pairs = list(combinations(new, 2))
    models = [{"model": name} | trial.summary() for name, trial in new.items()]
    total, rows = (len(own[pairs[0][0]].rows) for own in (trials, new))
    return {
        "rows": rows,
        "rows_in_training": total - rows,
        "models": models,
        "pairs": [
            {"first": first, "second": second}
            | _pair(
                new[first].evaluation,
                new[second].evaluation,
                new[first].ids,
                _SIGNIFICANCE / len(pairs),
            )
            for first, second in pairs
        ],
    }


def on_rows_new_to_all(trials: dict[str, Trial]) -> dict[str, Trial]:
    seen = np.any([trial.seen for trial in trials.values() if trial.seen is not None], axis=0)
    if not seen.any():
        return trials
    if seen.all():
        raise InputError("Each row is in some model's training data. Pass others with --data.")
    return {name: trial.take(np.flatnonzero(~seen)) for name, trial in trials.items()}


def _pair(first: Evaluation, second: Evaluation, ids: np.ndarray, level: float) -> dict[str, Any]:
    """`better` and `worse` are the classes whose F1 the second raises and lowers, most first."""
    own, others = first.by_class, second.by_class
    places = match_labels(second.labels, first.labels)[1]
    shared = [(i, j) for i, j in enumerate(places) if j < len(second.labels) and own.support[i]]
    # Whether each model rightly gives or withholds each class, in each row.
    one, other = ((each.truth == each.predicted).T.copy() for each in (first, second))
    before, after = own.f1.tolist(), others.f1.tolist()
    changes = []
    for i, j in shared:
        test = _mcnemar(one[i], other[j], ids, level / len(shared))
        # The test is of errors, which can fall while F1 does too.
        test["significant"] &= (test["only_second"] > test["only_first"]) == (after[j] > before[i])
        scores = {"rows": int(own.support[i]), "first_f1": before[i], "second_f1": after[j]}
        changes.append({"label": first.labels[i], **scores, **test})
    changes.sort(key=lambda c: (not c["significant"], -abs(c["second_f1"] - c["first_f1"])))
    return _mcnemar(first.right, second.right, ids, level) | {
        "better": [c for c in changes if c["second_f1"] > c["first_f1"]],
        "worse": [c for c in changes if c["second_f1"] < c["first_f1"]],
    }


def _mcnemar(
    first: np.ndarray, second: np.ndarray, ids: np.ndarray, level: float
) -> dict[str, Any]:
    """From whether each model is right on each row. Rows that share an id have one vote."""
    differ = np.flatnonzero(first != second)
    wins, losses = int(first[differ].sum()), int(second[differ].sum())
    leader = first if wins > losses else second
    votes = np.bincount(ids[differ], 2 * leader[differ] - 1)
    p_value = min(2 * float(bdtr(np.sum(votes < 0), np.count_nonzero(votes), 0.5)), 1.0)
    return {
        "only_first": wins,
        "only_second": losses,
        "p_value": p_value,
        "significant": p_value < level,
    }
