"""Train on a dataset, and find honest rows to score a model on."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from docsort.common.defaults import TEST_SIZE
from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.corpus import Corpus
from docsort.data.dataset import Dataset
from docsort.data.options import ReadOptions
from docsort.data.origin import Origin, occur_in
from docsort.data.read.documents import read_documents
from docsort.data.splits import group_ids, hold_out
from docsort.evaluation.scoring import Evaluation, evaluate
from docsort.models.classifier import Classifier
from docsort.models.settings import Settings
from docsort.models.targets import encode_labels


@dataclass(frozen=True)
class Trial:
    """A model's results on `rows`. `seen` marks those it was trained on, if that is known."""

    classifier: Classifier
    rows: Corpus
    evaluation: Evaluation
    seen: np.ndarray | None

    @property
    def accuracy_on_new_rows(self) -> float | None:
        if self.seen is None or self.seen.all():
            return None
        return float(self.evaluation.right[~self.seen].mean())

    def summary(self, min_confidence: float | None = None) -> dict[str, Any]:
        return self.evaluation.summary(min_confidence) | {
            "rows_in_training": None if self.seen is None else int(self.seen.sum()),
            "accuracy_on_new_rows": self.accuracy_on_new_rows,
        }


@dataclass(frozen=True)
class Training:
    classifier: Classifier
    usable_rows: int
    trial: Trial | None  # None if no rows were held out.


def train(
    dataset: Dataset,
    settings: Settings,
    test_size: float | None = None,
    unlabelled: str | None = None,
) -> Training:
    """Fit on the training rows, and score the test rows or else a held-out `test_size` share."""
    from docsort.models.training.fitting import fit_classifier

    if test_size is not None and not 0 <= test_size < 1:
        raise InputError(f"--test-size is a share from 0 to below 1, such as 0.2, not {test_size}.")
    rows = dataset.training_rows()
    given = dataset.test_rows(rows.options)
    classes, targets = encode_labels(rows.labels)
    held = np.zeros(len(rows), bool)
    if given:
        if test_size is not None:
            log.warning("--test-size has no effect: the data has test rows of its own.")
        if given.multilabel and not rows.multilabel:
            raise InputError("The test rows are multi-label, but the training rows are not.")
    elif share := TEST_SIZE if test_size is None else test_size:
        held = hold_out(
            targets.indicators, group_ids(rows.texts, rows.groups), share, settings.seed
        )
        if not held.any():
            log.warning("No row can be held out for testing without losing a class from training.")
    fitted, test = rows.take(np.flatnonzero(~held)), given or rows.take(np.flatnonzero(held))
    log.info(
        f"Training {settings.model} on {counted(len(fitted), 'row')} of {len(classes):,} "
        f"{'labels' if rows.multilabel else 'classes'}, with {len(test):,} more to test on."
    )
    more = _unlabelled_texts(unlabelled, dataset, rows, test) if unlabelled else []
    classifier = fit_classifier(settings, fitted.texts, fitted.labels, fitted.groups, None, more)
    classifier.record = replace(classifier.record, origin=Origin.of(dataset, rows, given, held))
    seen = occur_in(test.texts, fitted.texts) if given else np.zeros(len(test), bool)
    return Training(classifier, len(rows), _trial(classifier, test, seen) if test else None)


def _unlabelled_texts(path: str, dataset: Dataset, rows: Corpus, test: Corpus) -> list[str]:
    """Copies of labelled rows are left out, so that no test text is ever learned from."""
    batches = read_documents(
        path, ReadOptions(encoding=dataset.options.encoding), prefer=rows.options
    )
    texts = [text for batch in batches for text in batch.texts]
    new = list(compress(texts, ~occur_in(texts, rows.texts + test.texts)))
    log.info(
        f"{path}: {len(new):,} of {counted(len(texts), 'text')} are not among the labelled rows."
    )
    return new


def try_models(classifiers: dict[str, Classifier], dataset: Dataset | None) -> dict[str, Trial]:
    """Score each model on the same rows: those of `dataset`, or those held out from training."""
    origins = [classifier.record.origin for classifier in classifiers.values()]
    if dataset:
        columns = origins[0].columns if origins[0] else None
        rows = dataset.test_rows(columns) or dataset.training_rows(columns)
    else:
        rows = _common_test_rows(origins)
    trials = {}
    for (name, classifier), origin in zip(classifiers.items(), origins, strict=True):
        if origin and (dataset or origin.test_sha256):
            seen = origin.trained_on(rows)
        else:
            seen = np.zeros(len(rows), bool) if origin else None
        trials[name] = _trial(classifier, rows, seen, name if len(origins) > 1 else "")
    return trials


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


def _trial(classifier: Classifier, rows: Corpus, seen: np.ndarray | None, name: str = "") -> Trial:
    trial = Trial(classifier, rows, evaluate(classifier, rows.texts, rows.labels), seen)
    if seen is not None and seen.any():
        places = listing([rows.rows[i] for i in np.flatnonzero(seen)])
        whose = f"{name or 'the model'}'s own training data"
        message = f"{seen.sum():,} of the {counted(len(rows), 'row')} scored also occur in {whose}"
        if (others := trial.accuracy_on_new_rows) is None:
            log.warning(f"{message}, so these scores are too high.")
        else:
            log.warning(f"{message} (row {places}). Accuracy on the others is {others:.1%}.")
    return trial
