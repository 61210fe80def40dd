"""Calibrate a finished model on rows that it has not learned from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.features.copies import copy_keys
from docsort.models.blend import Blend
from docsort.models.classifier import Classifier
from docsort.models.parts.base import OutOfFold
from docsort.models.targets import Targets, match_rows
from docsort.models.training.blending import fit_blend
from docsort.models.training.decisions import tune_thresholds
from docsort.models.training.validation import Validation


def recalibrate(classifier: Classifier, texts: Sequence[str], labels: Sequence[Any]) -> Classifier:
    """Scale the logits by a temperature. A multi-label model also gets shifts and thresholds."""
    record, policy, size = classifier.record, classifier.policy, len(classifier.labels)
    truth = match_rows(classifier.labels, labels, classifier.multilabel)[1]
    usable = truth[:, size:].sum(axis=1) == 0
    if record.fingerprints:
        usable &= ~record.fingerprints.holds(texts, None)
    reason = "that the model was trained on, or whose labels it does not have"
    if not usable.any():
        raise InputError(f"Cannot calibrate on rows {reason}. Give other rows.")
    if not usable.all():
        log.warning(f"Left out of calibration: {counted(int((~usable).sum()), 'row')} {reason}.")
    targets = Targets.of(truth[:, :size], policy.multilabel)
    validation = Validation(targets, [usable], shifting=policy.multilabel)
    adjustment = np.array(policy.logit_adjustment or np.zeros(size), np.float32)
    logits = classifier.score(texts).logits[usable] - adjustment
    fit = fit_blend(validation, [OutOfFold(logits, prior_gain=1.0)])
    shifts = fit.blend.logits([classifier.blend.shifts - adjustment]) + adjustment
    blend = Blend(fit.blend.gains * classifier.blend.gains, shifts)
    if policy.multilabel:
        weighted = replace(validation, targets=replace(targets, class_weights=np.exp(adjustment)))
        tuned = tune_thresholds(weighted, fit.logits, record.settings["metric"])
        policy = replace(policy, thresholds=tuned.thresholds)
    fingerprints = record.fingerprints and record.fingerprints.including(copy_keys(texts))
    record = replace(record, calibrated=True, fingerprints=fingerprints)
    return replace(classifier, blend=blend, policy=policy, record=record)
