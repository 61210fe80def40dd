"""Compare a compressed model with its original, and check its guarantee again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import log, silence
from docsort.data.corpus import Corpus
from docsort.evaluation.thresholds import with_guarantee
from docsort.evaluation.trials import run_trial
from docsort.models.classifier import Classifier
from docsort.splitting import without_copies
from docsort.workflow import prediction_speed

_MOST_TEXTS = 2000  # To compare on, where none has a label.


def held_out_rows(model: Classifier) -> Corpus | None:
    if origin := model.record.origin:
        with suppress(InputError), silence():
            return origin.test_rows(model.labels)
    return None


def spare_sample(texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """A twentieth of the texts to compare on, and those of the rest that are not their copies."""
    order = np.random.default_rng(0).permutation(len(texts))
    sample = [texts[i] for i in order[: min(len(texts) // 20, _MOST_TEXTS)]]
    return sample, without_copies(texts, sample)


def rechecked(model: Classifier, test: Corpus | None) -> Classifier:
    """A guaranteed threshold was for another model's confidence."""
    if not (target := model.policy.target_accuracy):
        return model
    model = replace(model, policy=model.policy.unproven())
    if test:
        with silence():
            trial = run_trial(model, test)
        return with_guarantee(trial, target).classifier
    log.warning("The guaranteed threshold is dropped: checking it takes labelled rows in --data.")
    return model


def figures(
    models: Sequence[Classifier], test: Corpus | None, texts: Sequence[str]
) -> list[dict[str, Any]]:
    """Agreement is with the first model. Rows that any of them has seen are not scored."""
    found: list[dict[str, Any]] = [
        {"texts_per_second": prediction_speed(model, texts)[0], "accuracy": None}
        | {"calibration_error": None, "agreement": None, "rows": len(texts)}
        for model in models
    ]
    if test:
        with silence():
            trials = [run_trial(model, test) for model in models]
        seen = np.any(
            [np.zeros(len(test)), *(t.seen for t in trials if t.seen is not None)], axis=0
        )
        if seen.all():
            raise InputError("The model was trained on every row of --data. Give other rows.")
        scored = [trial.take(np.flatnonzero(~seen)).evaluation for trial in trials]
        for own, summary in zip(
            found, (evaluation.summary() for evaluation in scored), strict=True
        ):
            own |= {name: summary[name] for name in ("accuracy", "calibration_error", "rows")}
        chosen = [evaluation.scores.chosen for evaluation in scored]
    else:
        chosen = [model.score(texts, novelty=False).chosen for model in models if texts]
    for own, labels in zip(found, chosen, strict=False):
        own["agreement"] = float((labels == chosen[0]).all(axis=1).mean())
    return found
