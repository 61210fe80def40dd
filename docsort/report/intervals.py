"""Headline scores with their uncertainty, beside a model that knows nothing."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.stats import binomtest

from docsort.evaluation.scoring import Evaluation
from docsort.models.metrics import ClassScores

_RESAMPLES = 500


def headlines(evaluation: Evaluation, commonest: int) -> dict[str, tuple[float, ...]]:
    """For each score: its value, its 95% interval, and its value for always saying `commonest`.

    Accuracy has Wilson's interval, and F1 a bootstrap over rows.
    """
    truth, predicted, right = evaluation.truth, evaluation.predicted, evaluation.right
    always = np.broadcast_to(np.arange(truth.shape[1]) == commonest, truth.shape)
    own, baseline = evaluation.by_class, ClassScores.of(truth, always)
    counts = [csr_matrix(m).T.astype(float) for m in (truth & predicted, truth, predicted)]
    rng, draws = np.random.default_rng(0), []
    for _ in range(_RESAMPLES):
        weights = np.bincount(rng.integers(len(truth), size=len(truth)), minlength=len(truth))
        hits, support, given = (count @ weights for count in counts)
        scores = ClassScores(hits, support, given)
        draws.append((scores.macro_f1, scores.micro_f1))
    macro, micro = np.percentile(draws, [2.5, 97.5], axis=0).T
    accuracy = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    return {
        "Accuracy": (right.mean(), *accuracy, (always == truth).all(axis=1).mean()),
        "Macro F1": (own.macro_f1, *macro, baseline.macro_f1),
        "Micro F1": (own.micro_f1, *micro, baseline.micro_f1),
    }
