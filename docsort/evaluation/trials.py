"""Score a model on rows, knowing which of them it was trained on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.corpus import Corpus
from docsort.data.dataset import Dataset
from docsort.data.origin import Origin
from docsort.evaluation.scoring import Evaluation, evaluate
from docsort.features.copies import Fingerprints, copy_keys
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

    def take(self, places: np.ndarray) -> "Trial":
        seen = None if self.seen is None else self.seen[places]
        evaluation = self.evaluation.take(places)
        return replace(self, rows=self.rows.take(places), evaluation=evaluation, seen=seen)

    @cached_property
    def on_new_rows(self) -> "Trial | None":
        if self.seen is None or not self.seen.any():
            return self
        return None if self.seen.all() else self.take(np.flatnonzero(~self.seen))

    def summary(self, min_confidence: float | None = None) -> dict[str, Any]:
        """Thresholds come from the new rows alone, since people act on them."""
        every, new = self.evaluation.summary(min_confidence), self.on_new_rows
        honest = every if new is self else new and new.evaluation.summary(min_confidence)
        return every | {
            "automation": honest["automation"] if honest else [],
            "min_confidence": honest["min_confidence"] if honest else None,
            "calibrated": self.classifier.record.calibrated,
            "rows_in_training": None if self.seen is None else int(self.seen.sum()),
            "accuracy_on_new_rows": honest["accuracy"]
            if honest and self.seen is not None
            else None,
            "on_new_rows": None if new is self else honest,
        }


def run_trial(classifier: Classifier, rows: Corpus, name: str = "the model") -> Trial:
    fingerprints = classifier.record.fingerprints or _fingerprints_anew(classifier, rows)
    seen = fingerprints.holds(rows.texts, rows.groups) if fingerprints else None
    trial = Trial(classifier, rows, evaluate(classifier, rows.texts, rows.labels), seen)
    if seen is None:
        log.warning(
            f"Rows that {name} was trained on cannot be told: it has format 1, and its training "
            "file is not at hand. Any such rows flatter these scores."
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
    if dataset:
        rows = dataset.rows_to_score(records[0].columns)
    else:
        rows = _common_test_rows([record.origin for record in records])
    return {
        name: run_trial(classifier, rows, name if classifiers.keys() - {name} else "the model")
        for name, classifier in classifiers.items()
    }


def _fingerprints_anew(classifier: Classifier, scored: Corpus) -> Fingerprints | None:
    """Format 1 has none, but may lead to its training rows."""
    origin = classifier.record.origin
    rows = origin.fitted_rows(scored) if origin else None
    return Fingerprints.of(copy_keys(rows.texts), rows.groups) if rows else None


def _common_test_rows(origins: list[Origin | None]) -> Corpus:
    known = [origin for origin in origins if origin]
    if len(known) < len(origins):
        raise InputError("A model fitted from Python has no held-out rows. Pass --data.")
    if len({origin.test_sha256 or (origin.sha256, origin.held_out) for origin in known}) > 1:
        raise InputError(
            "These models held out different rows. Pass rows that none was trained on with --data, "
            "or train them on the same data with the same --seed."
        )
    return known[0].test_rows()
