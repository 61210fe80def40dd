"""Several models on the same rows."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import bdtr

from docsort.common.errors import InputError
from docsort.evaluation.trials import Trial

_SIGNIFICANCE = 0.05


def compare(trials: dict[str, Trial], min_confidence: float | None = None) -> dict[str, Any]:
    """Each model's figures, and McNemar's exact test on each pair, with Bonferroni's correction.

    Rows that any of the models was trained on are left out.
    """
    seen = [trial.seen for trial in trials.values() if trial.seen is not None]
    if (left_out := int(np.any(seen, axis=0).sum())) > 0:
        if not len(new := np.flatnonzero(~np.any(seen, axis=0))):
            raise InputError("Each row is in some model's training data. Pass others with --data.")
        trials = {name: trial.take(new) for name, trial in trials.items()}
    pairs = list(combinations(trials, 2))
    tests = []
    for first, second in pairs:
        one, other = trials[first].evaluation.right, trials[second].evaluation.right
        wins, losses = int((one & ~other).sum()), int((other & ~one).sum())
        p_value = min(2 * float(bdtr(min(wins, losses), wins + losses, 0.5)), 1.0)
        tests.append(
            {
                "first": first,
                "second": second,
                "only_first": wins,
                "only_second": losses,
                "p_value": p_value,
                "significant": p_value < _SIGNIFICANCE / len(pairs),
            }
        )
    models = [{"model": name} | trial.summary(min_confidence) for name, trial in trials.items()]
    return {
        "rows": models[0]["rows"],
        "rows_in_training": left_out,
        "models": models,
        "pairs": tests,
    }
