"""Several models on the same rows."""

from itertools import combinations
from typing import Any

from scipy.special import bdtr

from docsort.workflow import Trial

_SIGNIFICANCE = 0.05


def compare(trials: dict[str, Trial], min_confidence: float | None = None) -> dict[str, Any]:
    """Each model's figures, and McNemar's exact test on each pair, with Bonferroni's correction."""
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
    return {"rows": models[0]["rows"], "models": models, "pairs": tests}
