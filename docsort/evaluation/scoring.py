"""Score a model on labelled documents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from docsort.common.messages import counted, listing, log
from docsort.data.labels import Label
from docsort.models.classifier import Classifier
from docsort.models.guarantee import accepted
from docsort.models.metrics import ClassScores, calibration_bins, calibration_error, exactly_right
from docsort.models.policy import Scores
from docsort.models.targets import match_rows

MANY_CLASSES = 15  # With more, a reader is shown the worst, and the rest are folded away.
WORST_CLASSES = 10


@dataclass
class Evaluation:
    """`truth` has a column for each of `labels`: the model's own, then any it has never seen.

    A row counts as right if `predict` gives exactly its label or labels, so one with no known text
    is wrong.
    """

    labels: list[Label]
    truth: np.ndarray
    scores: Scores
    multilabel: bool

    def take(self, rows: np.ndarray) -> Evaluation:
        return replace(self, truth=self.truth[rows], scores=self.scores.take(rows))

    @cached_property
    def predicted(self) -> np.ndarray:
        chosen = self.scores.chosen & self.scores.known[:, None]
        return np.pad(chosen, ((0, 0), (0, len(self.labels) - chosen.shape[1])))

    @cached_property
    def right(self) -> np.ndarray:
        return exactly_right(self.truth, self.predicted)

    @cached_property
    def by_class(self) -> ClassScores:
        return ClassScores.of(self.truth, self.predicted)

    def at_threshold(self, threshold: float) -> dict[str, Any]:
        """The share of rows whose confidence reaches `threshold`, and the accuracy on them."""
        answered = self.right[self.scores.answered(threshold)]
        return {
            "threshold": float(threshold),
            "coverage": len(answered) / len(self.right),
            "accuracy": float(answered.mean()) if len(answered) else None,
        }

    def coverage_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """The shares of rows that thresholds can accept, and the accuracy on each."""
        own = self.scores.eligible
        rows, hits = np.unique(accepted(self.scores.confidence[own], self.right[own]), axis=1)
        return rows[rows > 0] / len(own), hits[rows > 0] / rows[rows > 0]

    def surest_mistakes(self, most: int) -> list[int]:
        wrong = np.flatnonzero(~self.right & self.scores.known)
        return wrong[np.argsort(-self.scores.confidence[wrong], kind="stable")][:most].tolist()

    def calibration(self) -> np.ndarray:
        known = self.scores.known
        return calibration_bins(self.scores.confidence[known], self.right[known])

    def confusions(self) -> list[dict[str, Any]]:
        """Pairs of a label that was missed and one that was given in its place, commonest first."""
        missed, given = self.truth & ~self.predicted, self.predicted & ~self.truth
        rows, missed_labels = np.nonzero(missed)
        entries, given_labels = np.nonzero(given[rows])
        pairs = np.column_stack([missed_labels[entries], given_labels])
        pairs, counts = np.unique(pairs, axis=0, return_counts=True)
        return [
            {
                "true": self.labels[pairs[i, 0]],
                "predicted": self.labels[pairs[i, 1]],
                "rows": int(n),
            }
            for i, n in sorted(enumerate(counts), key=lambda item: -item[1])
        ]

    def summary(self) -> dict[str, Any]:
        """Every figure, as JSON values."""
        by_class, own = self.by_class, self.scores.chosen.shape[1]
        columns = by_class.precision, by_class.recall, by_class.f1, by_class.support
        return {
            "rows": len(self.truth),
            "accuracy": float(self.right.mean()),
            "macro_f1": by_class.macro_f1,
            "micro_f1": by_class.micro_f1,
            "labels": self.labels[:own],
            "multilabel": self.multilabel,
            "unseen_labels": self.labels[own:],
            "no_known_text": int((~self.scores.known).sum()),
            "out_of_scope": int((self.scores.known & ~self.scores.in_scope).sum()),
            "calibration_error": calibration_error(self.calibration()),
            "classes": [
                dict(zip(("label", "precision", "recall", "f1", "rows"), row, strict=True))
                for row in zip(self.labels, *(column.tolist() for column in columns), strict=True)
            ],
            "confusions": self.confusions()[:10],
        }


def worst_first(classes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A summary's `classes` by F1, and then the larger first. Those with no rows come last."""
    return sorted(classes, key=lambda entry: (not entry["rows"], entry["f1"], -entry["rows"]))


def evaluate(
    classifier: Classifier, texts: Sequence[str], labels: Sequence[Any], abstain: bool = True
) -> Evaluation:
    """`labels` holds a label, or a list of them, for each text.

    Without `abstain`, a text with nothing known in it gets the likeliest label too.
    """
    every, truth = match_rows(classifier.labels, labels, classifier.multilabel)
    if unseen := every[len(classifier.labels) :]:
        affected = int(truth[:, -len(unseen) :].any(axis=1).sum())
        log.warning(f"Training never saw {listing(unseen)}: {counted(affected, 'row')} in error.")
    scores = classifier.score(texts, novelty=abstain)
    if not abstain:
        scores = replace(scores, known=np.ones_like(scores.known))
    return Evaluation(every, truth, scores, classifier.multilabel)
