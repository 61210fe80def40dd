"""The training rows that are held out to make choices on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from docsort.data.splits import folds, hold_out
from docsort.models.policy import to_probabilities
from docsort.models.targets import Targets


@dataclass
class Validation:
    """Each of `folds` marks rows that are scored by a model trained on all the others."""

    targets: Targets
    folds: list[np.ndarray]
    shifting: bool = False  # Whether a blend may favour classes, and so change a part's ranking.

    @classmethod
    def tenth(cls, targets: Targets, group_ids: np.ndarray, seed: int) -> "Validation":
        held = hold_out(targets.indicators, group_ids, 0.1, seed)
        return cls(targets, [held] if held.any() else [], shifting=targets.multilabel)

    @classmethod
    def k_fold(cls, targets: Targets, group_ids: np.ndarray, seed: int) -> "Validation":
        """A tenth of the rows or, from a small set, as many fifths as give a steady estimate."""
        fewest = 3000 if targets.multilabel else 1000  # Thresholds need rows of every label.
        size = np.clip(len(targets) // 10, 1500, 10_000)
        every = folds(targets.indicators, group_ids, max(5, len(targets) // size), seed)
        needed = np.searchsorted(np.cumsum([fold.sum() for fold in every]), fewest) + 1
        return cls(targets, every[:needed], shifting=True)

    @cached_property
    def rows(self) -> np.ndarray:
        """The validation rows, fold by fold: the order of all out-of-fold logits."""
        return np.concatenate([np.empty(0, int), *map(np.flatnonzero, self.folds)])

    @cached_property
    def truth(self) -> np.ndarray:
        return self.targets.indicators[self.rows]

    @cached_property
    def log_frequencies(self) -> np.ndarray:
        """How common each class is: the log of its size, less the mean of those."""
        logs = np.log(self.targets.indicators.sum(axis=0) + 1.0)
        return logs - logs.mean()

    def stack(self, by_fold: Sequence[np.ndarray]) -> np.ndarray:
        """Logits for `rows`, from those of each fold."""
        return np.vstack([np.empty((0, self.targets.classes), np.float32), *by_fold])

    def loss(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        """The summed log loss, under the class weights, and its gradient for `logits`."""
        probabilities = to_probabilities(logits, self.targets.multilabel)
        positives = self.truth * self.targets.class_weights
        loss = -positives[self.truth] @ np.log(np.maximum(probabilities[self.truth], 1e-300))
        if not self.targets.multilabel:
            return loss, probabilities * positives.sum(axis=1, keepdims=True) - positives
        loss += np.logaddexp(0, logits[~self.truth]).sum()
        return loss, np.where(self.truth, positives * (probabilities - 1), probabilities)

    def accuracy(self, logits: np.ndarray) -> float:
        if self.targets.multilabel:
            return float(((logits > 0) == self.truth).all(axis=1).mean())
        return float(self.truth[np.arange(len(logits)), logits.argmax(axis=1)].mean())
