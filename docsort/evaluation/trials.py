"""Score a model on rows, knowing which of them it was trained on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.corpus import Corpus
from docsort.data.dataset import Dataset
from docsort.data.labels import Label
from docsort.data.origin import Origin
from docsort.data.splits import group_ids
from docsort.evaluation.automation import automation
from docsort.evaluation.intervals import intervals
from docsort.evaluation.scoring import Evaluation, evaluate
from docsort.features.copies import Fingerprints, copy_keys
from docsort.features.documents import Documents
from docsort.models.classifier import Classifier


@dataclass(frozen=True)
class Trial:
    """A model's results on `rows`.

    `seen` marks copies of training rows, and rows of their groups. It is None if that is unknown.
    """

    classifier: Classifier
    rows: Corpus
    evaluation: Evaluation
    seen: np.ndarray | None
    ids: np.ndarray  # A number for each row, shared by its copies and its group.

    def take(self, places: np.ndarray) -> Trial:
        seen = None if self.seen is None else self.seen[places]
        rows, evaluation = self.rows.take(places), self.evaluation.take(places)
        return Trial(self.classifier, rows, evaluation, seen, self.ids[places])

    @cached_property
    def on_new_rows(self) -> Trial | None:
        if self.seen is None or not self.seen.any():
            return self
        return None if self.seen.all() else self.take(np.flatnonzero(~self.seen))

    @cached_property
    def evidence(self) -> np.ndarray:
        """The places of the rows that surely stand for new texts."""
        if self.seen is None or self.classifier.record.trained_further:
            return np.empty(0, int)
        return np.flatnonzero(~(self.seen | np.array(self.rows.chosen or False)))

    def summary(self) -> dict[str, Any]:
        """Thresholds come from the new rows alone, since people act on them."""
        new, threshold = self.on_new_rows, self.classifier.policy.min_confidence
        point = new.evaluation.at_threshold(threshold) if new and threshold is not None else None
        table = self._automation() | {"min_confidence": point}
        every = self._scores() | table
        honest = every if new is self else new and new._scores() | table
        return every | {
            "calibrated": self.classifier.record.calibrated,
            "rows_in_training": None if self.seen is None else int(self.seen.sum()),
            "accuracy_on_new_rows": honest["accuracy"]
            if honest and self.seen is not None
            else None,
            "on_new_rows": None if new is self else honest,
        }

    def labels_of(self, row: int) -> tuple[list[Label], list[Label]]:
        """The true labels at a place, and the predicted ones."""
        labels, evaluation = self.evaluation.labels, self.evaluation
        return (
            list(compress(labels, evaluation.truth[row])),
            list(compress(labels, evaluation.predicted[row])),
        )

    def _scores(self) -> dict[str, Any]:
        return self.evaluation.summary() | {"intervals": intervals(self.evaluation, self.ids)}

    def _automation(self) -> dict[str, Any]:
        if not len(rows := self.evidence):
            return {"automation": [], "unproven": []}
        return automation(self.evaluation.take(rows), self.ids[rows])


def run_trial(classifier: Classifier, rows: Corpus, name: str = "the model") -> Trial:
    fingerprints = classifier.record.fingerprints or _fingerprints_anew(classifier, rows)
    documents = Documents(rows.texts)
    seen = fingerprints.holds(documents, rows.groups) if fingerprints else None
    ids = group_ids(copy_keys(documents).tolist(), rows.groups)
    trial = Trial(classifier, rows, evaluate(classifier, rows.texts, rows.labels), seen, ids)
    if chosen := sum(rows.chosen or ()):
        log.warning(
            f"{chosen:,} of the {counted(len(rows), 'row')} scored were not picked at random. They "
            "bias the scores, and no threshold rests on them."
        )
    if seen is None:
        log.warning(
            f"Rows that {name} was trained on cannot be told: it has format 1, and its training "
            "file is not at hand. Such rows flatter scores, so no threshold is guaranteed."
        )
    elif seen.any():
        places = listing([rows.rows[i] for i in np.flatnonzero(seen)])
        log.warning(
            f"{seen.sum():,} of the {counted(len(rows), 'row')} scored also occur in {name}'s own "
            f"training data{', or share a group with it' if rows.groups else ''} (row {places})."
        )
    return trial


def try_models(classifiers: dict[str, Classifier], dataset: Dataset | None) -> dict[str, Trial]:
    """Score each model on the same rows: those of `dataset`, or those held out from training."""
    records = [classifier.record for classifier in classifiers.values()]
    labels = [label for classifier in classifiers.values() for label in classifier.labels]
    if dataset:
        rows = dataset.rows_to_score(records[0].columns, labels)
    else:
        rows = _common_test_rows([record.origin for record in records], labels)
    return {
        name: run_trial(classifier, rows, name if classifiers.keys() - {name} else "the model")
        for name, classifier in classifiers.items()
    }


def _fingerprints_anew(classifier: Classifier, scored: Corpus) -> Fingerprints | None:
    """Format 1 has none, but may lead to its training rows."""
    origin = classifier.record.origin
    rows = origin.fitted_rows(scored) if origin else None
    return Fingerprints.of(copy_keys(rows.texts), rows.groups) if rows else None


def _common_test_rows(origins: list[Origin | None], labels: list[Label]) -> Corpus:
    known = [origin for origin in origins if origin]
    if len(known) < len(origins):
        raise InputError("A model fitted from Python has no held-out rows. Pass --data.")
    if len({origin.test_sha256 or (origin.sha256, origin.held_out) for origin in known}) > 1:
        raise InputError(
            "These models held out different rows. Pass rows that none was trained on with --data, "
            "or train them on the same data with the same --seed."
        )
    return known[0].test_rows(labels)
