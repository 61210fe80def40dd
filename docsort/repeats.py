"""Train again with other seeds, or on other folds, to see how much a score varies."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import mean, stdev
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import log, silence
from docsort.data.splits import folds
from docsort.evaluation.trials import Trial
from docsort.models.settings import Settings
from docsort.models.targets import encode_labels
from docsort.splitting import Split, row_groups
from docsort.workflow import train

_SCORES = ("accuracy", "macro_f1", "micro_f1", "calibration_error")

Attempt = tuple[str, Split, Settings]


def other_seeds(split: Split, settings: Settings, seeds: int) -> list[Attempt]:
    """The seeds after that of `settings`, on the same split."""
    following = range(settings.seed + 1, settings.seed + seeds)
    return [(f"seed {seed}", split, replace(settings, seed=seed)) for seed in following]


def each_fold(split: Split, settings: Settings, number: int, seeds: int) -> list[Attempt]:
    """Cross-validation on the training rows. Every seed has the same folds."""
    rows = split.fitted
    if rows.dates:
        raise InputError("--folds would test on earlier rows. Leave it out, or --date-column.")
    if any(rows.chosen or ()):
        raise InputError("--folds would test on rows that were not picked at random. Leave it out.")
    masks = folds(encode_labels(rows.labels)[1].indicators, row_groups(rows), number, settings.seed)
    if len(masks) < number:
        raise InputError(
            f"The rows give only {len(masks)} folds that keep every class in training."
        )
    attempts = []
    for place, mask in enumerate(masks, 1):
        fitted, test = rows.take(np.flatnonzero(~mask)), rows.take(np.flatnonzero(mask))
        fold = replace(split, fitted=fitted, test=test)
        own = [(f"seed {settings.seed}", fold, settings), *other_seeds(fold, settings, seeds)]
        attempts += [(f"fold {place}, {name}", fold, seeded) for name, _, seeded in own]
    return attempts


def spread(attempts: Iterable[Attempt], first: Trial | None = None) -> dict[str, Any]:
    """Each score's mean, standard deviation and values, over `first` and the attempts."""
    runs = [_scores(first)] if first else []
    for name, split, settings in attempts:
        if settings.tensorboard:
            folder = name.replace(", ", "-").replace(" ", "-")
            settings = replace(settings, tensorboard=f"{settings.tensorboard}/{folder}")
        with silence():
            trial = train(split, settings).trial
        assert trial
        runs.append(_scores(trial))
        log.info(f"{name.capitalize()}: accuracy {runs[-1]['accuracy']:.1%}.")
    values = {name: [run[name] for run in runs] for name in _SCORES}
    return {"runs": len(runs)} | {
        name: {"mean": mean(own), "std": stdev(own), "values": own} for name, own in values.items()
    }


def _scores(trial: Trial) -> dict[str, Any]:
    if not trial.on_new_rows:
        raise InputError("Every test row is also a training row, so there is no score to repeat.")
    return trial.on_new_rows.evaluation.summary()
