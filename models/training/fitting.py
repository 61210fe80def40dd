"""Train any model: cross-validate its parts, blend those that help, and fit them on every row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.features.tokens import Tokenizer
from docsort.models.classifier import Classifier
from docsort.models.parts.base import OutOfFold, PartSpec, PartTrainer
from docsort.models.phrases import written_forms
from docsort.models.recipes import RECIPES, Recipe
from docsort.models.record import TrainingRecord
from docsort.models.settings import Settings
from docsort.models.training.blending import BlendFit, select_parts
from docsort.models.training.data import TrainingData
from docsort.models.training.decisions import fit_policy
from docsort.models.training.job import Job
from docsort.models.training.preparation import prepare_job, prepare_job_without_labels
from docsort.models.training.screening import with_screening


def fit_classifier(
    settings: Settings,
    data: TrainingData,
    callbacks: Sequence[Any] = (),
    recipe: Recipe | None = None,
) -> Classifier:
    """`recipe` stands in for that of `settings.model`."""
    recipe = recipe or RECIPES[settings.model]
    given = settings.for_parts()
    specs = [spec.with_options(given) for spec in recipe.parts]
    given |= {"unlabelled": True} if data.unlabelled else {}
    given |= {"callbacks": True} if callbacks else {}
    if not any("unlabelled" in spec.reads() for spec in specs):
        data = replace(data, unlabelled=())
    if settings.classes and not data.texts:
        if not (specs := [spec for spec in specs if "classes" in spec.reads()]):
            raise InputError(
                "Only an encoder can learn from class names alone. Use the model auto without "
                "--encoder none, or give labelled rows."
            )
        job, classes, record = prepare_job_without_labels(settings, data.unlabelled)
    else:
        job, classes, record = prepare_job(settings, recipe, data, callbacks)
    warn_of_unused(given, specs, job)
    for obstacle in filter(None, (spec.obstacle(job) for spec in specs)):
        log.info(f"{settings.model} does without a part: {obstacle}.")

    trainers, offered = _out_of_fold(specs, job)
    kept, fit = select_parts(job.validation, offered)
    blend, policy, rarity_power = fit_policy(job.validation, fit, settings.metric)
    parts = [trainers[i].fit_all() for i in kept]
    gains = dict(zip(kept, blend.gains.tolist(), strict=True))
    reports = [replace(t.report(), weight=gains.get(i, 0.0)) for i, t in enumerate(trainers)]
    record = replace(record, parts=reports, rarity_power=rarity_power)
    if not recipe.as_published:
        rows = job.training_rows[job.distinct(job.training_rows)]
        forms = written_forms(parts, [job.documents.texts[row] for row in rows])
        record = replace(record, written_forms=forms)
    classifier = Classifier(parts, blend, policy, classes, record)
    if job.validation.folds and not recipe.as_published:
        held_out, favour = [offered[i] for i in kept], blend.shifts - fit.blend.shifts
        classifier = with_screening(
            classifier, job, getattr(specs[0], "tokenizer", Tokenizer()), held_out, favour
        )
    _announce(classifier.record)
    return classifier


def cross_validate(
    specs: Sequence[PartSpec], job: Job
) -> tuple[list[PartTrainer], list[int], BlendFit]:
    """The trainers of the parts that suit the job, the places of those to keep, and their blend."""
    trainers, offered = _out_of_fold(specs, job)
    return trainers, *select_parts(job.validation, offered)


def _out_of_fold(specs: Sequence[PartSpec], job: Job) -> tuple[list[PartTrainer], list[OutOfFold]]:
    offered = [spec.trainer(job) for spec in specs if not spec.obstacle(job)]
    if not (trainers := [trainer for trainer in offered if trainer]):
        raise InputError(
            "The texts hold only stop words or punctuation, or no words at all. "
            "Check --text-column, or try another --model."
        )
    return trainers, [trainer.cross_validate() for trainer in trainers]


def warn_of_unused(given: dict[str, Any], specs: list[PartSpec], job: Job) -> None:
    for name, value in given.items():
        obstacles = [spec.obstacle(job) for spec in specs if name in spec.reads()]
        if all(obstacles) and (name, value) not in (("device", "cpu"), ("encoder", "none")):
            flag = name if name == "callbacks" else f"--{name.replace('_', '-')}"
            reason = f": {obstacles[0]}" if obstacles else ""
            log.warning(f"{flag} has no effect on {job.settings.model}{reason}.")


def _announce(record: TrainingRecord) -> None:
    if not record.validation_rows:
        log.warning("No rows were held out to validate on, so confidence is not calibrated.")
        return
    rows, folds = counted(record.validation_rows, "validation row"), counted(record.folds, "fold")
    log.info(f"Chosen on {rows} in {folds}:")
    for part in record.parts:
        shown = ", ".join(f"{name} {value:,}" for name, value in part.choices.items())
        outcome = f"weight {part.weight:.2f}" if part.weight else "dropped"
        log.info(f"  {part.name} ({shown}): {outcome}")
    if record.early_share:
        log.info(f"  cascade: {record.early_share:.0%} of texts are answered without the encoder")
    if record.rarity_power:
        log.info(f"  rare classes: favoured by their rarity to the power {record.rarity_power}")
