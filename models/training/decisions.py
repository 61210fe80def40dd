"""Choose, on validation rows, how probabilities become labels."""

from dataclasses import replace

import numpy as np

from docsort.models.blend import Blend
from docsort.models.metrics import ClassScores
from docsort.models.policy import Policy, to_probabilities
from docsort.models.training.blending import BlendFit
from docsort.models.training.validation import Validation

_RARITY_POWERS = (0.5, 0.25, 0.75, 0.0, 1.0)  # A tie goes to the earliest.
_F1_SMOOTHING = 2.0  # A label's best F1 is judged as if it had this many more rows, all missed.
_LOWEST_THRESHOLD = 0.05


def fit_policy(validation: Validation, fit: BlendFit, metric: str) -> tuple[Blend, Policy, float]:
    """The blend with any logit adjustment added, the policy, and the power of that adjustment."""
    policy, power = Policy(), 0.0
    if validation.targets.multilabel:
        policy = tune_thresholds(validation, fit.logits, metric)
    elif metric == "macro-f1":
        power = _tune_logit_adjustment(validation, fit.logits)
    favour = -power * validation.log_frequencies
    # Weighting a class's rows by w has multiplied its odds by w.
    if (adjustment := favour + np.log(validation.targets.class_weights)).any():
        policy = replace(policy, logit_adjustment=adjustment.tolist())
    shifts, targets = fit.blend.shifts + favour, validation.targets
    as_drawn = not (adjustment.any() or targets.multilabel) and (targets.row_weights == 1).all()
    if as_drawn and validation.shifting and not validation.given:
        shifts += prior_shrinkage(targets.indicators.sum(axis=0))
    return replace(fit.blend, shifts=shifts.astype(np.float32)), policy, power


def prior_shrinkage(sizes: np.ndarray) -> np.ndarray:
    """What moves each logit from its class's share of the rows to the James-Stein estimate of it.

    In a small sample, classes differ in size partly by chance. Validation rows cannot show that,
    since they have the same shares.
    """
    mean = sizes.mean()
    chi_squared = np.square(sizes - mean).sum() / mean
    weight = np.clip((len(sizes) - 3) / max(chi_squared, 1e-9), 0, 1)
    return np.log((weight * mean + (1 - weight) * sizes) / np.maximum(sizes, 1))


def _tune_logit_adjustment(validation: Validation, logits: np.ndarray) -> float:
    """The share of each class's log frequency to take off its logit, for the best macro F1."""

    def macro_f1(power: float) -> float:
        chosen = Policy().choose(logits - power * validation.log_frequencies)
        return ClassScores.of(validation.truth, chosen).macro_f1

    return max(_RARITY_POWERS, key=macro_f1)


def tune_thresholds(validation: Validation, logits: np.ndarray, metric: str) -> Policy:
    """For calibrated probabilities, F1 peaks at a threshold of half its peak value.

    A label's peak is far steadier than the place of that peak, which a few rows decide. Macro F1
    wants each label's own; the default goes halfway to the one that micro F1 wants for all.
    """
    at_least_one = bool(validation.targets.indicators.any(axis=1).all())
    truth, probabilities = validation.truth, to_probabilities(logits, multilabel=True)
    if not len(truth):
        return Policy([0.5] * truth.shape[1], at_least_one)
    own = _best_f1(truth, probabilities) / 2
    shared = _best_f1(truth.reshape(-1, 1), probabilities.reshape(-1, 1)) / 2
    thresholds = np.maximum(own if metric == "macro-f1" else (own + shared) / 2, _LOWEST_THRESHOLD)
    odds = thresholds / (1 - thresholds) * validation.targets.class_weights
    return Policy((odds / (1 + odds)).tolist(), at_least_one)


def _best_f1(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    order = np.argsort(-probabilities, axis=0, kind="stable")
    hits = np.take_along_axis(truth, order, 0).cumsum(axis=0)
    given = np.arange(1, len(truth) + 1)[:, None]
    return (2 * hits / (given + hits[-1] + _F1_SMOOTHING)).max(axis=0)
