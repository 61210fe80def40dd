"""Choose between pruning a model, training it again at a size, and teaching a new one."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import log
from docsort.compression.sizes import keeping, largest_share, shrunk
from docsort.compression.teaching import with_answers
from docsort.data.corpus import Corpus
from docsort.models.classifier import Classifier
from docsort.models.recipes import RECIPES, Recipe
from docsort.models.settings import Settings
from docsort.models.training.data import TrainingData
from docsort.models.training.fitting import fit_classifier

# The options that hold for any model. A student, which is `auto`, has no others.
_OF_THE_TASK = {"metric", "class_weight", "strip_replies", "seed"}
_NOT_AGAIN = {"max_words", "tensorboard"}
_STUDENT_COST = 2.0  # The answers that it learns have no noise; those that would choose C do.
_MOST_TRAININGS = 2
_HARMLESS_SHARE = 0.85  # Keeping this much of the weights leaves confidence as it was.


def compress(
    model: Classifier,
    size: int | None,
    rows: Corpus | None,
    unlabelled: Sequence[str] | None,
    folder: Path,
) -> Classifier:
    """A model of at most `size` bytes, if saved in `folder`. `rows` are those that it learned from.

    Pruning changes confidence, which only texts can calibrate: so with any, it is trained again.
    """
    data = None
    if rows:
        data = TrainingData(rows.texts, rows.labels, rows.groups, rows.weights, dates=rows.dates)
    if unlabelled is not None:
        data = with_answers(data or TrainingData([], []), model, unlabelled)
        model = _trained_like(model, data, _student_settings(model))
    elif size and _encoder_bytes(model) > size:
        model = _without_encoder(model, data)
    if not size:
        return shrunk(model, 1)
    for _ in range(_MOST_TRAININGS if data else 0):
        if (share := largest_share(model, size, folder)) >= _HARMLESS_SHARE:
            return shrunk(model, share)
        log.info("Training it again at that size, which calibrates it.")
        assert data
        settings = _settings(model, {field.name for field in fields(Settings)} - _NOT_AGAIN)
        model = _trained_like(model, data, settings, _sized_as(settings, shrunk(model, share)))
    share = largest_share(model, size, folder)
    return shrunk(model, share) if share >= _HARMLESS_SHARE else _uncalibrated(shrunk(model, share))


def _encoder_bytes(model: Classifier) -> int:
    arrays = (own for part in model.parts if part.costly for own in part.state()[1].values())
    return sum(array.nbytes for own in arrays for array in own)


def _without_encoder(model: Classifier, data: TrainingData | None) -> Classifier:
    advice = "--unlabelled names texts from which a small model can learn what the encoder knows."
    if not data and len(model.parts) == 1:
        raise InputError(f"The model is an encoder alone, which does not fit. {advice}")
    log.warning(f"The encoder does not fit, and with few labels that costs much. {advice}")
    if data:
        return _trained_like(model, data, _student_settings(model))
    return _uncalibrated(keeping(model, list(range(len(model.parts) - 1))))


def _uncalibrated(model: Classifier) -> Classifier:
    record = replace(model.record, calibrated=False, early_share=0.0)
    return replace(model, record=record, lexicon=None, novelty=None, cascade=None)


def _student_settings(model: Classifier) -> Settings:
    return replace(_settings(model, _OF_THE_TASK), encoder="none", cost=_STUDENT_COST)


def _settings(model: Classifier, names: set[str]) -> Settings:
    used: dict[str, Any] = model.record.settings
    return Settings(**{name: used[name] for name in names & used.keys()})


def _sized_as(settings: Settings, model: Classifier) -> Recipe:
    recipe = RECIPES[settings.model]
    specs = (spec.sized_as(part) for spec in recipe.parts for part in model.parts)
    return replace(recipe, parts=tuple(filter(None, specs)))


def _trained_like(
    model: Classifier, data: TrainingData, settings: Settings, recipe: Recipe | None = None
) -> Classifier:
    """A new model with the same classes and limits, which knows all that `model` has seen."""
    new = fit_classifier(settings, replace(data, classes=model.labels), recipe=recipe)
    old, seen = model.record, new.record.fingerprints
    new.record = replace(
        new.record,
        settings=new.record.settings | {"exact_labels": old.settings.get("exact_labels")},
        calibrated=new.record.calibrated and (old.calibrated or not data.validation_rows),
        trained_further=old.trained_further,
        indicators=old.indicators,
        text_columns=old.text_columns,
        fingerprints=seen and old.fingerprints and seen.joined(old.fingerprints),
        origin=old.origin,
    )
    limits = "min_confidence", "target_accuracy", "max_novelty"
    new.policy = replace(new.policy, **{name: getattr(model.policy, name) for name in limits})
    return new
