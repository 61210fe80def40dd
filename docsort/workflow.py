"""Train on a split, and score the model on its test rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from docsort.common.messages import counted, log
from docsort.evaluation.trials import Trial, run_trial
from docsort.models.classifier import Classifier
from docsort.models.recipes import Recipe
from docsort.models.settings import Settings
from docsort.models.training.data import TrainingData
from docsort.models.training.fitting import fit_classifier
from docsort.splitting import Split, without_copies

_ENOUGH_LABELS = 10_000  # With more labelled rows, unlabelled ones add time and no accuracy.
_MOST_SPARE_CHARACTERS = 10_000_000
_SECONDS_TO_TIME = 0.2


@dataclass(frozen=True)
class Training:
    classifier: Classifier
    trial: Trial | None  # None if no rows were held out.


def train(
    split: Split,
    settings: Settings,
    recipe: Recipe | None = None,
    min_confidence: float | None = None,
    max_novelty: float | None = None,
) -> Training:
    rows, test = split.fitted, split.test
    cells: list[Any] = rows.labels or settings.class_names
    classes = len(set(chain.from_iterable(cells) if rows.multilabel else cells))
    log.info(
        f"Training {settings.model} on {counted(len(rows), 'row')} of "
        f"{classes:,} {'labels' if rows.multilabel else 'classes'}, "
        f"with {len(test):,} more to test on."
    )
    unlabelled = [*split.unlabelled, *_spare_texts(split, settings)]
    data = TrainingData(
        rows.texts, rows.labels, rows.groups, rows.weights, unlabelled=unlabelled, dates=rows.dates
    )
    if more := split.validation:
        log.info(f"Making every choice on the data's own {counted(len(more), 'validation row')}.")
        wrap = rows.multilabel and not more.multilabel
        labels = [[label] for label in more.labels] if wrap else more.labels
        data = data.with_validation(more.texts, labels)
    classifier = fit_classifier(settings, data, recipe=recipe).limited(min_confidence, max_novelty)
    classifier.record = replace(classifier.record, origin=split.origin)
    return Training(classifier, run_trial(classifier, test) if test else None)


def prediction_speed(classifier: Classifier, texts: Sequence[str]) -> tuple[float, int]:
    """Texts a second, to two digits, and the size of the batch: up to about a second's worth."""
    texts = texts or list(map(str, classifier.labels))
    shuffled = [texts[i] for i in np.random.default_rng(0).permutation(len(texts))]
    classifier.score(batch := shuffled[:8])  # It loads what it needs.
    while True:
        batch, started = shuffled[: 4 * len(batch)], time.perf_counter()
        classifier.score(batch)
        if (seconds := time.perf_counter() - started) > _SECONDS_TO_TIME or batch == shuffled:
            return float(f"{len(batch) / seconds:.2g}"), len(batch)


def _spare_texts(split: Split, settings: Settings) -> list[str]:
    """The training file's rows that have no label, if they help. A paper's recipe has none."""
    rows = split.fitted
    if not rows.unlabelled:
        return []
    if settings.model != "auto" or len(rows) > _ENOUGH_LABELS:
        log.info("The rows with no label are left out.")
        return []
    texts = without_copies(rows.unlabelled, [*rows.texts, *split.test.texts, *split.unlabelled])
    order = np.random.default_rng(settings.seed).permutation(len(texts))
    sizes = np.array(list(map(len, texts)))[order].cumsum()
    texts = [texts[i] for i in order[sizes <= _MOST_SPARE_CHARACTERS]]
    log.info(f"Learning from {counted(len(texts), 'row')} with no label too, as unlabelled text.")
    return texts
