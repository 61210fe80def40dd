"""The training rows that are held out to make choices, and the blend that is fitted on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from docsort.data.splits import folds, hold_out
from docsort.models.classifier import probabilities
from docsort.models.targets import Targets

# Priors, which decide only when there are few rows.
_LOG_GAIN_SPREAD = 1.0
_CLASS_SHIFT_SPREAD = 0.3
_TREND_SPREAD = 1.0


@dataclass(frozen=True)
class Opinion:
    """One part's logits for the validation rows, and the gain that such a part usually needs."""

    logits: np.ndarray
    usual_gain: float


@dataclass(frozen=True)
class Blend:
    """logits = sum of gain * each part's logits, plus a shift for each class."""

    gains: np.ndarray
    shifts: np.ndarray
    logits: np.ndarray  # On the validation rows.
    loss: float  # Their mean log loss.


@dataclass
class Validation:
    """Each of `folds` marks rows that are scored by a model trained on all the others."""

    targets: Targets
    folds: list[np.ndarray]
    shifting: bool = False  # Whether a blend may favour classes, and so change a part's ranking.

    @classmethod
    def tenth(cls, targets: Targets, related: np.ndarray, seed: int) -> "Validation":
        held = hold_out(targets.members, related, 0.1, seed)
        return cls(targets, [held] if held.any() else [], shifting=targets.multilabel)

    @classmethod
    def enough(cls, targets: Targets, related: np.ndarray, seed: int) -> "Validation":
        """A tenth of the rows or, from a small set, as many fifths as give a steady estimate."""
        fewest = 3000 if targets.multilabel else 1000  # Thresholds need rows of every label.
        size = np.clip(len(targets) // 10, 1500, 10_000)
        every = folds(targets.members, related, max(5, len(targets) // size), seed)
        needed = np.searchsorted(np.cumsum([fold.sum() for fold in every]), fewest) + 1
        return cls(targets, every[:needed], shifting=True)

    @cached_property
    def rows(self) -> np.ndarray:
        """The validation rows, fold by fold: the order of every `Opinion`."""
        return np.concatenate([np.empty(0, int), *map(np.flatnonzero, self.folds)])

    @cached_property
    def truth(self) -> np.ndarray:
        return self.targets.members[self.rows]

    @cached_property
    def log_shares(self) -> np.ndarray:
        """How common each class is: the log of its size, less the mean of those."""
        logs = np.log(self.targets.members.sum(axis=0) + 1.0)
        return logs - logs.mean()

    def stack(self, by_fold: Sequence[np.ndarray]) -> np.ndarray:
        """Logits for `rows`, from those of each fold."""
        return np.vstack([np.empty((0, self.targets.classes), np.float32), *by_fold])

    def loss(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        """The summed log loss, under the class weights, and its gradient for `logits`."""
        found = probabilities(logits, self.targets.multilabel)
        positives = self.truth * self.targets.class_weights
        loss = -positives[self.truth] @ np.log(np.maximum(found[self.truth], 1e-300))
        if not self.targets.multilabel:
            return loss, found * positives.sum(axis=1, keepdims=True) - positives
        loss += np.logaddexp(0, logits[~self.truth]).sum()
        return loss, np.where(self.truth, positives * (found - 1), found)

    def accuracy(self, logits: np.ndarray) -> float:
        if self.targets.multilabel:
            return float(((logits > 0) == self.truth).all(axis=1).mean())
        return float(self.truth[np.arange(len(logits)), logits.argmax(axis=1)].mean())

    def blend(self, opinions: Sequence[Opinion]) -> Blend:
        """The likeliest gains and shifts. For one part, this is calibration by temperature."""
        parts, count = np.array([opinion.logits for opinion in opinions], float), len(opinions)
        usual = np.array([opinion.usual_gain for opinion in opinions]) / count
        # A class's shift is its own term, a term for all, and one that grows with its size.
        trends = _TREND_SPREAD * np.array([np.ones_like(self.log_shares), self.log_shares])

        def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            gains = usual * np.exp(_LOG_GAIN_SPREAD * point[:count])
            shifts = point[count : count + 2] @ trends + _CLASS_SHIFT_SPREAD * point[count + 2 :]
            return gains, shifts, np.tensordot(gains, parts, 1) + shifts

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            gains, _, logits = unpack(point)
            loss, slopes = self.loss(logits)
            by_gain = _LOG_GAIN_SPREAD * gains * np.tensordot(parts, slopes, 2)
            by_class = slopes.sum(axis=0) * self.shifting
            gradient = np.concatenate([by_gain, trends @ by_class, _CLASS_SHIFT_SPREAD * by_class])
            return loss + point @ point / 2, gradient + point

        start = np.zeros(count + 2 + self.targets.classes)
        bounds = [(-8, 8)] * len(start)
        best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x
        gains, shifts, logits = unpack(best)
        return Blend(gains, shifts, logits, self.loss(logits)[0] / max(len(logits), 1))
