"""The training rows that are held out to make choices on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from docsort.data.splits import folds, hold_out
from docsort.models.metrics import exactly_right
from docsort.models.policy import Policy, to_probabilities
from docsort.models.targets import Targets


@dataclass
class Validation:
    """Each of `folds` marks rows that are scored by a model trained on all the others."""

    targets: Targets
    folds: list[np.ndarray]
    shifting: bool = False  # Whether a blend may favour classes, and so change a part's ranking.
    set_aside: bool = False  # Whether there is one fold, which a network does without for good.
    given: int = 0  # The user gave this many of the last rows, and no part may learn from them.

    @classmethod
    def share(cls, targets: Targets, ids: np.ndarray, share: float, seed: int) -> Validation:
        held = hold_out(targets.indicators, ids, share, seed)
        if not held.any():
            return cls(targets, [])
        return cls(targets, [held], shifting=targets.multilabel, set_aside=True)

    @classmethod
    def k_fold(
        cls, targets: Targets, ids: np.ndarray, fewest: int, seed: int, shifting: bool
    ) -> Validation:
        """A tenth of the rows or, from a small set, as many fifths as hold `fewest` rows."""
        size = np.clip(len(targets) // 10, 1500, 10_000)
        every = folds(targets.indicators, ids, max(5, len(targets) // size), seed)
        needed = np.searchsorted(np.cumsum([fold.sum() for fold in every]), fewest) + 1
        return cls(targets, every[:needed], shifting)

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
        """The summed log loss, under the row and class weights, and its gradient for `logits`."""
        probabilities, weights = to_probabilities(logits, self.targets.multilabel), self._weights
        loss = -weights[self.truth] @ np.log(np.maximum(probabilities[self.truth], 1e-300))
        if self.targets.multilabel:
            loss += weights[~self.truth] @ np.logaddexp(0, logits[~self.truth])
        return loss, weights * (probabilities - self.truth)

    def figures(self, logits: np.ndarray) -> dict[str, float]:
        if not len(logits):
            return {}
        multilabel = self.targets.multilabel
        chosen = logits > 0 if multilabel else Policy().choose(logits)
        return {
            "validation_loss": float(self.loss(logits)[0] / len(logits)),
            "validation_accuracy": float(exactly_right(self.truth, chosen).mean()),
        }

    @cached_property
    def _weights(self) -> np.ndarray:
        """What each (row, class) weighs. Under softmax, that is the same across a row."""
        by_class = self.targets.class_weights
        if self.targets.multilabel:
            weights = np.where(self.truth, by_class, 1.0)
        else:
            weights = np.broadcast_to((self.truth @ by_class)[:, None], self.truth.shape)
        return weights * self.targets.row_weights[self.rows, None]
