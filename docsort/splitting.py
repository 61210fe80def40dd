"""Divide a dataset into rows to learn from, and honest rows to score the model on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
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
from docsort.data.splits import group_ids, hold_out, hold_out_among, hold_out_latest
from docsort.features.copies import copy_keys
from docsort.models.targets import encode_labels


@dataclass(frozen=True)
class Split:
    """The rows to fit on, those to test on, and unlabelled texts that are neither."""

    fitted: Corpus
    test: Corpus
    unlabelled: Sequence[str]  # Those that the user asked for. `fitted` may have more of its own.
    origin: Origin | None
    usable_rows: int  # Before any were held out.
    validation: Corpus | None = None  # If the data has such rows of its own.


def split_dataset(
    dataset: Dataset, seed: int, test_size: float | None = None, unlabelled: str | None = None
) -> Split:
    """The dataset's own test rows, or else a held-out `test_size` share."""
    if test_size is not None and not 0 <= test_size < 1:
        raise InputError(f"--test-size is a share from 0 to below 1, such as 0.2, not {test_size}.")
    rows = dataset.training_rows()
    given = dataset.test_rows(rows.options, rows.labels)
    validation = dataset.validation_rows(rows.options, rows.labels)
    if any(other and other.multilabel and not rows.multilabel for other in (given, validation)):
        raise InputError("The test rows are multi-label, but the training rows are not.")
    held = np.zeros(len(rows), bool)
    if given:
        if test_size:
            log.warning("--test-size has no effect: the data has test rows of its own.")
    elif share := TEST_SIZE if test_size is None else test_size:
        held = _test_rows(rows, share, seed)
    fitted, test = rows.take(np.flatnonzero(~held)), given or rows.take(np.flatnonzero(held))
    known = rows.texts + test.texts, dataset.options.encoding, rows.options
    more = unlabelled_texts(unlabelled, *known) if unlabelled else []
    return Split(fitted, test, more, Origin.of(dataset, rows, given, held), len(rows), validation)


def split_without_labels(test: str | None, options: ReadOptions, unlabelled: str | None) -> Split:
    """For a model that learns from its classes' names."""
    rows = Corpus([], [], False, None, [], options)
    dataset = Dataset(test=test, options=options)
    given = dataset.test_rows() if test else None
    if given and given.multilabel:
        raise InputError("The test rows are multi-label, but names alone give one label a text.")
    known = (given or rows).texts, options.encoding, (given or rows).options
    more = unlabelled_texts(unlabelled, *known) if unlabelled else []
    return Split(rows, given or rows, more, None, 0)


def row_groups(rows: Corpus) -> np.ndarray:
    """A number for each row, shared by its copies and its group."""
    return group_ids(copy_keys(rows.texts).tolist(), rows.groups)


def without_copies(texts: Sequence[str], others: Sequence[str]) -> list[str]:
    return list(compress(texts, ~np.isin(copy_keys(texts), copy_keys(others))))


def _test_rows(rows: Corpus, share: float, seed: int) -> np.ndarray:
    indicators, ids = encode_labels(rows.labels)[1].indicators, row_groups(rows)
    random = ~np.array(rows.chosen or [False] * len(rows))
    if rows.dates:
        dates = np.array(rows.dates)
        if not (held := hold_out_latest(indicators, ids, share, dates) & random).any():
            raise InputError(
                "No rows are later than the others, apart from copies, groups and new classes. "
                "Check --date-column, or leave it out."
            )
        first = datetime.fromtimestamp(dates[held].min(), UTC)
        log.info(f"Testing on the latest rows, from {first:%Y-%m-%d}.")
        return held
    if not random.all():
        if not (held := hold_out_among(indicators, ids, share, random, seed)).any():
            log.warning(
                "Only rows that were picked at random can be tested on, and there are none."
            )
        return held
    if not (held := hold_out(indicators, ids, share, seed)).any():
        log.warning("No row can be held out for testing without losing a class from training.")
    return held


def unlabelled_texts(
    path: str, labelled: Sequence[str], encoding: str | None, columns: ReadOptions
) -> list[str]:
    """Copies of `labelled` texts are left out, so that no test text is ever learned from."""
    batches = read_documents(path, ReadOptions(encoding=encoding), prefer=columns)
    texts = [text for batch in batches for text in batch.texts]
    new = without_copies(texts, labelled)
    log.info(
        f"{path}: {len(new):,} of {counted(len(texts), 'text')} are not among the labelled rows."
    )
    return new
