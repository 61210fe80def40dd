"""The rows from which a small model learns what a large one knows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.features.copies import copy_keys
from docsort.models.classifier import Classifier
from docsort.models.policy import one_hot
from docsort.models.training.data import TrainingData
from docsort.predictions import chosen_labels

_FEWEST_TEXTS = 200
_VALIDATION_SHARE, _FEWEST_TO_VALIDATE, _MOST_TO_VALIDATE = 0.08, 100, 3000


def with_answers(data: TrainingData, teacher: Classifier, texts: Sequence[str]) -> TrainingData:
    """`data`, and then the `texts` that are in scope, with the teacher's labels.

    The last of those only validate. Their labels are drawn from the teacher's probabilities, so
    that the student's confidence is the chance of being right, and not of agreeing with it.
    """
    rng = np.random.default_rng(teacher.record.settings.get("seed", 0))
    distinct = rng.permutation(np.unique(copy_keys(texts), return_index=True)[1])
    log.info(f"Asking the model about {counted(len(distinct), 'text')}.")
    scores = teacher.score([texts[i] for i in distinct])
    usable = np.flatnonzero(scores.eligible)
    if len(usable) < _FEWEST_TEXTS:
        raise InputError(
            f"--unlabelled has {counted(len(usable), 'new text')} in the model's scope, and "
            f"teaching takes at least {_FEWEST_TEXTS}. Thousands are better."
        )
    texts, scores = [texts[i] for i in distinct[usable]], scores.take(usable)
    held = int(np.clip(_VALIDATION_SHARE * len(texts), _FEWEST_TO_VALIDATE, _MOST_TO_VALIDATE))
    drawn = _drawn(scores.calibrated[-held:], teacher.multilabel, rng)
    answers = np.vstack([scores.chosen[:-held], drawn])
    labels = chosen_labels(teacher.labels, answers, teacher.multilabel)
    return replace(data.with_validation(texts, labels), validation_rows=held, dates=None)


def _drawn(chances: np.ndarray, multilabel: bool, rng: np.random.Generator) -> np.ndarray:
    if multilabel:
        return rng.random(chances.shape) < chances
    return one_hot((chances / rng.exponential(size=chances.shape)).argmax(axis=1), chances.shape[1])
