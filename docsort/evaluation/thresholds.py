"""Give a model the threshold that guarantees an accuracy."""

from dataclasses import replace

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.evaluation.automation import TARGET_ACCURACIES
from docsort.evaluation.trials import Trial
from docsort.models.guarantee import guaranteed_threshold, rows_needed


def check_target(target: float) -> None:
    if not 0.5 <= target < 1:
        raise InputError(
            f"A target accuracy is a share from 0.5 to below 1, such as 0.98, not {target}."
        )


def with_guarantee(trial: Trial, target: float) -> Trial:
    """The trial of a model that stores the threshold for `target`, or that it has none."""
    check_target(target)
    scores, rows = trial.evaluation.scores, trial.evidence
    rows = rows[scores.eligible[rows]]
    confidence, right = scores.confidence[rows], trial.evaluation.right[rows]
    evidence = confidence, right, target, TARGET_ACCURACIES, trial.ids[rows]
    goal, sample = f"{100 * target:g}% accuracy", counted(len(rows), "held-out row")
    if (threshold := guaranteed_threshold(*evidence)) is not None:
        share = np.mean(scores.take(trial.evidence).answered(threshold))
        log.info(
            f"Stored the threshold {threshold}. It labels about {share:.0%} of texts like the "
            f"{sample}, with at least {goal} (95% confidence)."
        )
    elif needed := rows_needed(*evidence):
        log.warning(
            f"{sample} cannot guarantee {goal}: that would take about {needed:,}. No threshold is "
            "stored."
        )
    else:
        log.warning(f"No threshold gives {goal} on the {sample}, so none is stored.")
    policy = replace(trial.classifier.policy, min_confidence=threshold, target_accuracy=target)
    return replace(trial, classifier=replace(trial.classifier, policy=policy))
