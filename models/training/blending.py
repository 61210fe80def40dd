"""Fit a blend on out-of-fold logits, which also calibrates it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from docsort.models.blend import Blend
from docsort.models.parts.base import OutOfFold
from docsort.models.training.validation import Validation

# The standard deviations of priors, which decide only when there are few rows.
_LOG_GAIN_SPREAD = 1.0
_CLASS_SHIFT_SPREAD = 0.3
_TREND_SPREAD = 1.0

_FEWEST_ROWS_TO_DROP_A_PART = 200
_WORTH_A_PART = 0.003  # The share of the validation loss that it must save.


@dataclass(frozen=True)
class BlendFit:
    blend: Blend
    logits: np.ndarray  # On the validation rows.
    loss: float  # Their mean log loss.


def fit_blend(validation: Validation, parts: Sequence[OutOfFold]) -> BlendFit:
    """The likeliest gains and shifts. For one part, this is temperature scaling."""
    stacked, count = np.array([part.logits for part in parts], float), len(parts)
    shares = np.array([part.prior_share for part in parts])
    priors = np.array([part.prior_gain for part in parts]) * shares / shares.sum()
    # A class's shift is its own term, a term for all, and one that grows with its size.
    sizes = validation.log_frequencies
    trends = _TREND_SPREAD * np.array([np.ones_like(sizes), sizes])

    def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        gains = priors * np.exp(_LOG_GAIN_SPREAD * point[:count])
        shifts = point[count : count + 2] @ trends + _CLASS_SHIFT_SPREAD * point[count + 2 :]
        return gains, shifts, np.tensordot(gains, stacked, 1) + shifts

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        gains, _, logits = unpack(point)
        loss, gradients = validation.loss(logits)
        by_gain = _LOG_GAIN_SPREAD * gains * np.tensordot(stacked, gradients, 2)
        by_class = gradients.sum(axis=0) * validation.shifting
        gradient = np.concatenate([by_gain, trends @ by_class, _CLASS_SHIFT_SPREAD * by_class])
        return loss + point @ point / 2, gradient + point

    start = np.zeros(count + 2 + validation.targets.classes)
    bounds = [(-8, 8)] * len(start)
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x
    gains, shifts, logits = unpack(best)
    blend = Blend(gains.astype(np.float32), shifts.astype(np.float32))
    return BlendFit(blend, logits, validation.loss(logits)[0] / max(len(logits), 1))


def select_parts(validation: Validation, parts: Sequence[OutOfFold]) -> tuple[list[int], BlendFit]:
    """Leave out, from the last to the first, each part that the others can do without."""
    kept, fit = list(range(len(parts))), fit_blend(validation, parts)
    for candidate in reversed(range(len(parts))):
        others = [i for i in kept if i != candidate]
        if others and len(validation.rows) >= _FEWEST_ROWS_TO_DROP_A_PART:
            without = fit_blend(validation, [parts[i] for i in others])
            if without.loss < fit.loss * (1 + _WORTH_A_PART):
                kept, fit = others, without
    return kept, fit
