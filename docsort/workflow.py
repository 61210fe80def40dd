"""Train on a dataset, keeping honest rows to score the model on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from docsort.common.defaults import TEST_SIZE
from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.data.corpus import Corpus
from docsort.data.dataset import Dataset
from docsort.data.options import ReadOptions
from docsort.data.origin import Origin
from docsort.data.read.documents import read_documents
from docsort.data.splits import group_ids, hold_out
from docsort.evaluation.trials import Trial, run_trial
from docsort.features.copies import copy_keys
from docsort.models.classifier import Classifier
from docsort.models.recipes import Recipe
from docsort.models.settings import Settings
from docsort.models.targets import encode_labels
from docsort.models.training.data import TrainingData
from docsort.models.training.fitting import fit_classifier


@dataclass(frozen=True)
class Split:
    """The rows to fit on, those to test on, and unlabelled texts that are neither."""

    fitted: Corpus
    test: Corpus
    unlabelled: Sequence[str]
    origin: Origin | None
    usable_rows: int  # Before any were held out.


@dataclass(frozen=True)
class Training:
    classifier: Classifier
    trial: Trial | None  # None if no rows were held out.


def split_dataset(
    dataset: Dataset, seed: int, test_size: float | None = None, unlabelled: str | None = None
) -> Split:
    """The dataset's own test rows, or else a held-out `test_size` share."""
    if test_size is not None and not 0 <= test_size < 1:
        raise InputError(f"--test-size is a share from 0 to below 1, such as 0.2, not {test_size}.")
    rows = dataset.training_rows()
    given = dataset.test_rows(rows.options)
    held = np.zeros(len(rows), bool)
    if given:
        if test_size:
            log.warning("--test-size has no effect: the data has test rows of its own.")
        if given.multilabel and not rows.multilabel:
            raise InputError("The test rows are multi-label, but the training rows are not.")
    elif share := TEST_SIZE if test_size is None else test_size:
        held = hold_out(encode_labels(rows.labels)[1].indicators, row_groups(rows), share, seed)
        if not held.any():
            log.warning("No row can be held out for testing without losing a class from training.")
    fitted, test = rows.take(np.flatnonzero(~held)), given or rows.take(np.flatnonzero(held))
    more = _unlabelled_texts(unlabelled, dataset, rows, test) if unlabelled else []
    return Split(fitted, test, more, Origin.of(dataset, rows, given, held), len(rows))


def split_without_labels(test: str | None, options: ReadOptions, unlabelled: str | None) -> Split:
    """For a model that learns from its classes' names."""
    rows = Corpus([], [], False, None, [], options)
    dataset = Dataset(test=test, options=options)
    given = dataset.test_rows() if test else None
    if given and given.multilabel:
        raise InputError("The test rows are multi-label, but names alone give one label a text.")
    more = _unlabelled_texts(unlabelled, dataset, given or rows, rows) if unlabelled else []
    return Split(rows, given or rows, more, None, 0)


def row_groups(rows: Corpus) -> np.ndarray:
    """A number for each row, shared by its copies and its group."""
    return group_ids(copy_keys(rows.texts).tolist(), rows.groups)


def train(split: Split, settings: Settings, recipe: Recipe | None = None) -> Training:
    rows, test = split.fitted, split.test
    classes = len(encode_labels(rows.labels)[0] if rows else settings.class_names)
    log.info(
        f"Training {settings.model} on {counted(len(rows), 'row')} of "
        f"{classes:,} {'labels' if rows.multilabel else 'classes'}, "
        f"with {len(test):,} more to test on."
    )
    data = TrainingData(
        rows.texts, rows.labels, rows.groups, rows.weights, unlabelled=split.unlabelled
    )
    classifier = fit_classifier(settings, data, recipe=recipe)
    classifier.record = replace(classifier.record, origin=split.origin)
    return Training(classifier, run_trial(classifier, test) if test else None)


def _unlabelled_texts(path: str, dataset: Dataset, rows: Corpus, test: Corpus) -> list[str]:
    """Copies of labelled rows are left out, so that no test text is ever learned from."""
    batches = read_documents(
        path, ReadOptions(encoding=dataset.options.encoding), prefer=rows.options
    )
    texts = [text for batch in batches for text in batch.texts]
    new = list(compress(texts, ~np.isin(copy_keys(texts), copy_keys(rows.texts + test.texts))))
    log.info(
        f"{path}: {len(new):,} of {counted(len(texts), 'text')} are not among the labelled rows."
    )
    return new
