"""From a user's rows to a job: targets, groups and validation rows."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import log
from docsort.data.labels import Label
from docsort.data.limits import MAX_CLASSES
from docsort.data.splits import group_ids, hold_out_latest, text_key
from docsort.features.copies import Fingerprints, copy_keys
from docsort.features.documents import Documents
from docsort.models.recipes import Recipe
from docsort.models.record import TrainingRecord
from docsort.models.settings import Settings
from docsort.models.targets import Targets, encode_labels, warn_of_small_classes
from docsort.models.training.data import TrainingData
from docsort.models.training.job import Job
from docsort.models.training.validation import Validation

_ENOUGH_TO_SET_ASIDE = 5000  # Rows, of which a tenth calibrate a model well.


def prepare_job(
    settings: Settings,
    recipe: Recipe,
    data: TrainingData,
    callbacks: Sequence[Any] = (),
    validate: bool = True,
) -> tuple[Job, list[Label], TrainingRecord]:
    """The job, its classes, and what is known of it before training."""
    classes, targets = encode_labels(data.labels, data.classes)
    targets = targets.weighted(classes, settings.class_weight, data.weights)
    documents = Documents([*data.texts, *data.unlabelled])
    keys = copy_keys(documents)
    own_keys = keys[: len(targets)]
    copies = map(text_key, data.texts) if recipe.as_published else own_keys.tolist()
    ids = group_ids(copies, data.groups)
    if not validate:
        validation = Validation(targets, [])
    elif data.validation_rows:
        validation = _given_validation(recipe, targets, ids, data.validation_rows)
    elif data.dates and (latest := _latest_validation(recipe, targets, ids, data.dates)):
        validation = latest
    elif callbacks:  # They steer one network, so no other could stand for it.
        validation = Validation.share(targets, ids, 0.1, settings.seed)
    else:
        validation = _own_validation(recipe, settings, targets, ids)
    concealing = None if recipe.as_published else keys
    job = Job(settings, documents, targets, ids, validation, concealing, callbacks, classes)
    warn_of_small_classes(classes, targets.take(job.training_rows))
    record = TrainingRecord(
        settings=asdict(settings),
        class_sizes=targets.indicators[job.training_rows].sum(axis=0).tolist(),
        validation_rows=len(validation.rows),
        folds=len(validation.folds),
        calibrated=bool(validation.folds),
        indicators=data.classes is not None,
        text_columns=data.text_columns,
        fingerprints=Fingerprints.of(own_keys, data.groups),
    )
    return job, classes, record


def prepare_job_without_labels(
    settings: Settings, unlabelled: Sequence[str]
) -> tuple[Job, list[Label], TrainingRecord]:
    """As `prepare_job`, for the classes that `settings` names."""
    classes = settings.class_names
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"Without labelled rows, --classes must name 2 to {MAX_CLASSES:,} classes."
        )
    targets, documents = Targets.of(np.zeros((0, len(classes)), bool)), Documents(unlabelled)
    validation, keys = Validation(targets, []), copy_keys(documents)
    job = Job(settings, documents, targets, np.empty(0, int), validation, keys, classes=classes)
    fingerprints = Fingerprints.of(keys[:0], None)
    record = TrainingRecord(asdict(settings), [0] * len(classes), fingerprints=fingerprints)
    return job, classes, record


def _own_validation(
    recipe: Recipe, settings: Settings, targets: Targets, ids: np.ndarray
) -> Validation:
    seed = settings.seed
    if recipe.as_published:
        return Validation.share(targets, ids, recipe.published_share, seed)
    # Thresholds need rows of every label.
    if recipe.tuned:
        return Validation.k_fold(targets, ids, 3000 if targets.multilabel else 1000, seed, True)
    if len(targets) < _ENOUGH_TO_SET_ASIDE:
        return Validation.k_fold(targets, ids, _ENOUGH_TO_SET_ASIDE // 10, seed, targets.multilabel)
    most = 3000 if targets.multilabel or settings.metric == "macro-f1" else 1000
    return Validation.share(targets, ids, min(0.1, most / len(targets)), seed)


def _latest_validation(
    recipe: Recipe, targets: Targets, ids: np.ndarray, dates: Sequence[float]
) -> Validation | None:
    """A fifth of the rows, or fewer where that is plenty. The parts then learn from them too."""
    share = min(0.2, np.clip(len(targets) // 10, 1500, 10_000) / len(targets))
    if not (held := hold_out_latest(targets.indicators, ids, share, np.array(dates))).any():
        log.warning("No training rows are later than the others, so random ones validate.")
        return None
    return Validation(targets, [held], shifting=recipe.tuned or targets.multilabel)


def _given_validation(recipe: Recipe, targets: Targets, ids: np.ndarray, size: int) -> Validation:
    """Copies of training rows would make the model look surer than it is."""
    fold = np.arange(len(targets)) >= len(targets) - size
    if (copies := int(np.isin(ids[fold], ids[~fold]).sum())) == size:
        raise InputError("Every row of validation_data is also a training row. Give other rows.")
    if copies:
        log.warning(f"Left out of validation_data: {copies:,} rows that are also training rows.")
    shifting = recipe.tuned or targets.multilabel
    return Validation(targets, [fold & ~np.isin(ids, ids[~fold])], shifting, True, given=size)
