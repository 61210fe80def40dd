"""Turn validation probabilities into the rule that picks labels."""

import numpy as np

from docsort.models.classifier import Decision, one_hot, probabilities
from docsort.models.metrics import ClassScores
from docsort.models.validation import Validation

_TILTS = (0.5, 0.25, 0.75, 0.0, 1.0)  # A tie goes to the earliest.
_DOUBT = 2.0  # A label's best F1 is judged as if it had this many more rows, all missed.
_LOWEST_THRESHOLD = 0.05


def tilt_for_macro_f1(validation: Validation, logits: np.ndarray) -> float:
    """The share of each class's log frequency to take off its logit, for the best macro F1."""

    def macro_f1(tilt: float) -> float:
        best = (logits - tilt * validation.log_shares).argmax(axis=1)
        chosen = one_hot(best, logits.shape[1])
        return ClassScores.of(validation.truth, chosen).macro_f1

    return max(_TILTS, key=macro_f1)


def tune_thresholds(validation: Validation, logits: np.ndarray, metric: str) -> Decision:
    """For calibrated probabilities, F1 peaks at a threshold of half its peak value.

    A label's peak is far steadier than the place of that peak, which a few rows decide. Macro F1
    wants each label's own; the default goes halfway to the one that micro F1 wants for all.
    """
    at_least_one = bool(validation.targets.members.any(axis=1).all())
    truth, found = validation.truth, probabilities(logits, multilabel=True)
    if not len(truth):
        return Decision([0.5] * truth.shape[1], at_least_one)
    own = _best_f1(truth, found) / 2
    shared = _best_f1(truth.reshape(-1, 1), found.reshape(-1, 1)) / 2
    thresholds = np.maximum(own if metric == "macro-f1" else (own + shared) / 2, _LOWEST_THRESHOLD)
    # Weighting a label's rows by w has multiplied its odds by w.
    odds = thresholds / (1 - thresholds) * validation.targets.class_weights
    return Decision((odds / (1 + odds)).tolist(), at_least_one)


def _best_f1(truth: np.ndarray, found: np.ndarray) -> np.ndarray:
    hits = np.take_along_axis(truth, np.argsort(-found, axis=0, kind="stable"), 0).cumsum(axis=0)
    given = np.arange(1, len(truth) + 1)[:, None]
    return (2 * hits / (given + hits[-1] + _DOUBT)).max(axis=0)
