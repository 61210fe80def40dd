"""Notice when a batch of texts is unlike a model's training rows."""

import numpy as np

from docsort.common.messages import log
from docsort.models.classifier import Classifier
from docsort.models.policy import Scores

_FEWEST_ROWS = 200
_LEVELS = np.array([0.9, 0.99])  # Of novelty.
_USUAL_SHARES = np.array([0.2, 0.04])  # Of the texts above each level: a few times those in scope.
_USUAL_DISTANCE = 0.15  # The share of the labels that would have to change to give training's mix.


class Drift:
    """Each sign must be both large, and beyond what chance gives in samples of these sizes."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._rows, self._novel = 0, np.zeros(len(_LEVELS))
        self._chosen = np.zeros(len(classifier.labels))

    def add(self, scores: Scores) -> None:
        self._rows += int(scores.known.sum())
        self._novel += (scores.novelty[scores.known, None] > _LEVELS).sum(axis=0)
        self._chosen += scores.chosen[scores.known].sum(axis=0)

    def warn(self) -> None:
        if self._rows < _FEWEST_ROWS:
            return
        if signs := list(filter(None, [self._novelty_sign(), self._mix_sign()])):
            log.warning(
                f"These texts are unlike the training rows: {', and '.join(signs)}. The model's "
                "scores and any guarantee may not hold for them. Label a sample, and evaluate it."
            )

    def _novelty_sign(self) -> str | None:
        if not (novelty := self._classifier.novelty):
            return None
        shares, sizes = self._novel / self._rows, 1 / self._rows + 1 / len(novelty.references)
        limits = _USUAL_SHARES + 3 * np.sqrt(_LEVELS * (1 - _LEVELS) * sizes)
        if not len(over := np.flatnonzero(shares > limits)):
            return None
        share, level = shares[over[-1]], _LEVELS[over[-1]]
        return f"{share:.0%} have a novelty above {level}, where {1 - level:.0%} would be usual"

    def _mix_sign(self) -> str | None:
        trained, given = np.array(self._classifier.record.class_sizes), self._chosen
        if not (trained.any() and given.any()):
            return None
        before, now = trained / trained.sum(), given / given.sum()
        variances = before * (1 - before) * (1 / trained.sum() + 1 / given.sum())
        by_chance = np.sqrt(variances).sum() / 2
        if np.abs(now - before).sum() / 2 <= _USUAL_DISTANCE + by_chance:
            return None
        most = int(np.abs(now - before).argmax())
        return (
            f"their mix of classes differs ({self._classifier.labels[most]!r} is {now[most]:.0%} "
            f"of their labels, and was {before[most]:.0%})"
        )
