"""Train any model: cross-validate its parts, blend those that help, and fit them on every row."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.data.labels import Label
from docsort.data.splits import group_ids
from docsort.features.documents import Documents
from docsort.models.classifier import Classifier
from docsort.models.parts.base import PartSpec, PartTrainer
from docsort.models.recipes import RECIPES, Recipe
from docsort.models.record import TrainingRecord
from docsort.models.settings import Settings
from docsort.models.targets import Targets, encode_labels, warn_of_small_classes
from docsort.models.training.blending import BlendFit, select_parts
from docsort.models.training.job import Job
from docsort.models.training.thresholds import fit_policy
from docsort.models.training.validation import Validation


def fit_classifier(
    settings: Settings,
    texts: Sequence[str],
    labels: Sequence[Any],
    groups: Sequence[Hashable] | None = None,
    classes: list[Label] | None = None,
    unlabelled: Sequence[str] = (),
) -> Classifier:
    """`labels` holds a label, or a list of them, for each text. `classes` fixes their order."""
    recipe, given = RECIPES[settings.model], settings.for_parts()
    classes, targets = encode_labels(labels, classes, settings.class_weight == "balanced")
    warn_of_small_classes(classes, targets)
    ids = group_ids(texts, groups)
    validation = _validation(recipe, settings, targets, ids)
    specs = [spec.with_options(given) for spec in recipe.parts]
    if unlabelled:
        given["unlabelled"] = unlabelled
    wanted = any("unlabelled" in spec.reads() for spec in specs)
    documents = Documents([*texts, *(unlabelled if wanted else ())])
    job = Job(settings, documents, targets, ids, validation)
    _warn_of_unused(given, specs, job)

    trainers, kept, fit = cross_validate(specs, job)
    blend, policy, rarity_power = fit_policy(validation, fit, settings.metric)
    parts = [trainers[i].fit_all() for i in kept]
    gains = dict(zip(kept, blend.gains.tolist(), strict=True))
    record = TrainingRecord(
        settings=asdict(settings),
        class_sizes=targets.indicators.sum(axis=0).tolist(),
        validation_rows=len(validation.rows),
        folds=len(validation.folds),
        rarity_power=rarity_power,
        parts=[replace(t.report(), weight=gains.get(i, 0.0)) for i, t in enumerate(trainers)],
    )
    _announce(record)
    return Classifier(parts, blend, policy, classes, record)


def cross_validate(
    specs: Sequence[PartSpec], job: Job
) -> tuple[list[PartTrainer], list[int], BlendFit]:
    """The trainers of the parts that suit the job, the places of those to keep, and their blend."""
    offered = [spec.trainer(job) for spec in specs if not spec.obstacle(job)]
    if not (trainers := [trainer for trainer in offered if trainer]):
        raise InputError(
            "The texts hold only stop words or punctuation, or no words at all. "
            "Check --text-column, or try another --model."
        )
    kept, fit = select_parts(job.validation, [trainer.cross_validate() for trainer in trainers])
    return trainers, kept, fit


def _validation(
    recipe: Recipe, settings: Settings, targets: Targets, ids: np.ndarray
) -> Validation:
    if recipe.validation == "tuned":
        validation = Validation.k_fold(targets, ids, settings.seed)
        if not validation.folds:
            log.warning("No rows can be held out to validate on, so confidence is not calibrated.")
        return validation
    if recipe.validation == "tenth" or targets.multilabel or settings.metric == "macro-f1":
        return Validation.tenth(targets, ids, settings.seed)
    return Validation(targets, [])


def _warn_of_unused(given: dict[str, Any], specs: list[PartSpec], job: Job) -> None:
    for name in given:
        obstacles = [spec.obstacle(job) for spec in specs if name in spec.reads()]
        if all(obstacles) and (name, given[name]) != ("device", "cpu"):
            reason = f": {obstacles[0]}" if obstacles else ""
            log.warning(
                f"--{name.replace('_', '-')} has no effect on {job.settings.model}{reason}."
            )


def _announce(record: TrainingRecord) -> None:
    if not record.validation_rows:
        return
    rows, folds = counted(record.validation_rows, "validation row"), counted(record.folds, "fold")
    log.info(f"Chosen on {rows} in {folds}:")
    for part in record.parts:
        shown = ", ".join(f"{name} {value:,}" for name, value in part.choices.items())
        outcome = f"weight {part.weight:.2f}" if part.weight else "dropped"
        log.info(f"  {part.name} ({shown}): {outcome}")
    if record.rarity_power:
        log.info(f"  rare classes: favoured by their rarity to the power {record.rarity_power}")
