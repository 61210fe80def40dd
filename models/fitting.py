"""Train any model: validate its parts, blend those that help, and finish them on every row."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.data.labels import Label
from docsort.data.splits import folds, related_rows
from docsort.features.featuriser import Featuriser
from docsort.features.vocabulary import Vocabulary
from docsort.models.classifier import Classifier, probabilities
from docsort.models.decisions import tilt_for_macro_f1, tune_thresholds
from docsort.models.job import Job
from docsort.models.linear_search import LinearSearch
from docsort.models.recipes import RECIPES, Recipe
from docsort.models.settings import Settings
from docsort.models.targets import Targets, encode_labels, warn_of_small_classes
from docsort.models.validation import Blend, Validation

if TYPE_CHECKING:
    from docsort.models.network_runs import NetworkRun

    Part = LinearSearch | NetworkRun

_FEWEST_ROWS_FOR_A_NETWORK = 200  # In a tuned model. With fewer, it makes the blend worse.
_FEWEST_ROWS_TO_DROP_A_PART = 200
_WORTH_A_PART = 0.003  # The share of the validation loss that it must save.


def fit_classifier(
    settings: Settings,
    texts: Sequence[str],
    labels: Sequence[Any],
    groups: Sequence[Hashable] | None = None,
    classes: list[Label] | None = None,
    unlabelled: Sequence[str] = (),
) -> Classifier:
    """`labels` holds a label, or a list of them, for each text. `classes` fixes their order."""
    recipe = RECIPES[settings.model]
    _warn_of_unused(settings, recipe)
    classes, targets = encode_labels(labels, classes, settings.class_weight == "balanced")
    warn_of_small_classes(classes, targets)
    related = related_rows(texts, groups)
    validation = _validation(recipe, settings, targets, related)
    if unlabelled and not (recipe.network and settings.vectors in (None, "lsa")):
        log.warning("--unlabelled has no effect: it serves only a network's LSA vectors.")
        unlabelled = ()
    job = Job.of(settings, recipe.tokenizer([*texts, *unlabelled]), targets, related, validation)
    parts = _validated_parts(recipe, job)
    kept, blend = _blend(parts, validation)

    shifts, tilt, decision = blend.shifts, 0.0, None
    if targets.multilabel:
        decision = tune_thresholds(validation, blend.logits, settings.metric)
    elif settings.metric == "macro-f1":
        tilt = tilt_for_macro_f1(validation, blend.logits)
        shifts = shifts - tilt * validation.log_shares
    classifier = Classifier(Featuriser(recipe.tokenizer), [], None, classes, decision)
    for part, gain in zip(kept, blend.gains, strict=True):
        if isinstance(part, LinearSearch):
            classifier.featuriser.ngrams.append(part.ngrams)
            classifier.linears.append(part.finish().scaled(gain, shifts / len(kept)))
        else:
            classifier.featuriser.vocabulary = part.vocabulary
            classifier.network = part.finish().scaled(gain, shifts / len(kept))
    if not (classifier.network or any(n.vocabulary for n in classifier.featuriser.ngrams)):
        # Character n-grams are hashed, and `explain` needs words to show.
        classifier.featuriser.vocabulary = Vocabulary.fit(job.tokens, 10_000, min_count=2)
    gains = dict(zip(kept, blend.gains.tolist(), strict=True))
    classifier.record = {
        "settings": asdict(settings),
        "class_sizes": targets.members.sum(axis=0).tolist(),
        "validation": {"rows": len(validation.rows), "folds": len(validation.folds), "tilt": tilt},
        "parts": [{"name": p.name, "weight": gains.get(p, 0.0), **p.choices} for p in parts],
        "history": getattr(parts[-1], "history", []),
    }
    _announce(classifier.record)
    return classifier


def out_of_fold(
    texts: Sequence[str], targets: Targets, related: np.ndarray, seed: int
) -> np.ndarray:
    """Each row's probabilities under an `nbsvm` that saw neither it nor a related row.

    A row that cannot be held out without losing its class gets NaN.
    """
    recipe = RECIPES["nbsvm"]
    validation = Validation(targets, folds(targets.members, related, 5, seed), shifting=True)
    job = Job.of(
        Settings("nbsvm", seed=seed), recipe.tokenizer(texts), targets, related, validation
    )
    blend = _blend(_validated_parts(recipe, job), validation)[1]
    found = np.full(targets.members.shape, np.nan)
    found[validation.rows] = probabilities(blend.logits, targets.multilabel)
    return found


def _warn_of_unused(settings: Settings, recipe: Recipe) -> None:
    unused = [] if recipe.network else ["vectors", "windows", "epochs", "mixed_precision"]
    unused += ["device"] if not recipe.network and settings.device == "gpu" else []
    unused += [] if recipe.network and recipe.network.ndm else ["ndm_k", "ndm_zero_rate"]
    for name in unused:
        if getattr(settings, name) != getattr(Settings, name):
            log.warning(f"--{name.replace('_', '-')} has no effect on {settings.model}.")


def _validation(
    recipe: Recipe, settings: Settings, targets: Targets, related: np.ndarray
) -> Validation:
    if recipe.tuned:
        validation = Validation.enough(targets, related, settings.seed)
        if not validation.folds:
            log.warning("No rows can be held out to validate on, so confidence is not calibrated.")
        return validation
    if recipe.validation == "tenth" or targets.multilabel or settings.metric == "macro-f1":
        return Validation.tenth(targets, related, settings.seed)
    return Validation(targets, [])


def _validated_parts(recipe: Recipe, job: Job) -> list["Part"]:
    """The parts that find any features. The network, if any, is last."""
    networks: list[NetworkRun] = []
    documents = len(job.tokens) + len(job.unlabelled)
    enough = job.validation.folds and documents >= _FEWEST_ROWS_FOR_A_NETWORK
    if recipe.network and (enough or not recipe.tuned):
        from docsort.models.network_runs import FixedRun, TunedRun  # Imports TensorFlow.

        networks.append((TunedRun if recipe.tuned else FixedRun)(recipe.network, job))
    linears = [LinearSearch(linear, job) for linear in recipe.linears]
    parts: list[Part] = [linear for linear in linears if len(linear.ngrams)]
    parts += [network for network in networks if len(network.vocabulary)]
    if not parts:
        cause = "only stop words or punctuation" if recipe.tokenizer.stop_words else "no words"
        raise InputError(f"The texts hold {cause}. Check --text-column, or try another --model.")
    for part in parts:
        part.validate()
    return parts


def _blend(parts: list["Part"], validation: Validation) -> tuple[list["Part"], Blend]:
    """Leave out, from the last to the first, each part that the others can do without."""
    kept, blend = parts, validation.blend([part.opinion for part in parts])
    for part in reversed(parts):
        others = [other for other in kept if other is not part]
        if others and len(validation.rows) >= _FEWEST_ROWS_TO_DROP_A_PART:
            without = validation.blend([other.opinion for other in others])
            if without.loss < blend.loss * (1 + _WORTH_A_PART):
                kept, blend = others, without
    return kept, blend


def _announce(record: dict[str, Any]) -> None:
    rows, folds, tilt = record["validation"].values()
    if not rows:
        return
    log.info(f"Chosen on {counted(rows, 'validation row')} in {counted(folds, 'fold')}:")
    for part in record["parts"]:
        (_, name), (_, weight), *choices = part.items()
        shown = ", ".join(f"{key} {value:,}" for key, value in choices)
        log.info(f"  {name} ({shown}): " + (f"weight {weight:.2f}" if weight else "dropped"))
    if tilt:
        log.info(f"  rare classes: favoured by their rarity to the power {tilt}")
